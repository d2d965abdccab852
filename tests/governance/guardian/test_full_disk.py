"""The alerts and the automatic veto, while every write to the database fails."""

import pytest
from django.db import DatabaseError, transaction
from django.db.models import F

from governance.alerts import raise_alert
from governance.alerts.delivery import AlertSender
from governance.chain.network import current_network
from governance.guardian import announcer
from governance.guardian.snapshots import SnapshotReader
from governance.models import Alert, AlertDelivery, Cursor
from tests.support.guarding import BREACH, fee, is_vetoed
from tests.support.market import DAY, on_both_releases


@pytest.fixture
def send(alert_receiver, transactional_db):
    sender = AlertSender()

    def send():
        sender.send_due()
        sender.wait()

    return send


@on_both_releases
def test_a_breach_is_alerted_and_vetoed_once_and_nothing_is_repeated_afterwards(
    full_disk, market, watching, watcher, send, alert_receiver, monkeypatch
):
    monkeypatch.setattr(announcer, "HEAD_START", 0)
    network, nonce = current_network(), market.node.nonce(market.watcher)
    reader, guard = SnapshotReader(network, network.active, market.node), watcher()
    change = market.queue(fee(market, 900))
    market.node.request("evm_setAutomine", False)
    Cursor.objects.update(current_at=F("current_at") - 31)
    with full_disk():
        for is_mined in (False, True, False):
            reader.take()
            announcer.Announcer(network).announce()
            guard.step()
            send()
            market.mine(int(is_mined))
    assert (is_vetoed(market, change), market.node.nonce(market.watcher, "pending")) == (True, nonce + 1)
    assert BREACH in alert_receiver.alerts[0]["message"]
    assert not Alert.objects.exists()

    watching()
    send()
    assert alert_receiver.titles == [
        "Critical: Change 1 is queued and breaches the constitution: Raise the fee from 3% to 9%",
        "Info: Change 1 was vetoed: Raise the fee from 3% to 9%",
    ]
    assert (Alert.objects.count(), AlertDelivery.objects.unfinished().count()) == (2, 0)


def test_any_alert_goes_out_and_so_do_those_that_were_waiting(full_disk, send, alert_receiver):
    raise_alert("earlier", "warning", "Stored just before", "")
    with full_disk():
        assert [raise_alert("disk", "critical", "The disk is full", "") for _ in range(2)] == [True, False]
        # This one stands or falls with its caller's work.
        with pytest.raises(DatabaseError), transaction.atomic():
            raise_alert("undone", "critical", "Never happened", "")
        send()
        send()
        assert alert_receiver.titles == ["Critical: The disk is full", "Warning: Stored just before"]
    send()
    assert len(alert_receiver.alerts) == Alert.objects.count() == 2


def test_a_breach_that_was_vetoed_just_before_a_restart_is_still_alerted(
    full_disk, market, watching, send, alert_receiver, monkeypatch
):
    market.veto(market.queue(fee(market, 100)))
    watching()
    send()
    market.send(
        market.executor.call("clearVeto", market.board.address, fee(market, 0).data[:4]), market.admin
    )
    heard, network = len(alert_receiver.titles), current_network()
    market.veto(market.queue(fee(market, 900)))
    # As a wrong clock may have left it.
    Cursor.objects.update(current_at=F("current_at") + 3 * DAY)
    monkeypatch.setattr(announcer, "PATIENCE", 0)
    with full_disk():
        SnapshotReader(network, network.active, market.node).take()
        announcer.Announcer(network).announce()
        send()
    assert sorted(alert_receiver.titles[heard:]) == [
        "Critical: Change 2 was vetoed: Raise the fee from 3% to 9%",
        "Critical: The mirror is behind",
    ]
    assert "chain for -" not in alert_receiver.wait_for("The mirror is behind")["message"]
