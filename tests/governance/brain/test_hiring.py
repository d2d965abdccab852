import pytest

from decisions.questions import wording
from governance.brain import hiring, offers, worker
from governance.brain.asking import get_answer
from governance.brain.load import Load
from governance.chain.identifiers import worker_id
from governance.models import Ask, Decision, Job, Task, Transaction
from governance.models.tasks import RefundReason, Status
from governance.scheduling.jobs import Wait
from tests.support.deciding import age_transactions, give_record, options_of, question_of, record_of, workers
from tests.support.market import BRAIN, BRIEF, DAY, HOUR, USDG

PROVEN = (3, 0)
HOUSE = ["claude", "gpt", "gemini", "grok", "deepseek"]


@pytest.fixture(autouse=True)
def no_house_tasks(market):
    """The brain's own house tasks would be asked about too."""
    market.force(market.executor.call("setParameters", 6_000, 2 * HOUR, 0, 2 * USDG, 10 * USDG))


def post_house_task(market):
    market.force(market.executor.call("setParameters", 6_000, 2 * HOUR, 1, 2 * USDG, 10 * USDG))
    return market.post_house_task()


def note():
    return Job.objects.note_on(Task.objects.order_by("id").last().about)


def excluded():
    return {
        name.lower(): why
        for name, why in record_of(Decision.objects.order_by("id").last())["excluded"].items()
    }


@pytest.mark.slow
def test_a_paid_task_offers_only_proven_workers_best_record_first(market, sync, brain, jev):
    _, _, good, best, better = workers(market, sync, (2, 0), (3, 3), (5, 4), (3, 0), (3, 1))
    market.post()
    brain()
    assert options_of(jev.requests[0]) == [best, better, good]
    assert wording.NEW_WORKERS not in question_of(jev.requests[0])["instructions"]
    assert Task.objects.get().model == worker_id(best)


def test_a_house_task_offers_the_workers_that_need_it_fewest_accepted_first(market, sync, brain, jev):
    _, refunded, new, short = workers(market, sync, PROVEN, (0, 1), (0, 0), (0, 0))
    market.send(market.staking.call("requestUnstake", 1), short)
    market.stake(market.worker)
    post_house_task(market)
    brain()
    assert options_of(jev.requests[0]) == [new, refunded]
    assert wording.NEW_WORKERS in question_of(jev.requests[0])["instructions"]


def test_house_models_come_first_and_at_most_eight_workers_follow(market, sync, brain, jev, monkeypatch):
    monkeypatch.setattr(offers, "why_unavailable", lambda name: "")
    proven = workers(market, sync, *[PROVEN] * 9)
    jev.answer(lambda state, question: list(question["criteria"])[-1])
    market.post()
    brain()
    assert options_of(jev.requests[0]) == HOUSE + proven[:8]


@pytest.mark.slow
def test_the_record_says_why_each_was_left_out(market, sync, brain):
    dear, poster, *_ = workers(market, sync, *[PROVEN] * 4)
    market.send(market.staking.call("setPrice", 10 * USDG + 1), dear)
    market.post(poster=poster)
    brain()
    reasons = excluded()
    assert (reasons.pop(dear), reasons.pop(poster)) == (
        "Its price is above the bounty.",
        "It posted this task.",
    )
    assert sorted(reasons) == sorted(HOUSE)


@pytest.mark.slow
def test_a_worker_that_twice_did_not_deliver_rests_for_seven_days(market, sync, brain):
    absent, *_ = workers(market, sync, (9, 0), PROVEN, PROVEN)
    for number in (market.post(), market.post()):
        market.hire(number, absent)
    market.finalize(2)
    market.finalize(1)
    market.post()
    brain()
    assert "did not deliver twice running" in excluded()[absent]
    market.skip(7 * DAY + 1)
    market.post()
    brain()
    assert Task.objects.order_by("id").last().model == worker_id(absent)


def test_with_one_option_nobody_is_asked_until_there_is_a_second(market, sync, brain, jev):
    workers(market, sync, PROVEN)
    market.post()
    brain()
    assert (jev.requests, "needs two options" in note()) == ([], True)
    workers(market, sync, PROVEN)
    brain(impatient=True)
    assert Task.objects.get().status == Status.HIRED


def test_applications_are_shown_as_they_were_judged(market, sync, brain, jev):
    workers(market, sync, PROVEN)
    market.stake()
    market.apply_to_work(text={"name": "n" * 70, "about": "Writes Python."})
    brain()
    market.skip(3 * HOUR)
    brain()
    give_record(market.worker, *PROVEN)
    market.post()
    brain()
    assert list(jev.states[-1]["applications"].values()) == [{"name": "n" * 60, "about": "Writes Python."}]


def test_the_wait_after_a_hold_doubles_from_ten_minutes_to_six_hours():
    minutes = [hiring.wait_after(holds) // 60 for holds in (1, 2, 3, 6, 7, 500)]
    assert minutes == [10, 20, 40, 320, 360, 360]


@pytest.mark.slow
def test_a_held_hire_is_asked_again_only_after_its_wait(market, sync, brain, jev):
    workers(market, sync, PROVEN, PROVEN)
    jev.answer([0.57, 0.43])
    market.post()
    asked = []
    for seconds in (0, 570, 40, 1_150, 60):
        market.skip(seconds, mine=False)
        brain(impatient=True)
        asked.append(len(jev.requests))
    assert asked == [1, 1, 2, 2, 3]
    assert (Task.objects.get().holds, Task.objects.get().status) == (3, Status.OPEN)


def test_nobody_is_hired_in_the_last_ten_minutes_and_the_task_refunds(market, sync, brain, jev):
    workers(market, sync, PROVEN, PROVEN)
    market.post(duration=HOUR)
    market.skip(HOUR - 590, mine=False)
    brain()
    assert jev.requests == []
    market.skip(600, mine=False)
    brain()
    assert Task.objects.get().refund_reason == RefundReason.NOT_HIRED


@pytest.mark.parametrize(
    ("text", "bar", "reason"),
    [
        ("Code.\n```python checks\nassert (\n```", 0, "do not compile"),
        ("1 " * 24_000, 0, "no room"),
        ("Fine.", 9_501, "above 95%"),
    ],
    ids=["checks", "length", "bar"],
)
def test_nobody_is_hired_for_a_task_that_cannot_be_won(market, sync, brain, jev, text, bar, reason):
    workers(market, sync, PROVEN, PROVEN)
    number = market.post(BRIEF | {"brief": text})
    if bar:
        market.send(market.board.call("raiseGradeBar", number, bar), market.poster)
    brain()
    assert (jev.requests, reason in note()) == ([], True)


@pytest.mark.parametrize(("bar", "status"), [(9_500, Status.HIRED), (9_501, Status.OPEN)])
@pytest.mark.parametrize("ordered", ["record", "hire"])
def test_a_bar_raised_after_jev_has_chosen_still_counts(market, sync, brain, jev, ordered, bar, status):
    workers(market, sync, PROVEN, PROVEN)
    number = market.post()
    sync()
    while not Transaction.objects.filter(function=ordered).exists():
        assert worker.run_next_job()
    market.send(market.board.call("raiseGradeBar", number, bar), market.poster)
    brain()
    assert (Task.objects.get().status, len(jev.requests)) == (status, 1)
    assert len(Load.now().held) == (status == Status.HIRED)


@pytest.mark.parametrize(
    ("post", "reason"),
    [
        ({"brief": "not json"}, "is not JSON"),
        ({"brief_hash": "0x" + "11" * 32}, "does not match its hash"),
        ({"uri": "ipfs://brief"}, "Only public https"),
    ],
)
def test_an_unreadable_brief_is_never_guessed_at(market, sync, brain, jev, post, reason):
    workers(market, sync, PROVEN, PROVEN)
    market.post(**post)
    brain()
    assert (jev.requests, reason in Ask.objects.get().stopped) == ([], True)


@pytest.mark.slow
def test_three_hires_that_choose_one_worker_at_once_give_it_two_tasks(market, sync, brain, jev):
    favourite, *_ = workers(market, sync, (9, 0), PROVEN, PROVEN)
    for poster in (market.poster, market.proposer, market.admin):
        market.post(poster=poster)
    sync()
    # Each is answered before any has taken a place, as when three workers ask at the same moment.
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(hiring, "get_answer", lambda *asked: get_answer(*asked) or Wait(until=2**40))
        worker.run_due_jobs()
    assert [options_of(request)[0] for request in jev.requests] == [favourite] * 3
    brain(impatient=True)
    assert Task.objects.filter(status=Status.HIRED).count() == 3
    assert Task.objects.filter(model=worker_id(favourite)).count() == 2
    assert favourite not in options_of(jev.requests[3])


def test_a_busy_worker_is_offered_again_once_a_task_is_graded(market, sync, brain, jev):
    busy, _ = workers(market, sync, (9, 0), PROVEN)
    for number in (market.post(), market.post()):
        market.hire(number, busy)
    market.post(poster=market.proposer)
    brain()
    assert jev.requests == []
    market.submit(1)
    brain()
    brain(impatient=True)
    assert Task.objects.order_by("id").last().model == worker_id(busy)


@pytest.mark.slow
def test_one_poster_uses_idle_workers_and_gives_way_to_another_that_is_waiting(market, sync, brain):
    def hired():
        return list(Task.objects.filter(status=Status.HIRED).order_by("id").values_list("poster", flat=True))

    workers(market, sync, *[PROVEN] * 3)
    market.post(poster=market.admin, brief="A stranger's junk, which waits for nobody.")
    brain()
    for _ in range(7):
        market.post()
    brain()
    brain(impatient=True)
    assert hired() == [market.poster] * 4

    market.post(poster=market.proposer)
    brain()
    market.submit(Task.objects.filter(status=Status.HIRED).earliest("id").number)
    brain()
    brain(impatient=True)
    assert hired() == [market.poster] * 3 + [market.proposer]


def test_a_choice_that_unstakes_before_it_is_hired_brings_a_new_round(market, sync, brain, jev):
    leaving, next_best, _ = workers(market, sync, (9, 0), (4, 0), PROVEN)
    market.post()
    sync()
    while not jev.requests:
        worker.run_next_job()
    market.send(market.staking.call("requestUnstake", 500 * BRAIN), leaving)
    brain()
    age_transactions()
    brain(impatient=True)
    assert (len(jev.requests), Task.objects.get().model) == (2, worker_id(next_best))


def test_after_a_reorg_the_old_answer_is_never_applied_to_another_brief(market, sync, brain, jev):
    first, second = workers(market, sync, (9, 0), PROVEN)
    before = market.head()
    market.post()
    brain()
    market.reorg(market.head() - before)
    market.post(BRIEF | {"title": "Another"})
    jev.answer([0.1, 0.9])
    age_transactions()
    brain()
    task = Task.objects.get()
    assert (task.model, task.decisions.count()) == (worker_id(second), 1)
    assert jev.states[-1]["task"]["brief"].startswith("Another")
    assert Ask.objects.filter(answer=worker_id(first)).exists()


def test_nothing_is_asked_while_the_board_is_paused(market, sync, brain, jev):
    workers(market, sync, PROVEN, PROVEN)
    market.post()
    market.pause()
    brain()
    assert (jev.requests, "paused" in note()) == ([], True)
    market.pause(False)
    brain()
    assert Task.objects.get().status == Status.HIRED
