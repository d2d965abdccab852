"""Retries, stopping, digests' timing, and keeping out of the alerts' way."""

import threading
from datetime import timedelta

import pytest
from django.utils import timezone

from governance.alerts import Severity, raise_alert
from governance.chain.fetch import FetchError, post
from governance.models import Alert, AlertDelivery, Notice, Subscription
from governance.notifications import sending
from governance.notifications.subscribing import restart
from tests.support.loopback import Loopback

OWNER = "0x" + "12" * 20


def subscribed(destination, medium="webhook"):
    return Subscription.objects.create(owner=OWNER, medium=medium, destination=destination, state="active")


def news(subscription, key="one", ago=0):
    created_at = timezone.now() - timedelta(seconds=ago)
    Notice.objects.create(subscription=subscription, key=key, headline=key, path="/", created_at=created_at)


def make_due(**changes):
    AlertDelivery.objects.update(due_at=timezone.now(), **changes)


def after_days_of_failing():
    make_due(created_at=timezone.now() - timedelta(days=4), attempts=80)


def test_a_failed_delivery_is_retried_under_its_id_and_later_news_waits(endpoint, send_notices):
    subscription, endpoint.status = subscribed(endpoint.origin), 503
    news(subscription)
    send_notices()
    news(subscription, "two")
    send_notices()
    assert AlertDelivery.objects.get().outcome == "The server answered HTTP 503."

    endpoint.status = 200
    make_due()
    send_notices()
    send_notices()
    failed, retried, later = endpoint.requests
    assert (failed.body, failed.headers["webhook-id"]) == (retried.body, retried.headers["webhook-id"])
    assert later.headers["webhook-id"] != failed.headers["webhook-id"]
    assert [each["headline"] for each in later.json["data"]["notices"]] == ["two"]


@pytest.mark.parametrize("status", [302, 404, 410])
def test_lasting_failure_or_a_410_stops_a_subscription_until_it_is_resumed(endpoint, send_notices, status):
    subscription, endpoint.status = subscribed(endpoint.origin), status
    news(subscription)
    send_notices()
    assert Subscription.objects.get().state == ("stopped" if status == 410 else "active")
    after_days_of_failing()
    send_notices()
    assert Subscription.objects.get().state == "stopped"
    assert {request.path for request in endpoint.requests} == {"/"}

    endpoint.status = 200
    restart(Subscription.objects.get(), "client")
    news(subscription, "two")
    send_notices()
    assert AlertDelivery.objects.latest("id").sent_at


def test_a_refused_mailbox_is_stopped_and_our_own_outage_stops_nobody(smtp, send_notices, settings):
    news(subscribed("a@example.com", "email"))
    settings.EMAIL_HOST_USER = settings.EMAIL_HOST_PASSWORD = "not known there"
    send_notices()
    after_days_of_failing()
    send_notices()
    assert (Subscription.objects.get().state, Alert.objects.get().title) == (
        "active",
        "Notifications are not going out",
    )

    settings.EMAIL_HOST_USER, smtp.refusal = "", "550 No such user"
    make_due()
    send_notices()
    assert Subscription.objects.get().state == "stopped"
    assert "code 550" in AlertDelivery.objects.get().outcome


def test_a_digest_waits_for_quiet_but_not_for_ever_and_messages_are_spaced(db):
    subscription = subscribed("a@example.com", "email")
    news(subscription, "future", ago=-3_600)
    sending.gather()
    assert not AlertDelivery.objects.exists()
    news(subscription, "old", ago=61)
    sending.gather()
    assert AlertDelivery.objects.get().notices.count() == 2

    AlertDelivery.objects.update(sent_at=timezone.now())
    for _ in range(9):
        AlertDelivery.objects.create(subscription=subscription, channel="email", sent_at=timezone.now())
    news(subscription, "next", ago=61)
    sending.gather()
    assert Notice.objects.get(key="next").delivery is None


def test_a_name_that_resolves_to_this_machine_gets_no_post(endpoint):
    with pytest.raises(FetchError, match="not a public one"):
        post(f"https://hook.example:{endpoint.port}/", b"{}", {}, resolver=lambda host, port: ["127.0.0.1"])
    assert endpoint.requests == []


def test_a_stored_url_is_checked_again_at_each_try(endpoint, send_notices, settings):
    settings.WEBHOOK_TRUSTED_ORIGINS = []
    news(subscribed(f"https://{endpoint.address}/"))
    send_notices()
    assert (AlertDelivery.objects.get().outcome, endpoint.requests) == (
        "The address is not a public one.",
        [],
    )


class Hanging(Loopback):
    reached = threading.Event()

    def handle(self, exchange):
        self.reached.set()
        self.closed.wait()


def test_an_alert_passes_a_subscriber_that_hangs_and_neither_gets_the_others(
    alert_receiver, send_alerts, settings
):
    with Hanging() as hanging:
        settings.WEBHOOK_TRUSTED_ORIGINS = [hanging.origin]
        news(subscribed(hanging.origin))
        before = set(threading.enumerate())
        sending.NoticeSender().send_due()
        senders = [each for each in set(threading.enumerate()) - before if "drain" in each.name]
        assert hanging.reached.wait(30)
        raise_alert("key", Severity.CRITICAL, "Veto now", "")
        send_alerts()
        assert alert_receiver.titles == ["Critical: Veto now"]
        assert AlertDelivery.objects.unfinished().get().subscription
    for sender in senders:
        sender.join()


def test_old_deliveries_and_unconfirmed_subscriptions_are_forgotten(db):
    long_ago = timezone.now() - timedelta(days=31)
    kept = subscribed("a@example.com", "email")
    Subscription.objects.create(owner=OWNER, medium="email", destination="b@example.com", invited_at=long_ago)
    alert = Alert.objects.create(key="key")
    AlertDelivery.objects.create(subscription=kept, created_at=long_ago)
    AlertDelivery.objects.create(alert=alert, created_at=long_ago)
    sending.forget_the_old()
    assert (Subscription.objects.get(), AlertDelivery.objects.get().alert) == (kept, alert)
