from dataclasses import replace

import pytest

from governance.audit.checks import verify
from governance.audit.from_mirror import MirrorReader, StoredHistory
from governance.brain import hiring
from governance.chain.network import current_network
from governance.chain.signing import RawCall
from governance.constitution.review import MISDIRECTED
from governance.mirror import writing
from governance.models import Change, Checklist, Cursor, Decision
from tests.support.deciding import age_transactions, an_hour_later
from tests.support.market import USDG

SECRET = "a secret answer"


@pytest.fixture(autouse=True)
def _no_fetching(market):
    market.configure(brain="", trusted_origins=())


@pytest.fixture
def workers(market):
    return [market.enrol(market.new_account()) for _ in range(3)]


def of_stage(stage):
    return Decision.objects.filter(stage=stage).latest("id").number


@pytest.mark.slow
def test_all_five_questions_match_and_private_work_is_withheld_until_it_is_paid(
    market, jev, brain, verified, workers
):
    market.stake()
    market.apply_to_work()
    market.propose(market.board.call("setFee", 200, market.admin))
    task = market.post_house_task()
    brain()
    market.submit(task)
    brain()
    assert set(verified().values()) == {("match",)}
    assert set(Decision.objects.values_list("stage", flat=True)) == {"hire", "grade", "change", "application"}

    task = market.post()
    market.hire(task, workers[0])
    market.submit(task, SECRET)
    jev.answer("0")
    jev.answer("refund")
    brain()
    market.dispute(task)
    brain()
    assert {verified()[of_stage(stage)] for stage in ("grade", "ruling")} == {("withheld",)}
    assert not any(SECRET in check.sentence for each in Checklist.objects.all() for check in each.checks)

    jev.answer("pay")
    market.appeal(task)
    brain()
    an_hour_later(market, brain)
    assert {verified()[of_stage(stage)] for stage in ("grade", "ruling", "appeal")} == {("match",)}


@pytest.mark.slow
def test_offers_are_checked_as_of_their_own_block_also_after_a_rebuild(market, brain, verified, workers):
    for worker, outcomes in zip(workers, ([True] * 3, [True] * 4, [False]), strict=True):
        for yes in outcomes:
            market.grade(task := market.delivered(model=worker), yes)
            if not yes:
                market.dispute(task)
                market.rule(task, False)
            market.finalize(task)
    market.post()
    market.post_house_task()
    brain()
    hires = [of_stage("hire") - 1, of_stage("hire")]
    market.send(market.staking.call("setPrice", USDG), workers[0])
    market.allow(workers[1], False)
    verified()
    writing.rebuild(current_network(), Cursor.load())

    assert [verified()[number] for number in hires] == [("match",), ("match",)]


@pytest.mark.parametrize(
    ("slip", "failed"),
    [
        (list.pop, "offers"),
        (list.reverse, "offers"),
        (lambda offered: setattr(offered[0], "price", 1), "track records"),
    ],
)
def test_our_own_brain_may_not_bend_the_offers(market, brain, verified, workers, monkeypatch, slip, failed):
    def line_up(*arguments, honest=hiring.line_up):
        slip((found := honest(*arguments)).offered)
        return found

    monkeypatch.setattr(hiring, "line_up", line_up)
    market.grade(task := market.delivered(model=workers[0]))
    market.finalize(task)
    market.post_house_task()
    brain()
    assert verified()[of_stage("hire")] == ("mismatch", failed)


def test_a_hire_that_was_drawn_before_a_reorg_is_no_mismatch(market, jev, brain, verified, workers):
    market.post_house_task()
    posted_in = market.head()
    market.send(market.staking.call("setPrice", 7), workers[0])
    brain()
    market.reorg(market.head() - posted_in)
    age_transactions()
    brain(impatient=True)
    assert (verified()[of_stage("hire")], len(jev.requests)) == (("match",), 1)


def test_a_contract_that_acts_against_its_threshold_or_its_event_is_a_mismatch(market, brain, workers):
    market.post_house_task()
    brain()
    past = StoredHistory(current_network())
    past.catch_up()
    logged = market.read(market.log.call("get", 1))
    [facts] = MirrorReader(current_network(), [Decision.objects.get()]).facts(
        [logged], market.node, past.history
    )
    facts.decision.threshold_bps = 9_999
    found = verify(replace(facts, logged={**facts.logged, "confidenceBps": 1}))
    assert [check.name for check in found.checks if check.status == "fail"] == ["event", "threshold"]


def test_a_call_at_the_wrong_contract_is_never_queued_nor_described_as_if_it_worked(
    market, brain, jev, verified, client
):
    market.propose(RawCall(market.usdg.address, market.board.call("setFee", 200, market.admin).data))
    brain()
    [state], decision = jev.states, Decision.objects.get()
    assert (state["call"]["function"], state["live"]) == ("setFee", MISDIRECTED)
    assert (decision.outcome, Change.objects.exists(), verified()) == ("adopted", False, {1: ("match",)})
    for path in ("/proposals/1/", "/decisions/1/"):
        text = client.get(path).text
        assert ("Make an unknown call" in text, "the fee" in text.partition("<h1")[2][:400]) == (True, False)
    assert '"function":"unknown","args":null' in client.get("/api/v1/proposals/1/").text
