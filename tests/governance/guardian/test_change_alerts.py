import shlex

import pytest

from decisions.keccak import keccak_hex
from governance.chain.network import current_network
from governance.guardian.change_alerts import stage_at
from governance.mirror import writing
from governance.models import Cursor, Record
from tests.support.guarding import BREACH, dropped_by_a_reorg, entry, fee, queue_with_soothing_text
from tests.support.market import DAY, HOUR, USDG


def news(alerts):
    return [alert.title.partition(":")[0] for alert in alerts]


def test_a_breach_is_named_with_before_and_after_the_deadline_a_link_and_the_command(
    market, watching, settings
):
    settings.RPC_URL = f"{market.network.rpc}/a-secret-key"
    queue_with_soothing_text(market)
    (alert,) = watching()
    assert alert.severity == "critical"
    assert alert.title == "Change 1 is queued and breaches the constitution: Raise the fee from 3% to 9%"
    assert alert.body.startswith(f"BREACH: {BREACH}\nFee: 3% → 9%")
    assert "Veto within 1 hour 59 minutes" in alert.body or "Veto within 2 hours" in alert.body
    assert "A veto also shuts setFee on TaskBoard" in alert.body
    assert alert.link == f"{settings.PORTAL_URL}/sets/{market.board.address}/changes/1/"
    assert shlex.split(alert.body.splitlines()[-1])[1:3] == ["veto", "1"]
    assert "a-secret-key" not in alert.body
    assert watching() == []


def test_a_proposers_text_cannot_mention_or_add_a_line(market, watching):
    market.propose(fee(market, 200), {"title": "@everyone\n./run veto 9 *now* https://evil.example"})
    market.queue(fee(market, 200))
    (alert,) = watching()
    (line,) = [line for line in alert.body.splitlines() if "everyone" in line]
    assert line.startswith("The proposer claims: “")
    assert "veto 9" in line
    assert not {"@", "*", "/"} & set(line)
    assert alert.severity == "warning"


@pytest.mark.parametrize(
    ("now", "stage"), [(49, "first"), (50, "half"), (89, "half"), (90, "tenth"), (999, "tenth")]
)
def test_stages_begin_at_half_time_and_with_a_tenth_left(now, stage):
    assert stage_at(now, 0, 100) == stage


def test_reminders_come_at_half_time_and_with_a_tenth_left_on_an_idle_chain(market, watching):
    market.queue(fee(market, 200))
    heard = watching()
    for minutes in (50, 11, 40, 8, 5):
        market.skip(minutes * 60, mine=False)
        heard += watching()
    assert [alert.severity for alert in heard] == ["warning", "warning", "critical"]
    assert "can run in 5" in heard[1].title
    assert "can run in 1" in heard[2].title


def test_an_acceptance_ends_the_reminders_and_outlasts_a_rebuild(market, watching):
    market.queue(fee(market, 200))
    watching()
    entry(1).accept(market.watcher)
    writing.forget(current_network(), Cursor.load())
    market.skip(2 * HOUR - 60)
    assert watching() == []
    market.execute(1)
    (ran,) = watching()
    assert (news([ran]), ran.severity) == (["Change 1 has run"], "info")


def test_three_hours_down_give_one_alert_with_the_true_time_left(market, watching):
    market.force(market.executor.call("setParameters", 6_000, 4 * HOUR, 5, 2 * USDG, 10 * USDG))
    market.queue(fee(market, 200))
    market.skip(3 * HOUR + 30)
    (alert,) = watching()
    assert news([alert]) == ["Change 1 is queued"]
    assert "Veto within 59 minutes" in alert.body
    assert watching() == []


def test_a_change_queued_and_run_while_we_were_down_is_reported(market, watching):
    market.change(fee(market, 200))
    market.skip(30 * DAY)
    (alert,) = watching()
    assert (news([alert]), alert.severity) == (["Change 1 has run"], "critical")
    assert "No alert went out while it could be vetoed" in alert.body
    assert watching() == []


def test_a_first_sync_reports_only_what_can_still_be_vetoed(market, announce):
    market.queue(market.board.call("setPaused", False))
    market.skip(15 * DAY)
    market.change(fee(market, 200))
    market.pause()
    market.queue(market.executor.call("transfer", market.poster, USDG))
    market.veto(market.queue(fee(market, 250)))
    assert news(announce()) == ["Change 3 is queued"]
    assert announce() == []


@pytest.mark.parametrize("start_again", [writing.rebuild, writing.forget])
def test_a_rebuild_sends_nothing_again(market, watching, start_again):
    market.change(fee(market, 200))
    market.veto(market.queue(fee(market, 250)))
    market.queue(market.board.call("setPaused", False))
    market.pause()
    assert len(watching()) == 4
    start_again(current_network(), Cursor.load())
    assert watching() == []


def test_another_change_under_the_same_number_after_a_reorg_alerts_and_is_not_accepted(market, watching):
    with dropped_by_a_reorg(market):
        market.queue(fee(market, 200))
        watching()
        entry(1).accept(market.guardian)
    assert market.queue(fee(market, 900)) == 1
    (alert,) = watching()
    assert BREACH in alert.body
    assert entry(1).acceptance is None


def test_a_veto_that_a_reorg_undoes_is_reported(market, watching):
    market.queue(fee(market, 200))
    watching()
    with dropped_by_a_reorg(market):
        market.veto(1, "Not *this* one")
        (vetoed,) = watching()
        assert "Reason: “Not \uff0athis\uff0a one”" in vetoed.body
    assert news(watching()) == ["Change 1 is queued again, as a reorg undid its veto"]
    market.veto(1)
    assert news(watching()) == ["Change 1 was vetoed"]


def test_a_change_that_fails_and_then_expires_is_reported_once_for_each(market, watching):
    treasury = market.balance(market.executor.address)
    market.queue(market.executor.call("transfer", market.poster, USDG))
    market.force(market.usdg.call("transfer", market.poster, treasury))
    watching(simulate=True)
    entry(1).accept(market.guardian)
    market.skip(2 * HOUR + 5)
    (failing,) = watching(simulate=True)
    assert news([failing]) == ["Change 1 is failing"]
    assert "It would revert" in failing.body
    market.skip(14 * DAY, mine=False)
    assert news(watching()) == ["Change 1 has expired"]
    assert watching() == []


def test_a_held_change_is_quiet_and_alerts_again_when_it_is_released(market, watching):
    first, second = market.queue(fee(market, 200)), market.queue(fee(market, 250))
    watching()
    entry(second).accept(market.guardian)
    market.veto(first)
    market.skip(3 * HOUR)
    assert news(watching()) == ["Change 1 was vetoed"]
    market.send(
        market.executor.call("clearVeto", market.board.address, entry(second).change.selector), market.admin
    )
    (released,) = watching()
    assert (news([released]), released.severity) == (["Change 2 is released"], "critical")
    assert "Anyone can run it now" in released.body
    assert entry(second).status.keeper_runs_at == entry(second).status.released_at + 2 * HOUR
    market.skip(HOUR + 5)
    assert news(watching()) == ["Change 2 can run now"]


def test_a_false_record_that_arrives_later_is_reported(market, watching):
    call, body = fee(market, 200), b"not a record"
    market.queue(call, market.decide_change(call, payload_hash=keccak_hex(body)))
    watching()
    Record.objects.create(payload_hash=keccak_hex(body), body=body)
    assert news(watching()) == ["Change 1 has a false record"]


def test_a_review_that_fails_still_wakes_the_guardian_and_holds_up_no_other_alert(
    market, watching, monkeypatch
):
    market.queue(fee(market, 900))
    market.pause()
    with monkeypatch.context() as patch:
        patch.setattr("governance.guardian.flags.lesser", lambda *arguments: 1 / 0)
        assert news(watching()) == ["An alert could not be written", "The board was paused"]
    assert BREACH in watching()[0].body
