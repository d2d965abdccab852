"""A flood of changes, as one channel hears of it."""

from django.utils import timezone

from benchmarks.seeding import send_all
from governance.alerts import digests, raise_alert
from governance.alerts.delivery import AlertSender
from governance.chain.identifiers import NO, YES
from governance.chain.network import current_network
from governance.guardian import announcer
from governance.guardian.snapshots import SnapshotReader
from governance.models import Alert, AlertDelivery, Cursor
from tests.support.guarding import BREACH, fee
from tests.support.market import CHANGE, DAY

FLOOD = 45


def queued(number, severity="warning", body=""):
    raise_alert(f"change:{number}", severity, f"Change {number} is queued", body)


def flood(market):
    calls = []
    for decision in range(1, FLOOD + 1):
        call = market.board.call("setAppealConfig", (DAY + decision, 2_500))
        subject = market.contracts.change_subject(call.to, call.data)
        calls.append(market.log.call("record", CHANGE, subject, NO, YES, 9_000, NO, ""))
        calls.append(market.executor.call("queue", decision, call.to, call.data))
    send_all(market, ((call, market.brain) for call in calls), a_block=30)


def test_past_twenty_a_minute_only_breaches_and_other_news_go_at_once(
    transactional_db, alert_receiver, monkeypatch
):
    sender = AlertSender()

    def heard():
        before = len(alert_receiver.alerts)
        sender.send_due()
        sender.wait()
        return alert_receiver.titles[before:]

    for number in range(20):
        queued(number)
    assert len(heard()) == 20
    for number in range(20, 50):
        queued(number, "critical" if number == 49 else "warning")
    assert heard() == []
    raise_alert("paused", "critical", "The board is paused", "")
    queued(50, "critical", f"BREACH: {BREACH}")
    assert heard() == ["Critical: Change 50 is queued", "Critical: The board is paused"]

    monkeypatch.setattr(digests, "PERIOD", 0)
    AlertDelivery.objects.update(due_at=timezone.now())
    assert heard() == ["Critical: 30 alerts about changes (1 critical, 29 warning)"]
    lines = alert_receiver.alerts[-1]["message"].splitlines()
    assert (lines[0], lines[20][:12]) == ("Critical: Change 49 is queued", "And 10 more.")
    assert not AlertDelivery.objects.unfinished().exists()


def test_a_flood_of_breaches_is_one_message_which_is_tried_again_if_refused(alert_receiver, send_alerts):
    for number in range(FLOOD):
        queued(number, "critical", f"BREACH: {BREACH}\nveto {number}")
    alert_receiver.status = 500
    send_alerts()
    assert (alert_receiver.requests, AlertDelivery.objects.unfinished().count()) == (1, FLOOD)
    alert_receiver.status = 200
    AlertDelivery.objects.update(due_at=timezone.now())
    send_alerts()
    assert alert_receiver.titles == [f"Critical: {FLOOD} alerts about breaches of the constitution"]
    assert f"{BREACH}\nveto 0" in alert_receiver.alerts[0]["message"]


def test_a_first_start_that_finds_a_flood_sends_the_breach_and_then_one_digest(
    market, alert_receiver, send_alerts, monkeypatch
):
    monkeypatch.setattr(announcer, "HEAD_START", 0)
    market.configure(operated=False)
    flood(market)
    breach, network = market.queue(fee(market, 900)), current_network()
    SnapshotReader(network, network.active, market.node).take()
    announcer.Announcer(network).announce()
    send_alerts()
    first, digest = alert_receiver.titles
    assert first.startswith(f"Critical: Change {breach} is queued and breaches")
    assert digest == f"Warning: {FLOOD} alerts about changes ({FLOOD} warning)"


def test_a_breach_that_comes_while_a_flood_is_announced_does_not_wait_for_it(
    market, sync, watching, monkeypatch
):
    flood(market)
    sync()
    create = Alert.save

    def as_a_breach_arrives(alert, **options):
        create(alert, **options)
        if Alert.objects.count() == 1:
            market.queue(fee(market, 900))
            sync()

    with monkeypatch.context() as patch:
        patch.setattr(Alert, "save", as_a_breach_arrives)
        version = Cursor.load().version
        announcer.Announcer(current_network()).announce()
    assert Cursor.load().version > version
    breach, *rest = watching()
    assert breach.is_breach
    assert (len(rest), Alert.objects.count()) == (FLOOD - 20, FLOOD + 1)
