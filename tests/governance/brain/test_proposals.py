import json
import time
from types import SimpleNamespace

import pytest
from django.core.management import CommandError, call_command

from decisions.canonical import input_hash
from decisions.documents.proposal import ProposalText
from decisions.keccak import keccak_hex
from governance.brain.proposals import move
from governance.chain.identifiers import ZERO_ADDRESS
from governance.chain.signing import RawCall
from governance.mirror import writing
from governance.models import Alert, Ask, Attempt, Change, Cursor, Decision, Job, Proposal, Record, Settings
from governance.models.proposals import Bond
from governance.problems.watching import ProblemAnnouncer
from tests.support.deciding import age_transactions, alert_titles, an_hour_later, record_of
from tests.support.market import DAY, HOUR, on_both_releases


@pytest.fixture
def fee(market):
    return market.board.call("setFee", 200, market.executor.address)


@pytest.mark.slow
def test_an_adopted_change_is_published_queued_and_run_after_its_timelock(market, brain, jev, fee):
    market.propose(fee, {"title": "Cheaper", "rationale": "More work."})
    brain()
    [state], decision = jev.states, Decision.objects.get()
    assert state["call"]["function"] == "setFee"
    assert state["live"]["feeBps"] == 300
    assert state["proposer"] == {"title": "Cheaper", "rationale": "More work.", "current": "", "proposed": ""}
    assert state["constitution"]["version"] == 1
    assert decision.payload_hash == keccak_hex(bytes(Record.objects.get().body))
    assert decision.input_hash == input_hash(record_of(decision)["request"])
    assert (decision.outcome, decision.confidence_bps) == ("adopted", 9_000)
    assert Proposal.objects.get().state == Bond.OPEN
    an_hour_later(market, brain)
    assert Proposal.objects.get().state == Bond.RETURNED

    market.skip(HOUR - 65, mine=False)
    brain()
    assert Settings.of()["feeBps"] == 300
    market.skip(62, mine=False)
    brain()
    assert Settings.of()["feeBps"] == 200
    assert not Job.objects.filter(about__regex="^(proposal|change|sender)").exists()


@pytest.mark.parametrize(
    ("adopt", "bond", "queued"), [(0.2, Bond.BURNED, 0), (0.59, Bond.BURNED, 0), (0.6, Bond.RETURNED, 1)]
)
def test_the_threshold_decides_the_bond_and_the_queue(market, brain, jev, fee, adopt, bond, queued):
    jev.answer({"adopt": adopt, "keep": round(1 - adopt, 2)})
    market.propose(fee)
    brain()
    an_hour_later(market, brain)
    assert (Proposal.objects.get().state, Change.objects.count()) == (bond, queued)


def test_a_vetoed_change_never_runs(market, brain, fee):
    market.propose(fee)
    brain()
    market.veto(1)
    market.skip(3 * HOUR)
    brain()
    assert (Change.objects.get().executed_at, Settings.of()["feeBps"]) == (None, 300)


@pytest.mark.parametrize("flaw", ["breach", "undecodable", "shut"])
def test_an_adopted_call_that_code_refuses_is_recorded_and_never_queued(market, brain, fee, flaw):
    calls = {
        "breach": market.board.call("setFee", 900, market.admin),
        "undecodable": RawCall(fee.to, fee.data + b"\0"),
    }
    if flaw == "shut":
        market.veto(market.queue(market.board.call("setFee", 100, market.admin)))
    market.propose(calls.get(flaw, fee))
    brain()
    an_hour_later(market, brain)
    proposal = Proposal.objects.get()
    assert (proposal.decisions.get().outcome, proposal.state) == ("adopted", Bond.RETURNED)
    assert {"breach": "breaches", "undecodable": "does not decode", "shut": "has shut"}[
        flaw
    ] in Ask.objects.get().stopped
    assert "not queued" in alert_titles()[-1]

    if flaw == "shut":
        market.send(market.executor.call("clearVeto", fee.to, fee.function.selector), market.admin)
    brain()
    writing.rebuild(market.network, Cursor.load())
    brain()
    assert not proposal.changes.exists()


def test_an_application_is_asked_its_own_question_and_lets_the_worker_in(market, brain, jev):
    market.stake()
    market.apply_to_work()
    brain()
    market.skip(3 * HOUR, mine=False)
    brain()
    assert jev.states[0]["live"]["stake"] == "500 BRAIN (minimum 500)"
    assert jev.states[0]["application"] == {"name": "Worker", "about": "Writes Python."}
    assert Decision.objects.get(stage="application").outcome == "allowed"
    assert market.read(market.board.call("workerAllowed", market.worker))


@pytest.mark.slow
def test_a_kept_call_that_is_proposed_again_is_asked_afresh(market, brain, jev, fee):
    for answer in ("keep", "keep", "adopt"):
        jev.answer(answer)
        market.propose(fee)
        brain()
        an_hour_later(market, brain)
    assert len(jev.requests) == 3
    assert [each.state for each in Proposal.objects.order_by("id")] == [
        Bond.BURNED,
        Bond.BURNED,
        Bond.RETURNED,
    ]


def test_a_proposal_that_is_never_decided_gets_its_bond_back(market, brain, jev, fee):
    jev.fail(529, times=100)
    market.propose(fee)
    brain()
    brain(impatient=True)
    assert Attempt.objects.filter(cause="load").count() >= 2
    market.skip(7 * DAY + 5, mine=False)
    brain()
    assert (Proposal.objects.get().state, Proposal.objects.get().expired) == (Bond.RETURNED, True)


def test_an_invalid_answer_is_recorded_nowhere_and_asked_again(market, brain, jev, fee):
    jev.answer({"adopt": 0.9, "keep": 0.4})
    market.propose(fee)
    brain()
    assert not Decision.objects.exists()
    jev.answer("adopt")
    brain(impatient=True)
    causes = list(Attempt.objects.order_by("id").values_list("cause", flat=True))
    assert (causes[0], causes[-1], Decision.objects.count()) == ("invalid_answer", "", 1)


def test_a_refused_key_tells_the_operator_and_loses_nothing(market, brain, jev, fee):
    jev.fail(401)
    market.propose(fee)
    brain()
    ProblemAnnouncer().step()
    assert alert_titles() == ["Decisions are waiting for the judge"]
    jev.recover()
    brain(impatient=True)
    assert Change.objects.exists()


def test_an_application_that_the_firewall_refuses_once_is_asked_again_whole(market, brain, jev):
    jev.fail(403, "<html>blocked</html>", {"content-type": "text/html"})
    market.stake()
    market.apply_to_work()
    brain()
    brain(impatient=True)
    assert [state["application"]["about"] for state in jev.states] == ["Writes Python."] * 2
    an_hour_later(market, brain)
    assert Proposal.objects.get().state == Bond.RETURNED


@on_both_releases
def test_a_proposal_that_cannot_be_asked_gets_its_bond_back(market, brain, jev):
    jev.fail(403, "<html>blocked</html>", {"content-type": "text/html"}, times=9)
    market.propose(market.board.call("setFee", 200, market.admin))
    for _ in range(5):
        brain(impatient=True)
    assert Proposal.objects.get().state == (
        Bond.RETURNED if market.contracts.features.dismissing else Bond.OPEN
    )
    market.skip_to(Proposal.objects.get().deadline + 1)
    brain()
    assert [state["proposer"]["title"] for state in jev.states] == ["A change"] * 3
    assert (Proposal.objects.get().state, Decision.objects.exists()) == (Bond.RETURNED, False)


def test_calldata_too_long_to_ask_about_burns_the_bond(market, brain, jev):
    jev.fail(400, {"detail": {"error_type": "max_tokens_exceeded"}}, times=2)
    market.propose(RawCall(market.board.address, b"\x01" * 20_000))
    brain()
    assert record_of(Decision.objects.get())["decidedBy"] == "code"
    an_hour_later(market, brain)
    assert Proposal.objects.get().state == Bond.BURNED


def test_a_rebuilt_mirror_asks_and_alerts_nothing_again(market, brain, jev, fee):
    market.propose(fee)
    market.propose(market.board.call("setFee", 900, market.admin))
    brain()
    before = len(jev.requests), Alert.objects.count(), market.head()
    call_command("rebuild", "--from-chain")
    brain()
    assert (len(jev.requests), Alert.objects.count(), market.head()) == before


@pytest.mark.slow
def test_a_reorg_that_drops_the_decision_keeps_its_answer(market, brain, jev, fee):
    market.propose(fee)
    proposed_at = market.head()
    brain()
    market.reorg(market.head() - proposed_at)
    jev.answer("keep")
    age_transactions()
    brain()
    age_transactions()
    brain(impatient=True)
    assert (len(jev.requests), Decision.objects.get().outcome, Change.objects.count()) == (1, "adopted", 1)
    an_hour_later(market, brain)
    assert Proposal.objects.get().state == Bond.RETURNED


def test_a_released_change_gets_a_fresh_timelock(market, brain, fee):
    market.queue(fee)
    market.veto(market.queue(market.board.call("setFee", 100, market.admin)))
    market.skip(5 * HOUR)
    brain()
    market.send(market.executor.call("clearVeto", fee.to, fee.function.selector), market.admin)
    market.skip(HOUR)
    brain()
    assert Settings.of()["feeBps"] == 300
    market.skip(HOUR + 5)
    brain()
    assert Settings.of()["feeBps"] == 200


def test_changes_to_one_setting_that_fall_due_together_run_in_their_order(market, brain, fee):
    market.queue(fee)
    market.queue(market.board.call("setFee", 100, market.executor.address))
    brain()
    # Another thread has taken the first, and is slow.
    first = Job.objects.filter(about=Change.objects.earliest("id").about)
    first.update(lease_owner="another", leased_until=2**40)
    market.skip(3 * HOUR)
    brain()
    first.update(lease_owner="", leased_until=0)
    brain()
    brain(impatient=True)
    assert not Change.objects.filter(executed_at=None).exists()
    assert Settings.of()["feeBps"] == 100


@pytest.mark.parametrize("bps", [900, 100], ids=["breaches", "reverts"])
def test_a_change_that_cannot_run_holds_up_no_later_one(market, brain, fee, bps):
    market.queue(market.board.call("setFee", bps, ZERO_ADDRESS))
    market.queue(fee)
    market.skip(3 * HOUR)
    brain()
    brain(impatient=True)
    assert list(Change.objects.exclude(executed_at=None)) == [Change.objects.latest("id")]


def test_the_keeper_does_not_run_a_breach_that_a_stolen_key_queued(market, brain):
    market.queue(market.board.call("setFee", 900, market.admin))
    market.skip(3 * HOUR)
    brain()
    assert Settings.of()["feeBps"] == 300
    assert "breaches the constitution" in Job.objects.note_on(Change.objects.get().about)


def propose(*arguments):
    call_command("propose", *arguments, "--title", "Cheaper", "--rationale", "More work.", "--no-wait")


def test_the_operator_proposes_in_human_units_with_no_bond(market, brain, jev):
    propose("setFee", "feeBps=2.5%")
    brain()
    assert jev.states[0]["call"]["args"][0] == 250
    assert jev.states[0]["proposer"]["title"] == "Cheaper"
    assert (Change.objects.get().proposal, Proposal.objects.count()) == (None, 0)


def test_the_operator_cannot_propose_a_call_that_has_an_open_proposal(market, sync, fee):
    market.propose(fee)
    sync()
    with pytest.raises(CommandError, match="open as proposal 1"):
        propose("--target", "TaskBoard", "--calldata", fee.data.hex())


def test_a_motion_gives_way_to_a_bonded_proposal_that_opens_first(market, brain, jev, fee):
    propose("setFee", "feeBps=2")
    market.propose(fee)
    brain()
    assert [state["proposer"]["title"] for state in jev.states] == ["A change"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["setFee", "feeBps=9"], "breaches"),
        (["setFee", "feeBps=3%"], "leave everything as it is"),
        (["setFee", "fee=1"], "feeBps"),
        (["setFee", "feeBps=1e3"], "exponent"),
    ],
)
def test_the_operator_is_told_of_a_mistake_before_anything_is_asked(market, sync, arguments, message):
    with pytest.raises(CommandError, match=message):
        propose(*arguments)


def test_a_refused_motion_is_reported_in_json_too(market, sync, capsys):
    with pytest.raises(CommandError):
        propose("setFee", "feeBps=9%", "--json")
    report = json.loads(capsys.readouterr().out)
    assert (report["decision"], report["change"], "breaches" in report["outcome"]) == (None, None, True)


def test_the_operator_hears_what_the_judge_decided(market, brain, jev, capsys, monkeypatch):
    def propose_and_wait():
        call_command("propose", "setFee", "feeBps=2%", "--rationale", "More work.")

    # The brain works while the command waits.
    clock = SimpleNamespace(monotonic=time.monotonic, sleep=lambda seconds: brain())
    monkeypatch.setattr("portal.management.commands.propose.time", clock)
    brain()
    jev.answer({"adopt": 0.2, "keep": 0.8})
    with pytest.raises(CommandError, match="not queued"):
        propose_and_wait()
    assert "Kept. The judge was 20% sure the change should be adopted" in capsys.readouterr().out
    jev.answer("adopt")
    propose_and_wait()
    assert "Adopted, and queued as change 1." in capsys.readouterr().out


def test_each_motion_is_asked_afresh_even_with_the_same_call_and_text(market, brain, jev, fee):
    jev.answer("keep")
    motions = []
    for _ in range(2):
        motions.append(move(1, fee.to, fee.data, ProposalText("Lower the fee", "Most tasks are small.")))
        brain()
    assert [Ask.objects.get(motion=motion).round for motion in motions] == [1, 2]
    assert (len(jev.requests), Decision.objects.count()) == (2, 2)


def test_a_motion_whose_decision_a_reorg_drops_is_recorded_again_and_not_asked_again(market, brain, jev, fee):
    before = market.head()
    motion = move(1, fee.to, fee.data, ProposalText("Lower the fee", "Most tasks are small."))
    brain()
    assert not Job.objects.filter(about=motion.about).exists()
    market.reorg(market.head() - before)
    for _ in range(3):
        age_transactions()
        brain(impatient=True)
    assert (len(jev.requests), Change.objects.get().decision.payload_hash) == (1, motion.ask.record_id)
