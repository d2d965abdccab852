"""The cap, payees, ceilings and the rule against stopping the market, with the brain on a real chain."""

from decisions.documents.proposal import ProposalText
from governance.archive.reviews import review_changes
from governance.brain.proposals import move
from governance.chain.identifiers import house_model_id
from governance.models import Ask, Change, Cursor, Proposal
from governance.models.proposals import Bond
from tests.support.amending import PAYEE, naming, put_in_force
from tests.support.market import DAY, USDG, on_both_releases
from tests.support.settings_calls import ROUTER, setting

OTHER = ROUTER.lower()


def call_to(market, function, **changes):
    call = setting(function, market.contracts, **changes)
    return market.contracts.contract(call.setter.contract).call(call.name, *call.args)


def transfer(market, amount, to=PAYEE):
    return market.executor.call("transfer", to, amount * USDG)


def breaches():
    """Of each change, in order."""
    changes = list(Change.objects.order_by("id"))
    return [" ".join(each.review.breaches) for each in review_changes(changes, Cursor.load().now)]


def test_transfers_proposed_at_once_are_queued_up_to_the_cap_and_the_judge_is_shown_them(market, brain, jev):
    put_in_force(market, naming(PAYEE))
    for amount in (100, 99, 98, 97):
        market.propose(transfer(market, amount))
    for _ in range(4):
        brain(impatient=True)
    assert [each.call.values["amount"] for each in Change.objects.order_by("id")] == [100 * USDG, 99 * USDG]
    first, second = (state["live"]["circumstances"] for state in jev.states)
    assert (first["queuedTransfers"], first["totalIn30Days"]) == ([], "100000000")
    assert [each["amount"] for each in second["queuedTransfers"]] == ["100000000"]
    assert second["totalIn30Days"] == "199000000"
    # Each kept to the cap when it was proposed, so its bond returns unjudged.
    assert [(each.state, each.dismissed) for each in Proposal.objects.order_by("id")[2:]] == [
        (Bond.RETURNED, True)
    ] * 2

    market.propose(transfer(market, 52))
    brain(impatient=True)
    assert "transfers come to 251.00 USDG, which breaches the cap" in Ask.objects.latest("id").stopped
    assert Change.objects.count() == 2


def test_motions_that_are_all_adopted_still_take_turns_at_the_cap(market, brain):
    put_in_force(market, naming(PAYEE))
    brain()
    for _ in range(4):
        call = transfer(market, 100 - _)
        move(1, call.to, call.data, ProposalText("Pay", "It is owed."))
    for _ in range(4):
        brain(impatient=True)
    assert breaches() == ["", ""]


def test_a_review_reads_only_the_transfers_that_can_still_count(market, sync, monkeypatch):
    put_in_force(market, naming(PAYEE))
    market.execute(market.queue(transfer(market, 1)))
    market.skip(60 * DAY)
    late = market.queue(transfer(market, 100))
    market.skip(14 * DAY)
    market.send(market.executor.call("execute", late), market.poster)
    market.skip(29 * DAY)
    for amount in (100, 51):
        market.queue(transfer(market, amount))
    sync()
    last, read, from_db = Change.objects.latest("id"), [], Change.from_db
    monkeypatch.setattr(Change, "from_db", lambda *row: read.append(from_db(*row)) or read[-1])
    [reviewed] = review_changes([last], Cursor.load().now)
    assert "come to 251.00 USDG" in reviewed.review.breaches[0]
    assert min(each.number for each in read) == late


def test_a_transfer_counts_from_its_queueing_until_its_veto_or_30_days_after_it_ran(market, sync):
    put_in_force(market, naming(PAYEE))
    ran, vetoed = market.queue(transfer(market, 100)), market.queue(transfer(market, 100))
    market.veto_alone(market.queue(transfer(market, 51)))
    market.skip(5)
    market.veto_alone(vetoed)
    market.execute(ran)
    market.skip(29 * DAY)
    for amount in (100, 51):
        market.queue(transfer(market, amount))
    market.skip(DAY + 1)
    market.queue(transfer(market, 99))
    sync()
    assert ["breaches the cap" in each for each in breaches()] == [False, False, True, False, True, False]


@on_both_releases
def test_ceilings_payees_pauses_and_stopping_the_market_bind_only_a_set_that_holds_its_constitution(
    market, sync
):
    model = {"id": house_model_id("claude"), "account": OTHER}
    keeps = {"feeRouter": market.executor.address}
    calls = {
        "fee recipient, 0x5aAe": call_to(market, "setFee", feeRouter=OTHER),
        "model's account, 0x5aAe": call_to(market, "setModel", **model),
        "recipient, 0x5aAe": transfer(market, 1, OTHER),
        "hire threshold of 100% breaches": call_to(market, "setConfig", hireThresholdBps=10_000),
        "change threshold of 100% breaches": call_to(market, "setParameters", changeThresholdBps=10_000),
        "timelock of 30 days breaches": call_to(market, "setParameters", timelock=30 * DAY),
        "dispute window of 7 days breaches": call_to(market, "setConfig", disputeWindow=7 * DAY),
        "appeal window of 7 days breaches": call_to(market, "setAppealConfig", window=7 * DAY),
        "Only the guardian pauses": call_to(market, "setPaused", paused=True),
        "grade threshold of 96% would stop": call_to(market, "setConfig", gradeThresholdBps=9_600),
        "10 minutes would stop": call_to(market, "setConfig", minDuration=60, maxDuration=600),
        "would stop house tasks": call_to(market, "setParameters", maxHouseBounty=USDG // 2),
        "bounty of 3.00 USDG with a largest": call_to(market, "setConfig", minBounty=3 * USDG),
        "bounty of 1,000,000.00 USDG breaches": call_to(market, "setConfig", minBounty=10**6 * USDG),
    }
    account = market.read(market.registry.call("get", model["id"]))["account"]
    lawful = (
        call_to(market, "setFee", feeBps=100, **keeps),
        call_to(market, "setModel", **model | {"account": account, "price": 1}),
        call_to(market, "setPaused", paused=False),
    )
    for call in (*lawful, *calls.values()):
        market.queue(call)
    sync()
    found = breaches()
    assert found[: len(lawful)] == [""] * len(lawful)
    for words, breach in zip(calls, found[len(lawful) :], strict=True):
        assert words in breach if market.contracts.features.amendments else not breach


def test_two_changes_that_are_harmless_apart_cannot_stop_house_tasks_together(market, brain):
    market.propose(call_to(market, "setConfig", minBounty=2 * USDG))
    market.propose(call_to(market, "setParameters", maxHouseBounty=USDG))
    for _ in range(2):
        brain(impatient=True)
    assert Change.objects.get().call.name == "setConfig"
    assert "would stop house tasks" in Ask.objects.latest("id").stopped


def test_a_change_that_keeps_its_payee_stays_lawful_when_another_has_moved_it(market, sync):
    market.force(call_to(market, "setFee", feeRouter=OTHER))
    market.queue(call_to(market, "setFee", feeBps=100, feeRouter=OTHER))
    market.force(call_to(market, "setFee", feeRouter=market.executor.address))
    market.queue(call_to(market, "setFee", feeBps=200, feeRouter=OTHER))
    sync()
    assert [bool(each) for each in breaches()] == [False, True]


@on_both_releases
def test_the_whole_treasury_can_move_to_its_successor_and_not_back(market, brain, jev):
    old = market.executor
    market.add_set()
    brain()
    call = old.call("transfer", market.executor.address, 1_000 * USDG)
    move(1, call.to, call.data, ProposalText("Move the treasury", "The set has a successor."))
    brain()
    assert "exempt" in jev.states[0]["live"]["circumstances"]["successor"]
    market.queue(transfer(market, 1, old.address))
    market.skip(DAY)
    brain()
    assert (market.balance(old.address), market.balance(market.executor.address)) == (0, 2_000 * USDG)
    assert [bool(each) for each in breaches()] == [False, True]
