"""The follower behind a node with no times on its logs, ten blocks a second and pruned state."""

from collections import Counter
from dataclasses import replace

import pytest

from governance.chain.network import current_network
from governance.chain.rpc import Node, NodeError
from governance.mirror import follower as following
from governance.mirror import progress, timestamps
from governance.mirror.fold import Gap
from governance.mirror.follower import Follower
from governance.models import Cursor, Event, Task
from governance.models.tasks import Status
from tests.support.market import BRIEF, DAY, HOUR
from tests.support.proxy import Fault, fails
from tests.support.public_node import UNPACED, Limits

pytestmark = pytest.mark.django_db


def follower_of(node):
    return Follower(current_network(), Node(node.url))


def level(node):
    """A follower that has the history, and has learned how wide a range the node takes."""
    follower = follower_of(node)
    follower.catch_up()
    follower.reader.pager.span = 100_000
    node.calls.clear()
    return follower


def slow_task(market):
    """A task whose every step is in a second of its own."""
    number = market.post()
    for step in (market.hire, market.submit, market.grade):
        market.skip(3)
        step(number)
    return number


def assert_times_are_their_blocks(node):
    stored = {(event.block, event.timestamp) for event in Event.objects.all()}
    assert stored == {(block, int(node.chain.header(block)["timestamp"], 16)) for block, _ in stored}


def headers_asked(node):
    return Counter(params[0] for params in node.params_of("eth_getBlockByNumber"))


def blocks_of(*names):
    return {hex(event.block) for event in Event.objects.filter(name__in=names)}


def test_times_come_from_the_getters_where_they_can_and_are_exact(market, public_node):
    first = slow_task(market)
    market.dispute(first)
    market.skip(3)
    market.rule(first)
    slow_task(market)
    market.skip(HOUR)
    node = public_node(UNPACED)
    follower_of(node).catch_up()
    assert_times_are_their_blocks(node)
    by_getter = blocks_of("Posted", "Recorded", "WorkSubmitted", "WorkGraded", "GradeDisputed")
    assert len(by_getter) >= 12
    # The follower checks its checkpoint by its header, whatever is in it.
    assert not by_getter & headers_asked(node).keys() - {hex(Event.objects.last().block)}


def test_a_set_without_those_getters_has_its_times_from_headers(market, public_node):
    slow_task(market)
    market.configure(sets=(replace(market.contracts, release="3.4.0"),))
    node = public_node(UNPACED)
    follower_of(node).catch_up()
    assert_times_are_their_blocks(node)
    assert blocks_of("WorkSubmitted") <= headers_asked(node).keys()


def test_a_node_that_refuses_the_getters_still_gives_its_times(market, public_node):
    slow_task(market)
    node = public_node(UNPACED)
    node.on("eth_call", fails())
    # The settings that no event announced are read last, and need the getters.
    with pytest.raises(NodeError):
        follower_of(node).catch_up()
    assert Task.objects.get().status == Status.GRADED
    assert_times_are_their_blocks(node)


def test_blocks_between_two_of_one_second_need_no_header(market, public_node):
    market.skip(60)
    market.node.request("anvil_setBlockTimestampInterval", 0)
    for paused in [True, False] * 10:
        market.pause(paused)
    market.node.request("anvil_removeBlockTimestampInterval")
    market.skip(HOUR)
    node = public_node(UNPACED)
    follower_of(node).catch_up()
    assert_times_are_their_blocks(node)
    assert len(blocks_of("PausedSet")) >= 20
    assert len(blocks_of("PausedSet") & headers_asked(node).keys()) <= 10


def test_a_reorg_between_the_logs_and_the_getters_leaves_no_wrong_time(market, public_node):
    node = public_node(UNPACED)
    follower, snapshot = level(node), [market.node.request("evm_snapshot")]
    market.post(), market.post(), market.mine()

    def reorg_first(params, forward):
        if snapshot:
            market.node.request("evm_revert", snapshot.pop())
            market.skip(40)
            market.post(BRIEF | {"title": "Later"}), market.post()
            node.chain.advance()
        return forward()

    node.on("eth_call", reorg_first)
    with pytest.raises(NodeError, match="changed while it was being read"):
        follower.catch_up()
    assert not Task.objects.exists()
    follower.catch_up()
    assert Task.objects.first().title == "Later"
    assert_times_are_their_blocks(node)


@pytest.mark.parametrize("log_times", ["hex", "number"])
def test_times_on_the_logs_are_used_as_they_are(market, public_node, log_times):
    slow_task(market), slow_task(market), market.skip(HOUR)
    node = public_node(replace(UNPACED, log_times=log_times))
    follower_of(node).catch_up()
    assert_times_are_their_blocks(node)
    assert not blocks_of("WorkerHired") & headers_asked(node).keys()


@pytest.mark.slow
def test_a_sync_that_keeps_failing_and_restarting_gets_there_and_shows_how_far_it_is(
    market, public_node, monkeypatch
):
    monkeypatch.setattr(timestamps, "BLOCKS_A_BATCH", 4)
    monkeypatch.setattr(progress, "SHOWN_AFTER", 0)
    for _ in range(4):
        slow_task(market)
        market.skip(HOUR)
    node, shown = public_node(UNPACED), []

    def fail_in_the_end(params, forward):
        if headers_asked(node).total() > 12:
            raise Fault(-32000, "no")
        return forward()

    node.on("eth_getBlockByNumber", fail_in_the_end)
    while Task.objects.filter(status=Status.GRADED).count() < 4:
        node.calls.clear()
        before = Event.objects.count()
        with pytest.raises(NodeError):
            follower_of(node).catch_up()
        assert Event.objects.count() > before
        shown.append(Cursor.load())
    assert not any(cursor.has_history for cursor in shown)
    percents = [cursor.percent_read for cursor in shown]
    assert percents == sorted(percents)
    assert percents[0] < 50 < percents[-1] < 100
    assert any("left." in cursor.progress for cursor in shown)

    node.off("eth_getBlockByNumber")
    follower_of(node).catch_up()
    assert (Cursor.load().has_history, Cursor.load().progress) == (True, "")
    assert_times_are_their_blocks(node)


@pytest.mark.slow
def test_a_sync_keeps_within_a_rate_limit_and_a_cap_on_batches(market, public_node):
    slow_task(market), market.skip(HOUR), slow_task(market)
    node = public_node(Limits(calls=10, seconds=1, batch=3, provider="drpc"))
    follower = follower_of(node)
    follower.catch_up()
    assert Task.objects.filter(status=Status.GRADED).count() == 2
    assert node.refusals
    assert follower.poll_interval == following.POLL_INTERVAL
    assert_times_are_their_blocks(node)


def test_a_month_of_empty_blocks_is_read_one_contract_at_a_time(market, public_node):
    market.post(), market.skip(30 * DAY), market.post()
    node = public_node(UNPACED)
    follower_of(node).catch_up()
    assert Task.objects.count() == 2
    # Its 26 million blocks would take 260 requests with a list of addresses.
    assert len(node.params_of("eth_getLogs")) < 70


@pytest.mark.parametrize("seconds", [1, HOUR])
def test_a_poll_of_an_idle_chain_costs_two_calls(market, public_node, monkeypatch, seconds):
    monkeypatch.setattr(following, "CROSS_CHECK_EVERY", 0)
    market.post()
    node = public_node(UNPACED)
    follower, version, methods = level(node), Cursor.load().version, set()
    for _ in range(8):
        market.skip(seconds, mine=False)
        node.calls.clear()
        follower.poll()
        assert len(node.calls) <= 2
        methods |= {method for method, _ in node.calls}
    assert methods == {"eth_getBlockByNumber", "eth_getLogs", "eth_call"}
    assert Cursor.load().version == version
    assert not Cursor.load().is_behind
    assert follower.poll_interval == following.POLL_INTERVAL


def test_a_poll_that_finds_decisions_costs_three_calls_and_their_times(market, public_node):
    numbers = [market.post() for _ in range(5)]
    node = public_node(UNPACED)
    follower = level(node)
    for _ in range(3):
        market.skip(1, mine=False)
        follower.catch_up()
    for number in numbers:
        market.skip(1, mine=False)
        market.hire(number)
    market.skip(2, mine=False)
    node.calls.clear()
    follower.catch_up()
    assert Task.objects.filter(status=Status.HIRED).count() == 5
    # One call times every record, and a header at most is left for each hire.
    assert len(node.calls) <= 3 + 1 + 5


def test_a_log_that_comes_late_is_mirrored_when_it_comes(market, public_node):
    number = market.post()
    market.hire(number)
    node = public_node(UNPACED)
    follower = level(node)
    market.submit(number), market.skip(5, mine=False)
    node.on("eth_getLogs", lambda params, forward: forward()[:-1])
    follower.catch_up()
    assert Task.objects.get().status == Status.HIRED
    node.off("eth_getLogs")
    market.skip(5, mine=False)
    follower.catch_up()
    assert Task.objects.get().status == Status.SUBMITTED


def test_a_node_whose_logs_have_stopped_is_found_out_on_an_idle_chain(market, public_node, monkeypatch):
    monkeypatch.setattr(following, "CROSS_CHECK_EVERY", 0)
    node = public_node(UNPACED)
    follower = level(node)
    market.post(), market.skip(30, mine=False)
    node.on("eth_getLogs", lambda params, forward: [])
    follower.poll()
    with pytest.raises(Gap, match="hold 1 tasks"):
        follower.poll()
    assert "hold 1 tasks" in Cursor.load().problem
    node.off("eth_getLogs")
    follower.poll()
    assert Task.objects.exists()


@pytest.mark.parametrize(("seconds", "polls"), [(20, 1), (150, 2)])
def test_a_reorg_under_empty_blocks_takes_its_events_back(market, public_node, monkeypatch, seconds, polls):
    """The second is deeper than the blocks that each poll reads again, and waits for the cross-check."""
    snapshot = market.node.request("evm_snapshot")
    market.post()
    node = public_node(UNPACED)
    follower = level(node)
    for _ in range(seconds // 10):
        market.skip(10, mine=False)
        follower.catch_up()
    market.node.request("evm_revert", snapshot)
    market.skip(seconds + 20)
    monkeypatch.setattr(following, "CROSS_CHECK_EVERY", 0 if polls > 1 else HOUR)
    for _ in range(polls):
        follower.poll()
    assert not Task.objects.exists()


def test_logs_that_are_counted_within_each_transaction_stay_apart(market, proxy):
    def counted_in_each_transaction(params, forward):
        logs, seen = [], Counter()
        for log in forward():
            logs.append(log | {"logIndex": hex(seen[log["transactionHash"]])})
            seen[log["transactionHash"]] += 1
        return logs

    first, second = market.delivered(), market.delivered()
    market.grade(first, yes=False), market.grade(second, yes=False)
    market.node.request("evm_setAutomine", False)
    for number in (first, second):
        market.node.send_unlocked(market.board.call("dispute", number), market.poster)
    market.mine()
    proxy.on("eth_getLogs", counted_in_each_transaction)
    follower = Follower(current_network(), Node(proxy.url))
    follower.catch_up()
    disputes = Event.objects.filter(name="GradeDisputed").order_by("id")
    assert [(each.block, each.args["id"]) for each in disputes] == [(market.head(), 1), (market.head(), 2)]
    assert not follower.refill()


def test_an_events_id_is_its_block_and_the_index_that_the_node_gave(market, sync):
    market.grade(market.delivered())
    sync()
    logs = market.node.logs(list(market.contracts.names), 0, market.head())
    expected = [int(log.block_number, 16) << 22 | int(log.log_index, 16) for log in logs]
    assert list(Event.objects.order_by("id").values_list("id", flat=True)) == expected
