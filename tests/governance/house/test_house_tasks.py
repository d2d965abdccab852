import pytest

from decisions.advice.datasets.house import supply_house_tasks
from decisions.advice.datasets.versions import import_rows
from decisions.advice.tables.rows import Row
from decisions.documents import data_uri
from decisions.documents.brief import Brief
from decisions.questions.standing import Results
from governance.brain import house_tasks
from governance.chain.identifiers import worker_address, worker_id
from governance.deployment.terms import Terms, house_bounty
from governance.house.generators import generate
from governance.house.newcomers import BREAK, Newcomer
from governance.models import Alert, AnswerKey, Job, Task
from governance.models.tasks import Status
from portal.practice.solver import solve
from tests.support.deciding import workers
from tests.support.market import DAY, HOUR, USDG
from tests.support.visitors import words


@pytest.fixture
def house(market, brain, sync, practice_judge, jev, settings, monkeypatch):
    """Call it to run the brain with its house tasks. The practice judge's server stands in for Jev."""
    settings.JEV_URL = practice_judge.url
    monkeypatch.setattr("governance.brain.sources.generate", lambda: generate("ledger"))

    def run():
        brain(impatient=True)
        while house_tasks.wake_if_wanted(market.network):
            brain()
        brain(impatient=True)

    return run


def founders(market):
    return [market.enrol(market.new_account()) for _ in range(2)]


def deliver_all(market, house, *, right=True):
    house()
    while hired := list(Task.objects.filter(status=Status.HIRED)):
        for task in hired:
            brief = Brief.parse(data_uri.decode(task.brief_uri, 100_000))
            market.submit(task.number, solve(brief.text) if right else "{}")
        house()


def start_of_a_day(market):
    market.skip_to((market.now() // DAY + 1) * DAY + 60)


@pytest.mark.slow
def test_two_founding_workers_and_a_judge_reach_a_first_paid_task_on_the_first_day(market, house):
    pair = founders(market)
    start_of_a_day(market)
    deliver_all(market, house)
    market.skip(7 * HOUR)
    house()

    paid = market.post()
    house()
    assert [Task.objects.filter(model=worker_id(each), house=True).count() for each in pair] == [3, 3]
    # The two are alike in record and price, so the stand-in is unsure. It was asked, with both on offer.
    assert Task.find(1, paid).holds == 1
    market.send(market.staking.call("setPrice", USDG // 10), pair[1])
    market.skip(601)
    house()
    assert worker_address(Task.find(1, paid).model) == pair[1]


def test_each_newcomer_holds_one_house_task_at_a_time_with_its_key_stored(market, house):
    pair = founders(market)
    house()
    house()
    tasks = Task.objects.order_by("id")
    assert [(task.house, task.bounty, worker_address(task.model)) for task in tasks] == [
        (True, 2 * USDG, worker) for worker in pair
    ]
    assert set(AnswerKey.objects.values_list("brief_hash", flat=True)) == {task.brief_hash for task in tasks}


def test_nothing_is_posted_while_there_is_only_one_option(market, house):
    market.enrol()
    house()
    assert not Task.objects.exists()
    assert not AnswerKey.objects.exists()
    assert "A hire needs two options" in Job.objects.note_on(house_tasks.ABOUT)


@pytest.mark.slow
def test_the_days_cap_is_kept_to(market, house):
    market.force(market.executor.call("setParameters", *Terms(house_tasks_per_day=5).parameters))
    start_of_a_day(market)
    founders(market)
    deliver_all(market, house)
    assert Task.objects.count() == AnswerKey.objects.count() == 5
    assert "used up" in Job.objects.note_on(house_tasks.ABOUT)


def test_an_empty_treasury_is_reported_and_wastes_no_key(market, house):
    market.force(market.usdg.call("transfer", market.deployer, market.balance(market.executor.address)))
    founders(market)
    house()
    assert Alert.objects.filter(title="The treasury cannot pay for a house task").count() == 1
    assert not AnswerKey.objects.exists()


def test_a_paused_board_wastes_no_key(market, house):
    founders(market)
    market.pause()
    house()
    assert not AnswerKey.objects.exists()
    assert "cannot be posted" in Job.objects.note_on(house_tasks.ABOUT)


def test_the_operator_can_switch_house_tasks_off(market, house, settings):
    settings.HOUSE_TASKS = False
    founders(market)
    house()
    assert not Task.objects.exists()


def test_a_worker_that_keeps_failing_gets_one_task_a_week():
    failing = Newcomer(Results(1, 4, 1, 4), last_hired_at=100)
    assert "one a week" in failing.why_no_task(100 + BREAK - 1)
    assert not failing.why_no_task(100 + BREAK)


@pytest.mark.slow
def test_a_worker_that_fails_every_other_house_task_reaches_a_limit(market, house, sync, client):
    [farmer, *_] = workers(market, sync, (7, 8), (3, 0), (3, 0))
    deliver_all(market, house)
    market.skip(8 * DAY)
    house()
    assert [(task.status, task.option) for task in Task.objects.all()] == [(Status.PAID, farmer)]
    assert "paid for 8 house tasks without being proven" in words(client, f"/workers/{farmer}/")


@pytest.mark.slow
def test_house_tasks_that_keep_going_to_a_rival_stop_for_the_week(market, house, sync, settings, jev, client):
    settings.JEV_URL = jev.url
    ignored, rival = workers(market, sync, (0, 0), (3, 0))
    jev.answer(lambda state, question: list(question["criteria"])[-1])
    for _ in range(2):
        start_of_a_day(market)
        deliver_all(market, house)
    assert [task.option for task in Task.objects.all()] == [rival] * 5
    assert "that were meant for it went to others" in words(client, f"/workers/{ignored}/")


@pytest.mark.slow
def test_nothing_is_posted_that_would_go_to_a_worker_who_has_done_enough(market, house, sync):
    done, _ = workers(market, sync, (0, 0), (1, 0))
    for _ in range(3):
        market.grade(market.delivered(model=done))
    house()
    assert not Task.objects.filter(house=True).exists()
    assert "it would get this too" in Job.objects.note_on(house_tasks.ABOUT)


def test_a_bounty_is_an_even_share_within_the_bounds():
    assert [house_bounty(least=2, most=5, tasks_a_day=4, spend_a_day=each) for each in (4, 12, 40)] == [
        2,
        3,
        5,
    ]


@pytest.mark.slow
def test_the_operators_dataset_is_used_first_and_each_row_once(market, house):
    row = Row(2, {"brief": "What is the capital of Peru?", "answer_key": "Lima"})
    supply_house_tasks(import_rows([row], "capitals.csv").version)
    founders(market)
    house()
    first, second = Task.objects.order_by("id")
    assert (first.title, second.title) == ("What is the capital of Peru?", "Total a ledger by category")
    assert bytes(AnswerKey.objects.get(brief_hash=first.brief_hash).reference) == b"Lima"


def test_a_worker_that_failed_three_house_tasks_reads_why_none_comes_and_until_when(market, sync, client):
    failing, *_ = workers(market, sync, (0, 0), (3, 0), (3, 0))
    for _ in range(3):
        market.hire(task := market.post_house_task(), failing)
        market.submit(task, "Wrong.")
        market.grade(task, yes=False)
    sync()
    page = words(client, f"/workers/{failing}/")
    assert "failed 3 more house tasks than it has passed, so it gets one a week. The next can come" in page
    assert "House tasks: no" in page
