"""Hiring after a decline, a cancel, a raised bar, a reopening, a pause or a reorg."""

import pytest

from governance.brain import hiring, worker
from governance.brain.load import Load
from governance.chain.identifiers import worker_id
from governance.models import Decision, Job, Task, TrackRecord
from governance.models.tasks import RefundReason, Status
from tests.support.deciding import age_transactions, options_of, record_of, workers
from tests.support.market import DAY, HOUR
from tests.support.uploads import proven

PROVEN = (3, 0)


@pytest.fixture(autouse=True)
def _no_house_tasks(settings):
    settings.HOUSE_TASKS = False


def note():
    return Job.objects.note_on(Task.objects.get().about)


def run_until_recorded(market, sync, decisions):
    """Stop as soon as the hire's record is on chain, before it is applied."""
    sync()
    while market.read(market.log.call("count")) < decisions:
        if not worker.run_next_job():
            age_transactions()
            Job.objects.wake()


@pytest.mark.slow
def test_a_decliner_is_not_offered_again_and_gets_no_mark(market, brain, jev, verified):
    market.configure(brain="", trusted_origins=())
    first, second, third = (proven(market, market.new_account()) for _ in range(3))
    number = market.post()
    brain()
    market.decline(number)
    brain()
    assert [options_of(each) for each in jev.requests] == [[first, second, third], [second, third]]
    hires = list(Task.find(1, number).decisions.order_by("id"))
    assert "It declined this task." in record_of(hires[1])["excluded"].values()
    assert [verified()[each.number] for each in hires] == [("match",)] * 2

    # One option is left, so the task waits, and then refunds.
    market.decline(number)
    brain()
    assert Load.now().held == []
    market.skip(DAY + HOUR)
    brain()
    assert (len(jev.requests), Task.find(1, number).refund_reason) == (2, RefundReason.NOT_HIRED)
    assert not TrackRecord.objects.exclude(refunded=0, ungraded=0).exists()


def test_a_cancel_after_the_record_frees_the_place(market, sync, brain):
    workers(market, sync, PROVEN, PROVEN)
    number = market.post()
    run_until_recorded(market, sync, 1)
    market.cancel(number)
    brain()
    assert (Task.objects.get().model, Load.now().held) == ("", [])
    assert not Job.objects.filter(about=Task.objects.get().about).exists()


@pytest.mark.parametrize(("raises", "status"), [(2, Status.HIRED), (3, Status.OPEN)])
def test_raising_the_bar_buys_no_new_choice_and_few_new_records(market, sync, brain, jev, raises, status):
    workers(market, sync, PROVEN, PROVEN)
    number = market.post()
    for count in range(1, raises + 1):
        run_until_recorded(market, sync, count)
        market.send(market.board.call("raiseGradeBar", number, 8_000 + count), market.poster)
    brain()
    age_transactions()
    brain(impatient=True)
    assert (Task.objects.get().status, len(jev.requests), Decision.objects.count()) == (status, 1, 3)
    assert len(Load.now().held) == (status == Status.HIRED)


def test_a_hire_recorded_again_after_a_raised_bar_verifies(market, sync, brain, verified):
    market.configure(brain="", trusted_origins=())
    for _ in range(2):
        proven(market, market.new_account())
    number, before = market.post(), market.read(market.log.call("count"))
    run_until_recorded(market, sync, before + 1)
    market.send(market.board.call("raiseGradeBar", number, 8_000), market.poster)
    brain()
    assert [verified()[before + each] for each in (1, 2)] == [("match",)] * 2


@pytest.mark.parametrize("applied", [True, False])
def test_a_task_whose_hire_was_voided_is_hired_for_again(market, sync, brain, jev, applied):
    workers(market, sync, PROVEN, PROVEN)
    market.post()
    run_until_recorded(market, sync, 1)
    if applied:
        brain()
    market.void(1)
    brain()
    age_transactions()
    brain(impatient=True)
    task = Task.objects.get()
    assert (task.status, task.applied_decisions, len(jev.requests)) == (
        Status.HIRED,
        {"hire": 2},
        1 + applied,
    )


def test_one_task_is_asked_about_only_so_often(market, sync, brain, jev, monkeypatch):
    monkeypatch.setattr(hiring, "MOST_ROUNDS", 2)
    workers(market, sync, PROVEN, PROVEN)
    jev.answer([0.5, 0.5])
    market.post()
    for _ in range(3):
        brain()
        market.skip(HOUR)
    assert (len(jev.requests), "is not asked again" in note()) == (2, True)


def test_a_task_is_hired_for_in_the_time_that_a_pause_gave_back(market, sync, brain):
    workers(market, sync, PROVEN, PROVEN)
    market.post(duration=HOUR)
    market.pause()
    market.skip(2 * HOUR)
    market.pause(False)
    brain()
    assert Task.objects.get().status == Status.HIRED


def test_a_place_stays_taken_while_a_reorg_has_its_task(market, sync, brain):
    chosen, _ = workers(market, sync, (9, 0), PROVEN)
    before = market.head()
    market.post(), market.post()
    brain()
    market.reorg(market.head() - before)
    sync()
    assert (Task.objects.count(), Load.now().is_busy(worker_id(chosen))) == (0, True)
