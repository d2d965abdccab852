import time

from governance.chain.network import current_network
from governance.chain.rpc import node_for
from governance.chain.units import checksum
from governance.guardian import announcer
from governance.mirror.follower import Follower
from governance.models import Cursor
from tests.support.deciding import alert_titles
from tests.support.guarding import fee, seat
from tests.support.market import DAY, HOUR, on_the_old_release
from tests.support.wrong_clock import clock_off_by


def test_a_new_brain_guardian_watcher_or_owner_alerts_once_with_the_whole_address(market, watching):
    new = market.new_account()
    market.send(market.log.call("setBrain", new), market.admin)
    market.send(market.gate.call("setWatcher", new), market.guardian)
    seat(market, new)
    market.send(market.log.call("transferOwnership", new), market.admin)
    market.send(market.log.call("acceptOwnership"), new)
    alerts = watching()
    assert [alert.title.removesuffix(" has changed") for alert in alerts] == [
        *("The brain", "The watcher", "The guardian"),
        *("The owner-to-be of DecisionLog", "The owner of DecisionLog"),
    ]
    assert all(checksum(new) in alert.body and alert.severity == "critical" for alert in alerts)
    assert watching() == []


def test_the_history_of_a_set_that_is_added_later_sends_nothing(market, watching):
    market.add_set()
    market.change(fee(market, 200))
    assert watching() == []


def test_the_watchers_pause_alerts_with_its_lapse_and_again_when_it_has_lapsed(market, watching):
    market.delivered()
    market.pause(by=market.watcher)
    (paused,) = watching()
    assert "unless the Safe confirms it" in paused.body
    assert "refunded" not in paused.body
    market.skip(3 * DAY)
    market.post()
    assert "The watcher's pause lapsed" in [alert.title for alert in watching()]


def test_a_pause_alerts_though_the_chains_clock_jumped_before_its_log_was_read(market, watching):
    market.pause()
    market.skip(2 * DAY)
    head = market.node.block()
    Cursor.objects.update(head=head.number, head_time=head.timestamp, clock_offset=market.node.clock_offset())
    announcer.Announcer(current_network()).announce()
    assert "The board was paused" in [alert.title for alert in watching()]


@on_the_old_release
def test_a_pause_alerts_with_its_reason_and_the_work_that_it_puts_at_risk(market, watching):
    market.delivered()
    market.pause(reason="Key leak")
    (paused,) = watching()
    assert paused.title == "The board was paused"
    assert "“Key leak”" in paused.body
    assert "refunded if it lasts: 1," in paused.body
    market.pause(False)
    assert [alert.title for alert in watching()] == ["The board was unpaused"]


def test_decisions_close_to_missing_their_windows_alert_once(market, watching):
    late, graded = market.delivered(), market.delivered()
    market.grade(graded)
    market.propose(fee(market, 200))
    market.skip(4 * HOUR)
    assert watching() == []
    market.skip(HOUR, mine=False)
    (alert,) = watching()
    assert alert.body.startswith(f"Task {late} needs a grade by")
    assert f"Task {graded}" not in alert.body
    assert watching() == []
    market.skip(6 * DAY)
    assert [alert.body[:27] for alert in watching()] == ["Proposal 1 needs a decision"]


def test_a_stuck_mirror_alerts_once_keeps_reminding_and_says_when_it_is_back(
    market, watching, sync, monkeypatch
):
    market.queue(fee(market, 200))
    watching()
    stuck = announcer.Announcer(current_network())
    offset = Cursor.load().clock_offset + HOUR + 60
    Cursor.objects.update(
        current_at=time.time() - HOUR, problem="The node did not answer.", clock_offset=offset
    )
    assert not stuck.announce(), "a process that has just started gives the mirror time to catch up"
    monkeypatch.setattr(announcer, "PATIENCE", 0)
    assert stuck.announce()
    assert not stuck.announce()
    sync()
    stuck.announce()
    _, behind, reminder, back = alert_titles()
    assert (behind, back) == ("The mirror is behind", "The mirror has caught up")
    assert reminder.startswith("Change 1 can run in 5")


def test_six_idle_hours_are_not_an_outage(market, watching, monkeypatch):
    monkeypatch.setattr(announcer, "PATIENCE", 0)
    market.skip(6 * HOUR, mine=False)
    assert watching() == []


def test_the_sample_history_is_not_news_but_a_clock_that_is_set_back_later_silences_nothing(market, sync):
    ours = announcer.Announcer(current_network())
    market.queue(fee(market, 200))
    sync()
    Cursor.objects.update(clock_offset=-DAY)
    assert not ours.announce()
    Cursor.objects.update(clock_offset=0)
    assert ours.announce()
    market.pause()
    sync()
    Cursor.objects.update(clock_offset=-DAY)
    assert ours.announce()


def test_a_pause_whose_log_came_days_late_is_still_alerted(market, watching, proxy):
    follower = Follower(current_network(), node_for(current_network()))
    market.pause()
    market.skip(3 * DAY)
    market.mine(50)
    proxy.on("eth_getLogs", lambda params, forward: [])
    follower.catch_up()
    assert not announcer.Announcer(current_network()).announce()
    proxy.on("eth_getLogs", lambda params, forward: forward())
    assert follower.refill()
    assert [each.title for each in watching()] == ["The board was paused"]


def test_a_pause_is_not_lost_if_the_mirror_seems_behind_just_as_it_is_alerted(
    market, watching, sync, monkeypatch
):
    def under_a_wrong_clock(alerts, real=announcer._raise_if_level):
        with clock_off_by(DAY):
            return real(alerts)

    market.pause()
    market.skip(3 * DAY)
    sync()
    with monkeypatch.context() as patch:
        patch.setattr(announcer, "_raise_if_level", under_a_wrong_clock)
        assert watching() == []
    assert [each.title for each in watching()] == ["The board was paused"]
