import random
from functools import partial

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from governance.chain.identifiers import model_id
from governance.chain.reverts import Revert
from governance.mirror import writing
from governance.models import (
    Change,
    Cursor,
    Decision,
    Event,
    Proposal,
    Settings,
    Task,
    Total,
    TrackRecord,
    Worker,
)
from governance.models.changes import veto_that_shuts
from governance.models.tasks import RefundReason, Status
from governance.models.workers import Standing
from tests.support.market import BRAIN, DAY, GRADE, HOUR, USDG
from tests.support.mirrored import derived_rows, rows_from_scratch


def record_of(model):
    record = TrackRecord.objects.get(model=model_id(model))
    return record.accepted, record.refunded, record.disputes_lost, record.ungraded


def test_a_task_is_mirrored_from_posting_to_payment(market, sync):
    number = market.delivered()
    market.grade(number)
    market.finalize(number)
    sync()

    task, on_chain = Task.objects.get(), market.task(number)
    assert (task.number, task.title, task.status) == (1, "Name a prime", Status.PAID)
    assert (task.deliverer, task.graded_at) == (on_chain["payee"], on_chain["gradedAt"])
    assert (task.grade_threshold_bps, task.fee, task.payout) == (7_000, 300_000, 9_700_000)
    assert [each.outcome for each in task.decisions.order_by("id")] == ["hired", "accepted"]
    assert TrackRecord.objects.get(model=task.model).earned == 9_700_000
    totals = dict(Total.objects.exclude(value=0).values_list("name", "value"))
    assert totals == {"status:6": 1, "paid": 9_700_000, "fees": 300_000}


def test_a_task_keeps_the_terms_that_it_was_posted_under(market, sync):
    market.post()
    market.force(market.board.call("setFee", 100, market.admin))
    market.post()
    sync()
    assert list(Task.objects.order_by("id").values_list("fee_bps", flat=True)) == [300, 100]


@pytest.mark.parametrize(
    ("accepted", "opener", "ruling", "lost"),
    [
        (False, "worker", (False, 9_000), 1),
        (False, "worker", (True, 6_000), 1),
        (True, "poster", (False, 9_000), 1),
        (False, "poster", (False, 9_000), 0),
        (False, "worker", None, 0),
    ],
)
def test_a_dispute_is_lost_when_a_ruling_refunds_it(market, sync, accepted, opener, ruling, lost):
    number = market.delivered(model=market.enrol())
    market.grade(number, accepted)
    market.dispute(number, getattr(market, opener))
    if ruling:
        market.rule(number, *ruling)
    market.finalize(number)
    sync()
    assert record_of(market.worker) == (0, 1, lost, 0)


def test_an_overturned_ruling_is_no_lost_dispute(market, sync):
    number = market.delivered(model=market.enrol())
    market.grade(number, False)
    market.dispute(number)
    market.rule(number, False)
    market.appeal(number)
    market.rule(number, True)
    market.finalize(number)
    sync()
    assert record_of(market.worker) == (1, 0, 0, 0)
    assert [each.stage for each in Decision.objects.order_by("id")] == ["hire", "grade", "ruling", "appeal"]


def test_a_slash_leaves_the_stake_as_the_contract_has_it(market, sync):
    number = market.delivered(model=market.enrol(amount=700 * BRAIN + 3))
    market.send(market.staking.call("requestUnstake", 100 * BRAIN + 4), market.worker)
    market.grade(number, False)
    market.dispute(number)
    market.rule(number, False)
    market.finalize(number)
    sync()
    worker, on_chain = Worker.objects.get(house=False), market.read(market.staking.call("get", market.worker))
    assert (worker.staked, worker.unstaking) == (on_chain["staked"], on_chain["unstaking"])
    assert worker.slashed > 0
    assert Task.objects.get().refund_reason == RefundReason.RULED_FOR_THE_POSTER


def test_track_records_span_every_set(market, sync):
    for _ in range(2):
        number = market.delivered()
        market.grade(number)
        market.finalize(number)
        sync()
        market.add_set()
    sync()
    assert record_of("claude") == (2, 0, 0, 0)
    assert [(task.set_number, task.number) for task in Task.objects.order_by("id")] == [(1, 1), (2, 1)]
    assert Task.objects.first().get_absolute_url().startswith("/sets/0x")


def test_only_a_workers_own_call_is_an_application(market, sync):
    market.apply_to_work()
    market.propose(market.board.call("setWorkerAllowed", market.poster, True))
    sync()
    listed = Proposal.objects.order_by("id").values_list("is_application", "title")
    assert list(listed) == [(True, "Worker"), (False, "A change")]


def test_a_grade_of_outside_work_has_no_task(market, sync):
    market.record(GRADE, "0x" + "ab" * 32, "0x" + "00" * 32)
    sync()
    assert (Decision.objects.get().task, Decision.objects.get().outcome) == (None, "not-applied")


def test_a_change_expires_with_no_event(market, sync):
    market.queue(market.board.call("setFee", 100, market.admin))
    states = []
    for seconds in (0, 3 * HOUR, 14 * DAY):
        market.skip(seconds, mine=False)
        sync()
        now = Cursor.load().now
        states.append(Change.objects.get().state(now))
        assert Change.objects.in_state(states[-1], now).exists()
    assert states == ["queued", "ready", "expired"]
    assert not Change.objects.pending(now).exists()


def test_a_veto_shuts_its_function_until_it_is_cleared(market, sync):
    other = market.board.call("setFee", 200, market.admin)
    market.veto(market.queue(market.board.call("setFee", 100, market.admin)), "Too low.")
    sync()
    vetoed = veto_that_shuts(1, other.to, other.data)
    assert (vetoed.veto_reason, vetoed.vetoed_by) == ("Too low.", market.guardian)
    market.send(market.executor.call("clearVeto", other.to, other.function.selector), market.admin)
    sync()
    assert veto_that_shuts(1, other.to, other.data) is None


def test_a_setting_that_no_event_announces_is_read_from_its_getter(market, sync):
    assert Settings.of()["safe"] == market.guardian
    writing.rebuild(market.network, Cursor.load())
    assert Settings.of()["safe"] == market.guardian


@pytest.mark.parametrize("junk", [b"a\x00b", b"\xff\xfe", b'{"title": "\\ud800"}'])
def test_awkward_bytes_in_an_event_stop_nothing(market, sync, junk):
    brief = b'{"title": "a\\u0000\\ud800", "brief": "b", "levels": ["x", "y"], "passIndex": 0}'
    market.post(uri=junk)
    market.propose(market.board.call("setPaused", True), uri=junk)
    market.veto(market.queue(market.board.call("setPaused", False)), junk)
    market.post(brief)
    sync()
    assert list(Task.objects.order_by("id").values_list("title", flat=True)) == [None, "a\ufffd\ufffd"]
    assert Event.objects.filter(name="Posted").first().args["briefURI"] == junk
    assert Change.objects.get().vetoed_at


def test_the_widest_numbers_stay_exact_and_in_order(market, sync):
    market.stake(price=2**128 - 1)
    market.stake(market.proposer, price=2**128 - 2)
    market.post()
    sync()
    Task.objects.update(deadline=2**64 - 1)
    prices = Worker.objects.filter(price__gt=USDG).order_by("price").values_list("price", flat=True)
    assert list(prices) == [2**128 - 2, 2**128 - 1]
    assert Task.objects.get(deadline__gt=2**64 - 2).deadline == 2**64 - 1


def random_step(market, rng):
    """Takes some task or change one step on, or changes a setting."""
    fee = market.board.call("setFee", rng.randrange(1, 500), market.admin)
    number = rng.randint(1, max(market.read(market.board.call("count")), 1))
    yes, confidence = rng.random() < 0.5, rng.choice([6_000, 9_000])
    on_task = {
        0: market.post,
        1: lambda: market.hire(number, rng.choice(["claude", "gpt", market.worker, None])),
        2: lambda: market.submit(number) if rng.random() < 0.8 else market.decline(number),
        3: lambda: market.grade(number, yes, confidence),
        4: lambda: market.dispute(number),
        5: lambda: market.rule(number, yes, confidence),
        8: lambda: market.appeal(number) if yes else market.finalize(number),
        9: lambda: market.rule(number, yes, confidence),
    }.get(market.task(number)["status"], market.post)
    others = [
        lambda: market.force(fee),
        lambda: market.force(
            market.registry.call("setModel", model_id("gpt"), market.admin, rng.randrange(9), True)
        ),
        lambda: market.stake(price=rng.randrange(USDG), amount=BRAIN),
        lambda: market.settle(market.propose(fee), market.decide_change(fee, yes)),
        lambda: market.queue(fee),
        lambda: (market.pause(), market.skip(HOUR), market.pause(False)),
        lambda: market.void(max(market.read(market.log.call("count")) - 1, 1)),
    ]
    if market.read(market.board.call("needsReopening", number)):
        on_task = partial(market.reopen, number)
    (on_task if rng.random() < 0.75 else rng.choice(others))()


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.slow
def test_after_any_reorgs_the_mirror_equals_a_fresh_one(market, sync, seed):
    rng = random.Random(seed)
    market.enrol()
    floor, reorgs = market.head(), 0
    for step in range(70):
        try:
            random_step(market, rng)
        except Revert:
            continue
        if rng.random() < 0.6:
            sync()
        if step % 8 == 7:
            market.reorg(min(rng.randint(1, 7), market.head() - floor))
            reorgs += 1
    sync()
    followed = derived_rows()
    assert reorgs >= 3
    assert Task.objects.filter(status__gte=Status.GRADED).exists()
    writing.rebuild(market.network, Cursor.load())
    assert derived_rows() == followed
    assert rows_from_scratch(market.node) == followed


def test_a_workers_standing_follows_its_record_and_the_minimum_stake_through_a_reorg(market, sync):
    def standing():
        sync()
        worker = Worker.objects.get(house=False)
        return worker.standing, worker.accepted

    market.stake()
    assert standing() == (Standing.NOT_ALLOWED, 0)
    market.allow(market.worker)
    assert standing() == (Standing.NEW, 0)
    for _ in range(3):
        task = market.delivered(model=market.worker)
        market.grade(task)
        market.finalize(task)
    assert standing() == (Standing.PROVEN, 3)
    market.send(market.staking.call("setConfig", 501 * BRAIN, DAY, 100), market.admin)
    assert standing() == (Standing.STAKE_TOO_LOW, 3)
    market.reorg(1)
    assert standing() == (Standing.PROVEN, 3)
    market.reorg(2)
    assert standing() == (Standing.NEW, 2)
    assert derived_rows() == rows_from_scratch(market.node)


def test_mirroring_more_workers_takes_no_more_queries(market, sync, django_assert_max_num_queries):
    market.stake()
    with CaptureQueriesContext(connection) as one:
        sync()
    for _ in range(6):
        market.stake(market.new_account())
    with django_assert_max_num_queries(len(one) + 1):
        sync()
