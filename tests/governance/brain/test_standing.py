"""What strangers, and our own failures, can and cannot do to a worker's standing, rank and offers."""

import json
import time

import pytest

from decisions.keccak import keccak_hex
from governance.archive.briefs import store_brief, stored_brief
from governance.audit import offers as audited_offers
from governance.brain import hiring, house_tasks, offers
from governance.brain.chances import chances_of
from governance.brain.offers import Screening, Vacancy, line_up
from governance.house.generators import generate
from governance.models import Cursor, Decision, RefundCount, Task, Worker
from governance.models.tasks import RefundReason, Status
from governance.models.workers import Standing
from portal.practice.solver import solve
from tests.support.deciding import options_of, record_of, workers
from tests.support.market import BRIEF, DAY, HOUR, USDG
from tests.support.mirrored import derived_rows, rows_from_scratch
from tests.support.uploads import proven

PROVEN = (3, 0)


@pytest.fixture
def house(market, brain, monkeypatch):
    """Call it to run the brain with its house tasks."""
    monkeypatch.setattr("governance.brain.sources.generate", lambda: generate("ledger"))

    def run():
        brain(impatient=True)
        while house_tasks.wake_if_wanted(market.network):
            brain()
        brain(impatient=True)

    return run


def row(address):
    return Worker.objects.select_related("record").get(account=address, house=False)


def offered(number=0):
    found = line_up(Screening(Vacancy(1, "", 10 * USDG, number=number), Cursor.load().now))
    return [each.option for each in found.offered]


def reject(market, worker, *posters):
    tasks = [market.delivered(model=worker, poster=poster, bounty=USDG) for poster in posters]
    for task in tasks:
        market.grade(task, yes=False)
    for task in tasks:
        market.finalize(task)


def miss(market, worker, times=2):
    tasks = [market.post(duration=HOUR) for _ in range(times)]
    for task in tasks:
        market.hire(task, worker)
    for task in tasks:
        market.finalize(task)


def house_hires():
    return [task.option for task in Task.objects.filter(house=True).order_by("id")]


def answer_to(task):
    return solve(stored_brief(task).text)


def test_work_that_was_never_graded_or_could_not_pass_is_no_mark(market, sync):
    [worker] = workers(market, sync, PROVEN)
    before = row(worker).score
    ungraded = [market.delivered(model=worker) for _ in range(3)]
    market.send(market.board.call("raiseGradeBar", hopeless := market.post(), 10_000), market.poster)
    market.hire(hopeless, worker)
    market.submit(hopeless)
    market.grade(hopeless)
    for task in (hopeless, *ungraded):
        market.finalize(task)
    sync()
    after = row(worker)
    assert (after.record.refunded, after.record.failed) == (4, 0)
    assert (after.standing, after.score, offered()) == (Standing.PROVEN, before, [worker])


@pytest.mark.slow
def test_strangers_refunds_bring_a_weekly_retest_after_newcomers_and_never_unprove(market, sync, house, jev):
    victim, other, new = workers(market, sync, PROVEN, PROVEN, (2, 0))
    reject(market, victim, market.poster, market.proposer, market.admin)
    sync()
    assert offered() == [other, victim]

    house()
    assert house_hires() == [new, victim]
    assert "3 accepted, 3 refunded" in json.dumps(jev.requests[-1])
    for task in Task.objects.filter(status=Status.HIRED):
        market.submit(task.number, answer_to(task))
    house()
    reject(market, victim, market.poster, market.poster)
    house()
    assert house_hires() == [new, victim]
    market.skip(7 * DAY)
    house()
    assert (house_hires(), row(victim).standing) == ([new, victim, victim], Standing.PROVEN)


@pytest.mark.slow
def test_a_worker_that_fails_its_retest_is_no_longer_proven(market, sync, house):
    careless, _ = workers(market, sync, (3, 1), PROVEN)
    reject(market, careless, market.poster, market.poster)
    standings = []
    for _ in range(2):
        house()
        market.submit(task := Task.objects.get(status=Status.HIRED).number, "{}")
        house()
        market.finalize(task)
        sync()
        standings.append(row(careless).standing)
    assert standings == [Standing.PROVEN, Standing.NEW]


def test_one_posters_refunds_count_once_in_a_rank_also_after_a_reorg(market, sync):
    hounded, poor = (market.enrol(market.new_account()) for _ in range(2))
    reject(market, hounded, market.poster, market.poster)
    reject(market, poor, market.poster, market.proposer)
    sync()
    assert [row(each).record.refunding_posters for each in (hounded, poor)] == [1, 2]
    assert row(hounded).score > row(poor).score
    market.reorg(1)
    sync()
    assert (row(poor).record.refunding_posters, RefundCount.objects.count()) == (1, 2)
    assert derived_rows() == rows_from_scratch(market.node)


def test_the_better_record_is_offered_and_some_places_rotate(market, sync):
    *middling, best = workers(market, sync, *[(41, 39)] * 10, (40, 0))
    line_ups = [offered(number) for number in range(1, 12)]
    assert {(*each[:5], len(set(each))) for each in line_ups} == {(best, *middling[:4], 8)}
    assert {worker for each in line_ups for worker in each[5:]} == set(middling[4:])
    paid = chances_of(row(middling[-1]), Cursor.load().now)[1]
    assert (paid.offered, "ranks 11 of 11. The best 5" in paid.reason) == (True, True)


def test_a_bench_never_leaves_fewer_than_two_options(market, sync):
    absent, present = workers(market, sync, (50, 0), PROVEN)
    miss(market, absent)
    sync()
    assert offered() == [absent, present]
    [third] = workers(market, sync, PROVEN)
    assert offered() == [present, third]


def test_a_bench_does_not_follow_our_own_outage(market, sync):
    worker, *_ = workers(market, sync, (50, 0), PROVEN, PROVEN)
    miss(market, worker)
    Cursor.objects.update(current_at=int(time.time()) - 2 * HOUR)
    sync()
    assert Task.objects.filter(refund_reason=RefundReason.NOT_DELIVERED).count() == 2
    assert worker in offered()


def test_passing_a_house_task_ends_a_bench_and_strangers_cannot_renew_it_that_week(market, sync, house):
    victim, *_ = workers(market, sync, (50, 0), PROVEN, PROVEN)
    miss(market, victim)
    house()
    assert (house_hires(), victim in offered()) == ([victim], False)
    market.submit((task := Task.objects.get(house=True)).number, answer_to(task))
    house()
    assert victim in offered()
    miss(market, victim)
    sync()
    assert victim in offered()


def test_submitting_nothing_readable_does_not_dodge_the_bench(market, sync, brain):
    dodger, *_ = workers(market, sync, (50, 0), PROVEN, PROVEN)
    for task in (tasks := [market.post(), market.post()]):
        market.hire(task, dodger)
        market.submit(task, uri="data:text/plain,something else")
    brain()
    for task in tasks:
        market.finalize(task)
    sync()
    assert dodger not in offered()


def test_the_portal_serves_the_very_bytes_of_a_fetched_brief(market, sync, client):
    raw = json.dumps(BRIEF, indent=3).encode()
    market.post(raw, uri="https://briefs.example/1")
    sync()
    path = f"/briefs/{keccak_hex(raw)}.json"
    assert client.get(path).status_code == 404
    store_brief(Task.objects.get(), raw)
    assert client.get(path).content == raw


@pytest.mark.slow
def test_each_record_verifies_under_the_rule_it_names(market, brain, jev, verified, settings, monkeypatch):
    settings.HOUSE_TASKS = False
    market.configure(brain="", trusted_origins=())
    for module in (offers, audited_offers):
        monkeypatch.setattr(module, "MOST_WORKERS", 2)
        monkeypatch.setattr(module, "ROTATING_PLACES", 1)
    doubted, second, third = (proven(market, market.new_account()) for _ in range(3))
    reject(market, doubted, *[market.poster] * 3)

    def hire(post, rule):
        monkeypatch.setattr(hiring, "RULE", rule)
        task = post()
        brain()
        decision, options = Decision.objects.latest("id"), options_of(jev.requests[-1])
        market.submit(task)
        brain()
        return options, record_of(decision).get("offerRule"), verified()[decision.number]

    assert hire(market.post, 2) == ([second, third], 2, ("match",))
    assert hire(market.post, None) == ([second, third], None, ("match",))
    # It is now the doubted worker's turn, and the protocol's own rule would not have offered it.
    assert hire(market.post, 2) == ([second, doubted], 2, ("match",))
    assert hire(market.post_house_task, 2) == ([doubted, third], 2, ("match",))
    market.post(brief="Not JSON, so that the turn moves on.")
    assert hire(market.post, None) == ([second, doubted], None, ("mismatch", "offers"))
