import threading
from contextlib import closing, contextmanager

import pytest

from decisions.keccak import keccak_hex
from governance.chain.rpc import Node, Refused, Unreachable
from governance.chain.signing import Signer
from governance.chain.units import moment
from governance.client.loop import WorkerLoop
from governance.client.producing import NotProduced
from governance.client.state import StateError
from tests.support.market import BRIEF, DAY
from tests.support.product import wait_for
from tests.support.results_portal import ResultsPortal

SUBMITTED = 3


class Bench:
    """A worker in a thread, whose producer answers with the brief's title."""

    def __init__(self, market, portal, folder):
        self.market, self.portal, self.folder = market, portal, folder
        self.lines, self.assignments = [], []

    def produce(self, assignment):
        self.assignments.append(assignment)
        return assignment.brief.title

    def worker(self, stop, **options):
        market = self.market
        defaults = {"node": market.node, "produce": self.produce, "say": self.lines.append}
        return WorkerLoop(
            network=market.network,
            portal=self.portal.url,
            signer=Signer(market.keys[market.worker]),
            folder=self.folder,
            stop=stop,
            poll_seconds=0.02,
            **defaults | options,
        )

    @contextmanager
    def running(self, **options):
        stop = threading.Event()
        thread = threading.Thread(target=self.worker(stop, **options).run)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()

    def hired(self, *brief, **post):
        task = self.market.post(*brief, **post)
        self.market.hire(task, self.market.worker)
        return task

    def said(self, words):
        return wait_for(lambda: [line for line in self.lines if words in line])

    def await_delivery(self, task):
        wait_for(lambda: self.market.task(task)["status"] == SUBMITTED)


@pytest.fixture
def bench(market, tmp_path):
    market.enrol()
    with closing(ResultsPortal(market)) as portal:
        yield Bench(market, portal, tmp_path)


def test_a_hire_is_delivered_and_its_grade_ruling_and_payment_are_each_reported_once(bench, market):
    market.hire(market.post(), "claude")
    with bench.running():
        task = bench.hired()
        bench.await_delivery(task)
        market.grade(task, yes=False)
        [line] = bench.said("rejected")
    state = market.task(task)
    assert state["resultHash"] == keccak_hex(b"Name a prime")
    assert moment(state["gradedAt"] + state["disputeWindow"]) in line
    assert 0 < bench.assignments[0].seconds_left() <= DAY - 119
    with bench.running():
        bench.await_delivery(later := bench.hired())
        market.dispute(task)
        market.rule(task, yes=True)
        bench.said("in your favour")
        market.finalize(task)
        assert bench.said("was paid") == [f"Task {task} was paid. You received 9.70 USDG."]
    assert len(bench.said("rejected")) == 1
    assert bench.portal.uploads == [(task, "Name a prime"), (later, "Name a prime")]


def test_an_upload_is_retried_across_a_restart_with_the_same_text(bench):
    bench.portal.status = 503
    task = bench.hired()
    with bench.running():
        wait_for(lambda: len(bench.portal.uploads) >= 2)
    bench.portal.status = 200
    with bench.running():
        bench.await_delivery(task)
    assert len(bench.assignments) == 1


@pytest.mark.parametrize("status", [400, 403, 409, 413])
def test_a_refused_upload_gives_the_task_up_for_good(bench, status):
    bench.portal.status = status
    refused = bench.hired()
    with bench.running():
        bench.said(f"HTTP {status}: Not now.")
    bench.portal.status = 200
    with bench.running():
        bench.await_delivery(taken := bench.hired())
    assert [task for task, _ in bench.portal.uploads] == [refused, taken]


def test_a_lost_reply_does_not_send_a_second_transaction(bench, market):
    class Forgetful(Node):
        def send_raw(self, raw):
            super().send_raw(raw)
            raise Unreachable("No reply.")

    task = bench.hired()
    before = market.node.nonce(market.worker)
    market.node.request("evm_setAutomine", False)
    with bench.running(node=Forgetful(market.network.rpc, skips=True)):
        wait_for(lambda: len(bench.portal.uploads) >= 3)
        market.mine()
        bench.await_delivery(task)
    market.mine()
    assert market.node.nonce(market.worker) == before + 1


@pytest.mark.parametrize(
    ("post", "cause"),
    [
        ({"brief_hash": keccak_hex(b"another")}, "does not match its hash"),
        ({"brief": b"\xff\xfe"}, "not UTF-8"),
        ({"uri": "file:///brief.json"}, "public https"),
    ],
)
def test_an_unreadable_brief_never_reaches_the_program(bench, post, cause):
    bench.hired(**post)
    with bench.running():
        bench.said(cause)
    assert bench.assignments == []


def test_a_failed_program_is_reported_and_tried_again_after_a_restart(bench):
    def fail(assignment):
        raise NotProduced("failed", "It broke.")

    task = bench.hired()
    with bench.running(produce=fail):
        assert bench.said("It broke") == [f"Task {task} was not delivered. It broke."]
    with bench.running():
        bench.await_delivery(task)


def test_a_slow_task_does_not_hold_up_another(bench):
    release = threading.Event()
    slow, quick = bench.hired(), bench.hired()
    with bench.running(produce=lambda each: (each.task_id == quick or release.wait(60)) and "13"):
        bench.await_delivery(quick)
        release.set()
        bench.await_delivery(slow)


def test_a_result_too_long_for_jev_is_warned_of_before_it_is_sent_whole(bench):
    task = bench.hired()
    with bench.running(produce=lambda _: "1 " * 45_000):
        bench.said("delivered 90,000 bytes")
    assert bench.lines[1].startswith(f"Task {task} may be too long for Jev")


def test_work_for_a_task_that_a_reorg_replaced_is_not_delivered_to_its_successor(bench, market):
    bench.portal.status = 503
    start, task = market.head(), bench.hired()
    with bench.running():
        wait_for(lambda: bench.portal.uploads)
    market.reorg(market.head() - start)
    assert bench.hired(BRIEF | {"title": "Another"}) == task
    bench.portal.status = 200
    with bench.running():
        bench.await_delivery(task)
    assert market.task(task)["resultHash"] == keccak_hex(b"Another")


def test_a_task_that_a_reorg_dropped_does_not_hold_up_the_others(bench, market):
    bench.portal.status = 503
    kept = bench.hired()
    start, dropped = market.head(), bench.hired()
    with bench.running():
        wait_for(lambda: dropped in dict(bench.portal.uploads))
    market.reorg(market.head() - start)
    bench.portal.status = 200
    with bench.running():
        bench.await_delivery(kept)


def test_hires_are_found_in_every_set_through_a_node_that_caps_ranges(bench, market):
    class Capped(Node):
        def logs(self, addresses, first, last, topics=()):
            if last - first >= 5:
                raise Refused("Too wide.")
            return super().logs(addresses, first, last, topics)

    old = bench.hired()
    market.add_set()
    market.enrol()
    new = bench.hired()
    with bench.running(node=Capped(market.network.rpc, skips=True)):
        bench.said(f"Task {new}: delivered")
        bench.said(f"Task {old} of set {market.network.sets[1].release}: delivered")


def test_a_hire_that_the_node_left_out_is_noticed_from_the_stake_it_holds(bench, market):
    class Lossy(Node):
        asked = 0

        def logs(self, *query):
            self.asked += 1
            return super().logs(*query) if self.asked > 1 else []

    task = bench.hired()
    with bench.running(node=Lossy(market.network.rpc, skips=True)):
        bench.await_delivery(task)


def test_a_notification_is_kept_until_it_is_sent(bench, market):
    sent, task = [], bench.hired()
    with bench.running(notify=lambda notice: False):
        bench.await_delivery(task)
        market.grade(task)
        bench.said("could not be sent")
    with bench.running(notify=lambda notice: not sent.append(notice.title)):
        wait_for(lambda: sent)
    assert sent == [f"Task {task} was accepted"]


def test_two_workers_cannot_share_a_key_and_a_folder(bench):
    with bench.running(), pytest.raises(StateError, match="Another worker"):
        bench.worker(threading.Event())


def test_a_running_worker_takes_up_a_successor_set(bench, market):
    with bench.running(latest_network=lambda: market.network):
        market.add_set()
        market.enrol()
        task = bench.hired()
        wait_for(lambda: market.task(task)["status"] == SUBMITTED)
