"""Each problem shows wherever it should, and bad luck with the clock or the database loses nothing."""

import shutil
import time
from collections import namedtuple

import pytest
from django.db import OperationalError, connection

from governance.audit.auditor import Auditor
from governance.brain.worker import STEP_BY_KIND, run_next_job
from governance.chain.network import current_network
from governance.chain.rpc import node_for
from governance.chain.units import HOUR
from governance.mirror.follower import Follower
from governance.models import (
    Alert,
    AlertDelivery,
    Attempt,
    BrainKey,
    Change,
    Cursor,
    Download,
    Job,
    Outage,
    Settings,
    Task,
)
from governance.models.tasks import Status
from governance.problems.finding import current_problems
from governance.problems.watching import ProblemAnnouncer, WorkerWatch, try_the_judge
from governance.scheduling.clock import ClockWatch
from portal.runtime.doctor import examine
from tests.support.reading import Shown
from tests.support.wrong_clock import clock_off_by

Usage = namedtuple("Usage", "total used free")


def names():
    return [each.name for each in current_problems()]


def alerts():
    return [(each.severity, each.title) for each in Alert.objects.under("problem:").order_by("id")]


def says_everywhere(client, sentence):
    page = Shown(client.get("/status/").content.decode()).text
    assert "Nothing needs attention" not in page
    assert page.index(sentence) < page.index("Decisions by verdict")
    assert sentence in client.get("/api/v1/status/").json()["problems"][0]


@pytest.fixture
def minutes_pass(monkeypatch):
    """Call it to move the monotonic clock on."""

    def minutes_pass(minutes):
        before = time.monotonic
        monkeypatch.setattr(time, "monotonic", lambda: before() + 60 * minutes)

    return minutes_pass


def test_an_outage_of_the_judge_is_shown_at_once_and_alerted_if_it_lasts_and_when_it_ends(
    client, market, brain, jev, minutes_pass
):
    jev.fail(503, times=100)
    market.delivered()
    brain()
    says_everywhere(client, "Decisions are waiting for the judge. The judge is busy or down (HTTP 503).")
    fields = {
        "from": market.poster,
        "title": "A prime",
        "brief": "Name one.",
        "levels": "Right\nWrong",
        "paidLevels": 1,
        "bounty": "1 USDG",
        "duration": "1 day",
    }
    plan = client.post("/api/v1/transactions/post/", fields, content_type="application/json").json()
    assert plan["warnings"][0].startswith("Decisions are waiting for the judge. If nobody is hired")
    announcer = ProblemAnnouncer()
    announcer.step()
    assert alerts() == []
    minutes_pass(2)
    announcer.step()
    announcer.step()
    assert alerts() == [("critical", "Decisions are waiting for the judge")]

    jev.recover()
    brain(impatient=True)
    # As after a restart.
    ProblemAnnouncer().step()
    ProblemAnnouncer().step()
    assert (names(), alerts()[1:]) == ([], [("info", "Over: Decisions are waiting for the judge")])


def test_the_judge_is_tried_when_no_question_is_left_to_show_that_it_is_back(market, brain, jev):
    jev.fail(500, times=2)
    task = market.delivered()
    brain()
    try_the_judge()
    assert len(jev.requests) == 1
    market.skip_to(market.step_ends_at(task) + 1)
    brain()
    try_the_judge()
    assert names() == ["judge"]
    try_the_judge()
    try_the_judge()
    assert (names(), len(jev.requests)) == ([], 3)


def test_a_pause_and_a_lost_seat_show_with_no_work_waiting(client, market, sync, jev):
    BrainKey.objects.create(address=market.brain)
    market.pause()
    sync()
    says_everywhere(client, "The board is paused")
    market.send(market.log.call("setBrain", market.poster), market.admin)
    sync()
    says_everywhere(client, "This portal's key is not the brain")
    assert names() == ["brain key", "pause"]


def test_a_watcher_without_gas_is_reported_before_it_has_to_veto(client, market, sync, jev):
    market.node.request("anvil_setBalance", Settings.of()["watcher"], "0x0")
    Auditor(Follower(current_network(), market.node)).step()
    says_everywhere(client, "The watcher has too little gas money to veto.")
    ProblemAnnouncer().step()
    assert alerts() == [("critical", "The watcher has too little gas money to veto")]


def test_the_disk_is_warned_of_before_it_is_full_and_then_fails_health_and_doctor(
    client, sync, jev, settings, tmp_path, monkeypatch
):
    settings.DATA_DIR, announcer = tmp_path, ProblemAnnouncer()
    for free, health in ((50 * 2**30, 200), (2**30, 200), (0, 503)):
        monkeypatch.setattr(shutil, "disk_usage", lambda path, free=free: Usage(100 * 2**30, 0, free))
        announcer.step()
        assert client.get("/health").status_code == health
    assert [severity for severity, _ in alerts()] == ["warning", "critical"]
    says_everywhere(client, "The portal's disk is full")
    settings.PORTAL_URL = jev.origin
    assert [each.level for each in examine() if each.name == "disk"] == ["problem"]


def test_jobs_that_no_worker_begins_are_a_problem_and_a_long_backlog_is_not(market, sync, jev, minutes_pass):
    for _ in range(3):
        market.post()
    sync()
    watch = WorkerWatch()
    for is_working, expected in ((True, []), (True, []), (False, ["workers"]), (True, [])):
        if is_working:
            run_next_job()
        minutes_pass(2)
        watch.step()
        assert names() == expected


def refusing(statement, times):
    """Makes the database refuse a statement, as a locked or full one does."""
    left = [times]

    def wrapper(execute, sql, params, many, context):
        if sql.startswith(statement) and left[0]:
            left[0] -= 1
            raise OperationalError("database is locked")
        return execute(sql, params, many, context)

    return connection.execute_wrapper(wrapper)


def test_an_answer_in_hand_waits_for_the_database(market, brain, jev):
    market.delivered()
    with refusing('INSERT INTO "governance_record"', times=2):
        brain()
    assert (len(jev.requests), Attempt.objects.count(), Task.objects.get().status) == (1, 1, Status.GRADED)


@pytest.mark.parametrize(
    ("path", "kind"), [("/records/0x" + "1" * 64 + ".json", "json"), ("/tasks/", "html")]
)
def test_a_database_that_fails_gives_503_in_the_callers_own_format(client, sync, path, kind):
    with refusing("SELECT", times=1):
        response = client.get(path)
    assert (response.status_code, response["Retry-After"], kind in response["Content-Type"]) == (
        503,
        "5",
        True,
    )


@pytest.fixture
def real_time(market, sync):
    """The market as a network whose clock nobody skips. Call it to poll as `follow` does."""
    market.configure(skips=False)
    network = current_network()
    follower, watch = Follower(network, node_for(network)), ClockWatch()

    def poll():
        follower.catch_up()
        watch.step()

    poll()
    return poll


def test_work_delivered_under_a_clock_hours_ahead_is_graded_and_the_clock_reported(
    client, market, real_time, jev
):
    with clock_off_by(100 * HOUR):
        market.delivered()
        for _ in range(50):
            real_time()
            run_next_job()
        assert Task.objects.get().status == Status.GRADED
        says_everywhere(client, "The portal's clock disagrees with the chain's.")
    market.mine()
    real_time()
    real_time()
    assert ("clock" in names(), Outage.objects.count()) == (False, 0)


def test_a_step_keeps_its_time_when_the_clock_jumps_under_it(market, brain, jev, monkeypatch):
    def under_a_wrong_clock(context, key, real=STEP_BY_KIND["change"]):
        with clock_off_by(10_000 * HOUR):
            return real(context, key)

    monkeypatch.setitem(STEP_BY_KIND, "change", under_a_wrong_clock)
    market.propose(market.board.call("setFee", 100, market.executor.address))
    brain()
    # Had the step taken the change for expired, its job would be gone and nobody would run it.
    change = Change.objects.get()
    market.skip_to(change.status(market.now()).keeper_runs_at)
    brain()
    assert Change.objects.get().executed_at


def test_no_wait_outlives_a_wrong_clock(client, sync):
    watch = ClockWatch()
    with clock_off_by(7 * HOUR):
        ahead = int(time.time())
        Cursor.objects.update(current_at=ahead)
        Job.objects.create(about="task:1", due_at=ahead + 5, leased_until=ahead + 15)
        Download.objects.create(row=1, due_at=ahead + 5)
        AlertDelivery.objects.create(channel="pager")
        watch.step()
    assert client.get("/health").status_code == 503
    watch.step()
    job, soon = Job.objects.get(about="task:1"), time.time() + 16
    waits = [job.due_at, job.leased_until, Download.objects.get().due_at, Cursor.load().current_at]
    assert max(*waits, AlertDelivery.objects.get().due_at.timestamp()) < soon
