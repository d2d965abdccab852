import json
import logging
from datetime import timedelta

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.core.management import CommandError, call_command
from django.db import transaction
from django.utils import timezone

from governance.alerts import Severity, raise_alert
from governance.alerts.delivery import AlertSender, Heartbeat, ping, retry_wait
from governance.models import Alert, AlertDelivery


def make_due():
    AlertDelivery.objects.update(due_at=timezone.now())


def test_an_alert_arrives_once_however_often_it_is_raised(alert_receiver, send_alerts, settings):
    assert raise_alert(
        "queued:7", Severity.CRITICAL, "Change 7 is queued", "Fee 3% to 9%", link="/changes/7/"
    )
    send_alerts()
    assert not raise_alert("queued:7", Severity.INFO, "Again", "")
    make_due()
    send_alerts()

    [alert] = alert_receiver.alerts
    assert (alert["title"], alert["type"]) == ("Critical: Change 7 is queued", "failure")
    assert alert["message"].split() == f"Fee 3% to 9% {settings.PORTAL_URL}/changes/7/".split()


def test_alerts_with_one_title_and_time_all_arrive(alert_receiver, send_alerts):
    for task in (1, 2):
        raise_alert(f"refused:{task}", "warning", "A call was refused", f"Task {task}")
    # As when the clock has been set back.
    Alert.objects.update(raised_at=timezone.now())
    send_alerts()
    assert [alert["message"] for alert in alert_receiver.alerts] == ["Task 1", "Task 2"]


def test_a_known_key_costs_one_query(db, django_assert_num_queries):
    raise_alert("key", "info", "Title", "")
    with django_assert_num_queries(1):
        raise_alert("key", "info", "Title", "")


def test_an_alert_is_rolled_back_with_the_work_that_raised_it(transactional_db, caplog):
    with transaction.atomic():
        raise_alert("key", "critical", "Never happened", "")
        transaction.set_rollback(True)
    assert not Alert.objects.exists()
    assert "Never happened" not in caplog.text


def test_with_no_channel_an_alert_is_stored_and_logged(send_alerts, add_alert_receiver, caplog):
    raise_alert("key", "warning", "The board is paused", "NUL \x00 and \ud800 and \x1b[2J")
    send_alerts()
    assert "The board is paused" in caplog.text
    assert Alert.objects.get().body == "NUL <U+0000> and <U+D800> and <U+001B>[2J"

    added_later = add_alert_receiver()
    send_alerts()
    assert added_later.alerts == []


def test_a_refused_alert_is_tried_again_later_on_that_channel_alone(add_alert_receiver, send_alerts):
    failing, working = add_alert_receiver(), add_alert_receiver()
    failing.status = 500
    raise_alert("key", "info", "Title", "")
    send_alerts()
    unsent = AlertDelivery.objects.get(sent_at=None)
    assert unsent.attempts == 1
    assert unsent.due_at <= timezone.now() + retry_wait(1)

    failing.status = 200
    AlertDelivery.objects.update(due_at=timezone.now() + timedelta(hours=1))
    send_alerts()
    assert failing.requests == 1
    make_due()
    send_alerts()
    assert failing.titles == working.titles == ["Info: Title"]
    assert not AlertDelivery.objects.filter(sent_at=None).exists()


def test_retries_slow_down_to_one_in_five_minutes():
    assert [retry_wait(n).total_seconds() for n in (1, 2, 8, 9, 5000)] == [2, 4, 256, 300, 300]


def test_a_hanging_channel_delays_no_other(add_alert_receiver, transactional_db):
    hanging, working = add_alert_receiver(), add_alert_receiver()
    hanging.awake.clear()
    raise_alert("first", "info", "First", "")
    raise_alert("second", "info", "Second", "")
    sender = AlertSender()
    sender.send_due()

    working.wait_for("Second")
    assert hanging.alerts == []
    hanging.awake.set()
    sender.wait()
    assert hanging.titles == ["Info: First", "Info: Second"]


def test_an_alert_in_flight_is_unsent_and_another_sender_takes_it_only_after_the_lease(
    alert_receiver, send_alerts
):
    alert_receiver.awake.clear()
    raise_alert("key", "info", "Title", "")
    stuck, rescuer = AlertSender(), AlertSender()
    stuck.send_due()
    alert_receiver.wait_until(lambda: alert_receiver.requests == 1)
    send_alerts()
    assert (alert_receiver.requests, AlertDelivery.objects.get().sent_at) == (1, None)

    AlertDelivery.objects.update(leased_until=1)
    rescuer.send_due()
    alert_receiver.wait_until(lambda: alert_receiver.requests == 2)
    alert_receiver.awake.set()
    stuck.wait()
    rescuer.wait()
    assert AlertDelivery.objects.get().sent_at


def test_several_senders_deliver_each_alert_once(alert_receiver, transactional_db):
    for number in range(20):
        raise_alert(str(number), "info", str(number), "")
    senders = [AlertSender() for _ in range(3)]
    for sender in senders:
        sender.send_due()
    for sender in senders:
        sender.wait()
    assert sorted(alert_receiver.titles) == sorted(f"Info: {number}" for number in range(20))


def test_a_critical_alert_overtakes_a_backlog(alert_receiver, send_alerts):
    for severity in ("info", "warning", "critical"):
        raise_alert(severity, severity, "Title", "")
    send_alerts()
    assert alert_receiver.titles == ["Critical: Title", "Warning: Title", "Info: Title"]


def test_what_waited_for_a_mistyped_url_reaches_the_corrected_one(add_alert_receiver, send_alerts, settings):
    mistyped, kept = add_alert_receiver(), add_alert_receiver()
    mistyped.status = 404
    raise_alert("key", "info", "Title", "")
    send_alerts()

    settings.ALERT_URLS = [kept.url]
    corrected = add_alert_receiver()
    send_alerts()
    assert corrected.titles == kept.titles == ["Info: Title"]


def test_a_channels_url_is_neither_stored_nor_logged(alert_receiver, send_alerts, caplog):
    caplog.set_level(logging.INFO)
    alert_receiver.close()
    raise_alert("key", "info", "Title", "")
    send_alerts()
    assert "did not take alert" in caplog.text
    for secret in (alert_receiver.SECRET, "127.0.0.1"):
        assert secret not in caplog.text + str(list(AlertDelivery.objects.values()))


def test_a_url_that_cannot_work_is_refused_at_start_without_being_shown(settings, caplog):
    settings.ALERT_URLS = ["nonsense://s3cret"]
    with pytest.raises(ImproperlyConfigured, match="entry 1") as refusal:
        AlertSender()
    assert "s3cret" not in str(refusal.value) + caplog.text


def test_the_test_alert_says_which_channel_took_it(add_alert_receiver, capsys):
    with pytest.raises(CommandError, match="ALERT_URLS is not set") as unset:
        call_command("test_alert")
    working = add_alert_receiver()
    call_command("test_alert")
    assert working.titles == ["Info: Test alert"]

    capsys.readouterr()
    add_alert_receiver().status = 403
    with pytest.raises(CommandError) as refused:
        call_command("test_alert", "--json")
    assert [channel["sent"] for channel in json.loads(capsys.readouterr().out)] == [True, False]
    assert (unset.value.returncode, refused.value.returncode) == (2, 1)


def test_the_heartbeat_reaches_its_monitor_and_a_failure_hides_the_url(alert_receiver, settings, caplog):
    settings.HEARTBEAT_URL = alert_receiver.http_url
    heartbeat = Heartbeat()
    for _ in range(5):
        heartbeat.beat()
    alert_receiver.wait_until(lambda: alert_receiver.requests)

    alert_receiver.status = 500
    assert not ping()
    assert alert_receiver.requests == 2
    assert "heartbeat was not taken" in caplog.text
    assert alert_receiver.SECRET not in caplog.text
