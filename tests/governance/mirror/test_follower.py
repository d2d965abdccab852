from dataclasses import replace

import pytest

from governance.chain.identifiers import model_id
from governance.chain.network import NetworkError, current_network
from governance.chain.pacing import Priority, priority
from governance.chain.rpc import Node, NodeError, RateLimited
from governance.mirror import writing
from governance.mirror.fold import Gap
from governance.mirror.follower import Follower
from governance.models import Cursor, Event, Task, TrackRecord
from governance.models.tasks import Status
from tests.support.market import BRIEF, HOUR
from tests.support.mirrored import derived_rows, rows_from_scratch
from tests.support.proxy import Fault, fails


@pytest.fixture
def follower(market, proxy, db):
    follower = Follower(current_network(), Node(proxy.url, skips=True))
    follower.catch_up()
    return follower


def span(params):
    return int(params[0]["toBlock"], 16) - int(params[0]["fromBlock"], 16) + 1


def test_newest_logs_that_change_no_count_or_getter_are_missed_against_the_receipts(market, proxy, follower):
    number = market.post()
    follower.catch_up()
    market.hire(number, confidence=1)
    held_in = market.head()
    market.mine(19)
    proxy.on("eth_getLogs", lambda params, forward: forward()[:-1])
    with pytest.raises(NodeError, match=f"left out the logs of block {held_in}"):
        follower.catch_up()
    proxy.off("eth_getLogs")
    follower.catch_up()
    assert Task.objects.get().holds == 1


def test_a_bloom_filter_that_matches_by_chance_holds_nothing_up(market, proxy, follower):
    market.send(market.usdg.call("transfer", market.worker, 1), market.poster)
    proxy.on("eth_getBlockByNumber", lambda params, forward: forward() | {"logsBloom": "0x" + "ff" * 256})
    follower.catch_up()
    assert (Cursor.load().block, len(proxy.params_of("eth_getBlockReceipts"))) == (market.head(), 1)


def test_logs_missing_near_the_head_are_noticed_against_the_counts(market, proxy, follower):
    proxy.on("eth_getBlockReceipts", fails())
    market.delivered()
    before = Cursor.load().block
    proxy.on("eth_getLogs", lambda params, forward: [])
    with pytest.raises(Gap):
        follower.catch_up()
    assert Cursor.load().block == before
    proxy.off("eth_getLogs")
    follower.catch_up()
    assert Task.objects.get().status == Status.SUBMITTED


def test_a_log_that_was_left_out_once_is_filled_when_a_later_one_needs_it(market, proxy, follower):
    proxy.on("eth_getBlockReceipts", fails())
    number = market.post()
    market.hire(number)
    follower.catch_up()
    market.submit(number)
    proxy.on("eth_getLogs", lambda params, forward: [])
    follower.catch_up()
    proxy.off("eth_getLogs")
    market.grade(number)
    follower.catch_up()
    assert Task.objects.get().status == Status.GRADED
    assert derived_rows() == rows_from_scratch(market.node)


def test_an_empty_answer_for_an_old_range_is_filled(market, proxy, follower):
    market.delivered()
    market.mine(30)
    market.delivered()
    answers = iter([[]])
    proxy.on("eth_getLogs", lambda params, forward: next(answers, forward()))
    follower.reader.pager.span = 10
    follower.catch_up()
    assert list(Task.objects.values_list("status", flat=True)) == [Status.SUBMITTED] * 2


def test_when_every_read_fails_the_cursor_stays_and_the_portal_says_so(market, proxy, follower, client):
    assert client.get("/health").status_code == 200
    market.post()
    before = Cursor.load().block
    proxy.on("eth_getLogs", fails())
    Cursor.objects.update(current_at=Cursor.load().current_at - 60)
    with pytest.raises(NodeError):
        follower.catch_up()
    assert (Cursor.load().block, Cursor.load().is_behind) == (before, True)
    assert client.get("/health").status_code == 503
    assert "The mirror is behind the chain" in client.get("/tasks/").text


@pytest.mark.parametrize(
    ("cap", "code", "status"), [(5, -32005, 200), (10, -32600, 400), (10, -32602, 500), (5, 22, 200)]
)
def test_a_capped_range_is_halved_and_grows_again(market, proxy, follower, cap, code, status):
    def capped(params, forward):
        if span(params) > cap:
            raise Fault(code, "too wide", status)
        return forward()

    market.post()
    market.mine(40)
    market.post()
    proxy.on("eth_getLogs", capped)
    follower.catch_up()
    assert Task.objects.count() == 2
    proxy.off("eth_getLogs")
    market.mine(100)
    follower.catch_up()
    assert follower.reader.pager.span > 2 * cap


def test_a_cap_of_ten_thousand_blocks_is_found_and_no_block_is_skipped(market, proxy, follower):
    read = []

    def capped(params, forward):
        if span(params) > 10_000:
            raise Fault(-32602, "too wide", 400)
        if market.board.address in params[0]["address"]:
            read.append(span(params))
        return []

    proxy.on("eth_getLogs", capped)
    list(follower.reader.ranges(1, 200_000))
    assert sum(read) == 200_000
    assert max(read) > 5_000


def test_a_request_to_slow_down_keeps_the_range(market, proxy, follower):
    market.mine(20)
    wide = follower.reader.pager.span
    proxy.on("eth_getLogs", fails(status=429))
    with pytest.raises(RateLimited), priority(Priority.NORMAL, patience=0):
        follower.catch_up()
    assert follower.reader.pager.span == wide


@pytest.mark.parametrize("depth", [1, 200])
def test_a_reorg_takes_back_a_grade_and_the_track_record(market, sync, depth):
    number = market.delivered()
    market.grade(number)
    sync()
    if depth > 1:
        market.finalize(number)
        market.mine(depth - 3)
    sync()
    market.reorg(depth)
    sync()
    task, record = Task.objects.get(), TrackRecord.objects.get(model=model_id("claude"))
    assert (task.status, task.accepted, task.revealed_event) == (Status.SUBMITTED, None, None)
    assert (record.accepted, record.earned, record.ungraded) == (0, 0, 1)
    assert task.decisions.get(stage="grade").outcome == "not-applied"


def test_a_chain_that_comes_back_shorter_is_a_reorg(market, sync):
    snapshot = market.node.request("evm_snapshot")
    market.delivered()
    sync()
    market.node.request("evm_revert", snapshot)
    sync()
    assert not Task.objects.exists()
    market.post(BRIEF | {"title": "Another"})
    sync()
    assert Task.objects.get().title == "Another"


def test_a_stale_head_is_no_reorg(market, proxy, follower):
    stale = market.node.request("eth_getBlockByNumber", "latest", False)
    market.post()
    follower.catch_up()
    proxy.on("eth_getBlockByNumber", lambda params, forward: stale if params[0] == "latest" else forward())
    assert not follower.catch_up()
    assert Task.objects.exists()


def test_an_event_that_we_do_not_know_is_kept_and_skipped(market, proxy, follower):
    def with_a_stranger(params, forward):
        logs = forward()
        return [logs[-1] | {"topics": ["0x" + "11" * 32], "data": "0x01", "logIndex": "0x63"}, *logs]

    market.post()
    proxy.on("eth_getLogs", with_a_stranger)
    follower.catch_up()
    assert bytes(Event.objects.get(name="").data) == b"\x01"
    assert Task.objects.exists()


def test_logs_without_times_get_them_from_their_blocks(market, proxy, follower):
    number = market.post()
    proxy.on("eth_getLogs", lambda params, forward: [log | {"blockTimestamp": None} for log in forward()])
    follower.catch_up()
    assert Task.objects.get().posted_at == market.task(number)["postedAt"]


def test_a_node_of_another_chain_is_refused_at_start(market, db):
    with pytest.raises(NetworkError, match="serves chain 31337"):
        Follower(replace(market.network, chain_id=1), market.node)


def test_a_database_of_another_network_is_refused_at_start(market, sync):
    market.add_set()
    with pytest.raises(NetworkError, match="This database mirrors the board"):
        Follower(replace(market.network, sets=market.network.sets[:1]), market.node)


def test_a_set_that_is_added_late_is_read_from_its_first_block(market, sync):
    old = market.network
    market.add_set()
    market.post()
    Follower(old, market.node).catch_up()
    assert not Task.objects.exists()
    sync()
    assert Task.objects.get().set_number == 2


def test_six_idle_hours_move_the_clock_and_are_not_behind(market, sync):
    before = Cursor.load()
    market.skip(6 * HOUR, mine=False)
    sync()
    after = Cursor.load()
    assert (after.block, after.is_behind) == (before.block, False)
    assert after.now >= before.now + 6 * HOUR - 2


def test_a_writer_that_was_overtaken_writes_nothing(market, sync):
    stale = Cursor.load()
    market.post()
    sync()
    with pytest.raises(writing.Overtaken):
        writing.rewind(market.network, stale, -1, "")
    assert Task.objects.exists()


def test_a_reorg_in_the_middle_of_a_long_read_mixes_no_chains(market, proxy, follower):
    market.post()
    market.mine(6)
    market.post(BRIEF | {"title": "Dropped"})
    dropped_in, reorgs = market.head(), [2]
    market.mine()

    def reorg_after_reading(params, forward):
        logs = forward()
        if reorgs and int(params[0]["toBlock"], 16) >= dropped_in:
            market.reorg(reorgs.pop())
        return logs

    proxy.on("eth_getLogs", reorg_after_reading)
    follower.reader.pager.span = 2
    with pytest.raises(NodeError, match="changed while it was being read"):
        follower.catch_up()
    # The first task may not be stored either, since a page is fetched while the one before is checked.
    assert not Task.objects.filter(title="Dropped").exists()
    follower.catch_up()
    assert Task.objects.get().title == BRIEF["title"]
    assert derived_rows() == rows_from_scratch(market.node)
