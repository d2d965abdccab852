"""Ways in which an honest party could lose money, played out on a real chain with the mirror and brain."""

import pytest

from governance.audit.auditor import Auditor
from governance.chain.identifiers import BURN_ADDRESS, worker_id
from governance.chain.network import current_network
from governance.deployment.terms import Terms
from governance.mirror.follower import Follower
from governance.models import Change, Claim, Decision, Job, Task, TrackRecord, Transaction
from governance.models.settings import Settings
from governance.models.tasks import RefundReason, Status
from tests.support.deciding import workers
from tests.support.market import BRAIN, DAY, HOUR, USDG, on_both_releases
from tests.support.mirrored import derived_rows, rows_from_scratch
from tests.support.odd_token import creation, misbehave

REJECT = [0.9, 0.05, 0.05]
PURSE, PAYOUT, BOND = 10_000 * USDG, 9_700_000, 2_500_000


@pytest.fixture(autouse=True)
def _no_house_tasks(settings):
    settings.HOUSE_TASKS = False


@pytest.fixture
def later(market, brain):
    """Call it to move the clock on and run the brain. The mirror must then agree with the contracts."""

    def later(seconds=0):
        market.skip(seconds)
        brain()
        audit = Auditor(Follower(current_network(), market.node)).run()
        assert (audit.problem, audit.differences, audit.repair) == ("", [], "")

    return later


def statuses():
    return [Status(each) for each in Task.objects.order_by("id").values_list("status", flat=True)]


def test_a_forged_grade_is_not_paid_in_a_pause_and_is_ruled_on_afterwards(market, brain, jev, later):
    task = market.delivered(model=market.enrol())
    market.grade(task)
    market.pause()
    later(2 * DAY)
    market.dispute(task)
    later(2 * DAY)
    assert (statuses(), jev.requests) == ([Status.DISPUTED], [])
    jev.answer("refund")
    market.pause(False)
    brain()
    later(DAY + 2)
    assert market.balance(market.poster) == PURSE


def test_a_task_is_reopened_and_graded_again_each_time_that_its_grade_is_voided(market, brain, jev, later):
    market.delivered(model=market.enrol())
    brain()
    for reopenings in (1, 2):
        market.void(Decision.objects.order_by("id").last().number)
        later()
        assert (statuses(), Task.objects.get().reopenings) == ([Status.GRADED], reopenings)
    later(6 * HOUR + 2)
    assert (market.balance(market.worker), len(jev.requests)) == (PURSE + PAYOUT, 1)
    assert derived_rows() == rows_from_scratch(market.node)


@on_both_releases
def test_a_pause_past_the_grade_window_never_counts_against_the_worker(market, brain, later):
    market.delivered(model=market.enrol())
    market.pause()
    later(7 * HOUR)
    market.pause(False)
    brain()
    later(6 * HOUR + 2)
    is_kept = market.contracts.features.pause_stops_clocks
    assert statuses() == [Status.PAID if is_kept else Status.REFUNDED]
    assert TrackRecord.objects.get(model=worker_id(market.worker)).failed == 0


def test_the_keeper_announces_each_lapse_of_the_watchers_pause(market, later):
    for lapses in (1, 2):
        market.pause(by=market.watcher)
        later(3 * DAY - 60)
        assert Settings.of(1)["paused"]
        later(3 * DAY + 62)
        assert not Settings.of(1)["paused"]
        assert Transaction.objects.filter(function="endLapsedPause").count() == lapses
    assert not Job.objects.filter(about="lapse:1").exists()


def test_work_is_graded_when_the_watchers_pause_lapses(market, later):
    market.delivered()
    market.pause(by=market.watcher)
    later(DAY)
    assert statuses() == [Status.SUBMITTED]
    later(2 * DAY + 2)
    assert statuses() == [Status.GRADED]


def test_the_keeper_settles_tasks_as_they_stand_after_30_paused_days(market, brain, later):
    market.delivered(model=market.enrol())
    brain()
    market.delivered(model=market.worker)
    market.pause(by=market.watcher)
    market.skip(DAY)
    market.pause()
    later(29 * DAY - 60)
    assert statuses() == [Status.GRADED, Status.SUBMITTED]
    later(62)
    assert statuses() == [Status.PAID, Status.REFUNDED]
    assert Task.find(1, 2).refund_reason == RefundReason.NOT_GRADED
    assert market.read(market.staking.call("held", market.worker)) == 0


def test_a_poster_who_disputes_good_work_pays_its_worker_the_bond(market, brain, jev, later):
    task = market.delivered(model=market.enrol())
    brain()
    jev.answer("pay")
    market.dispute(task)
    brain()
    later(DAY + 2)
    assert (market.balance(market.worker), Task.objects.get().dispute_bond_lost) == (
        PURSE + PAYOUT + BOND,
        True,
    )


@on_both_releases
def test_an_unsure_ruling_slashes_only_on_the_first_release(market, brain, jev, later):
    jev.answer(REJECT)
    jev.answer({"pay": 0.69, "refund": 0.31})
    task = market.delivered(model=market.enrol())
    brain()
    market.dispute(task)
    brain()
    later(DAY + 2)
    burned = 0 if market.contracts.features.confident_slashing else 100 * BRAIN
    assert (statuses(), market.balance(BURN_ADDRESS, market.brain_token)) == ([Status.REFUNDED], burned)


@pytest.fixture
def freezable(market):
    """Makes the network's only set one whose USDG can freeze an address. Ask for it before `brain`."""
    odd = market.send(creation(), market.deployer).contract_address.lower()
    market.configure(usdg=odd)
    market.add_set()
    market.configure(sets=market.network.sets[:1])
    market.send(market.usdg.call("transfer", market.poster, 20 * USDG), market.deployer)


@pytest.mark.slow
def test_a_frozen_poster_or_fee_recipient_holds_up_nobody_else(freezable, market, brain, jev, later):
    treasury = market.executor.address
    for grade, frozen in ((REJECT, market.poster), (REJECT[::-1], treasury)):
        misbehave(market)
        jev.answer(grade)
        market.delivered(model=market.enrol())
        brain()
        misbehave(market, frozen=frozen)
        later(6 * HOUR + 2)
    assert (statuses(), market.balance(market.worker)) == ([Status.REFUNDED, Status.PAID], PAYOUT)
    assert market.read(market.staking.call("held", market.worker)) == 0
    market.send(market.board.call("claim", market.poster), market.worker)
    later()
    assert dict(Claim.objects.values_list("account", "amount")) == {market.poster: 0, treasury: 300_000}
    assert market.balance(market.poster) == 10 * USDG


def test_a_frozen_appellant_keeps_its_bounty_and_bonds_to_claim_and_frees_the_stake(freezable, market, later):
    task = market.delivered(model=market.enrol())
    market.grade(task)
    market.dispute(task)
    market.rule(task)
    market.appeal(task)
    market.rule(task, yes=False)
    misbehave(market, frozen=market.poster)
    later(HOUR + 2)
    assert (statuses(), Claim.objects.get().amount) == ([Status.REFUNDED], 10 * USDG + 2 * BOND)
    assert market.read(market.staking.call("held", market.worker)) == 0


@pytest.fixture
def default_terms(market):
    """Makes the network's only set one with the terms that `deploy` gives. Ask for it before `brain`."""
    market.add_set(terms=Terms())
    market.configure(sets=market.network.sets[:1])


def test_by_default_a_grade_and_a_ruling_outlast_a_weekends_outage(default_terms, market, jev, later):
    weekend = 2 * DAY + 16 * HOUR
    task = market.delivered(model=market.enrol())
    jev.answer(REJECT)
    later(weekend)
    market.dispute(task, market.worker)
    jev.answer("pay")
    later(weekend)
    later(DAY + 2)
    assert market.balance(market.worker) == PURSE + PAYOUT


def test_one_application_is_vetoed_and_the_next_is_allowed(market, brain, later):
    applicants = [market.new_account() for _ in range(2)]
    for applicant in applicants:
        market.stake(applicant)
        market.apply_to_work(applicant)
        brain()
        if applicant == applicants[0]:
            market.veto_alone(Change.objects.get().number)
    later(DAY)
    assert [market.read(market.board.call("workerAllowed", each)) for each in applicants] == [False, True]


def test_nobody_is_hired_when_the_posting_itself_sets_a_bar_that_cannot_be_won(market, sync, jev, later):
    workers(market, sync, (3, 0), (3, 0))
    market.post(bar=10_000)
    market.post(bar=8_000)
    later()
    assert statuses() == [Status.OPEN, Status.HIRED]
    assert (Task.find(1, 2).grade_threshold_bps, len(jev.requests)) == (8_000, 1)
