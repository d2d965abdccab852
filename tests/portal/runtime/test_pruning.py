import os
from datetime import timedelta

from django.contrib.sessions.models import Session
from django.utils import timezone

from governance import provenance
from governance.alerts import raise_alert
from governance.models import Alert, AlertDelivery, Broadcast, Task, Transaction
from governance.models.tasks import Status
from portal.accounts.models import User
from portal.runtime.pruning import prune


def ago(days):
    return timezone.now() - timedelta(days=days)


def test_expired_sessions_and_long_absent_wallets_go(db):
    for key, days in (("expired", 1), ("live", -1)):
        Session.objects.create(session_key=key, expire_date=ago(days))
    User.objects.create(username="absent", address="0x1", last_login=ago(45))
    User.objects.create(username="recent", address="0x2", last_login=ago(43))
    User.objects.create(username="barred", address="0x3", last_login=ago(45), is_active=False)
    User.objects.create(username="staff", last_login=ago(45), is_staff=True)
    prune()
    assert [each.pk for each in Session.objects.all()] == ["live"]
    assert {each.username for each in User.objects.all()} == {"recent", "barred", "staff"}


def test_an_old_alert_shrinks_once_every_channel_has_it_and_is_never_raised_again(db):
    for key, days, sent in (
        ("old", 31, [ago(31)] * 2),
        ("half sent", 31, [ago(31), None]),
        ("new", 29, [ago(29)]),
    ):
        alert = Alert.objects.create(key=key, body="Why.", raised_at=ago(days), routed=True)
        for channel, sent_at in enumerate(sent):
            AlertDelivery.objects.create(alert=alert, channel=channel, sent_at=sent_at)
    Alert.objects.create(key="unrouted", body="Why.", raised_at=ago(31))
    prune()
    assert {each.key: (each.body, each.deliveries.count()) for each in Alert.objects.all()} == {
        "old": ("", 0),
        "half sent": ("Why.", 2),
        "new": ("Why.", 1),
        "unrouted": ("Why.", 0),
    }
    assert not raise_alert("old", "info", "Again", "")


def test_a_settled_tasks_calls_go_and_its_decisions_are_still_ours(market, brain, jev):
    settled = market.delivered()
    brain()
    market.finalize(settled)
    waiting, last = market.delivered(), market.delivered()
    brain()
    recorded = set(Broadcast.objects.filter(transaction__function="record").values_list("hash", flat=True))
    prune()
    assert Transaction.objects.exclude(data=b"").count() == 6

    Transaction.objects.update(changed_at=ago(31))
    prune()
    whole = Transaction.objects.exclude(data=b"")
    assert {each.about for each in whole} == {Task.find(1, each).about for each in (waiting, last)}
    assert (whole.count(), Broadcast.objects.exclude(raw=b"").count()) == (4, 4)
    assert provenance.signed_here(recorded) == recorded

    market.skip_to(market.step_ends_at(last) + 2)
    brain()
    assert market.task(waiting)["status"] == Status.PAID


def test_a_keys_last_nonce_and_every_try_at_a_recent_call_stay(db):
    def call(purpose, attempt, days, nonce=None):
        made = Transaction.objects.create(
            purpose=purpose, attempt=attempt, data=b"1", not_after=0, progress="failed", changed_at=ago(days)
        )
        if nonce:
            made.broadcasts.create(nonce=nonce, gas=1, gas_price=1)

    call("over", 0, 32, nonce=1)
    call("over", 1, 31)
    call("last", 0, 31, nonce=2)
    call("retried", 0, 31)
    call("retried", 1, 1)
    prune()
    assert sorted(each.purpose for each in Transaction.objects.all()) == ["last", "retried", "retried"]


def test_a_message_left_half_written_goes_after_a_day(db, settings, tmp_path):
    settings.BROKER_DIR = tmp_path
    (tmp_path / "brain").mkdir()
    for name, days in (("old.draft", 2), ("new.draft", 0), ("waiting.json", 2)):
        (file := tmp_path / "brain" / name).touch()
        os.utime(file, (ago(days).timestamp(),) * 2)
    prune()
    assert {file.name for file in tmp_path.glob("*/*")} == {"new.draft", "waiting.json"}
