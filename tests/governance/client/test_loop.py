import json
import os
import threading
from contextlib import closing, contextmanager, suppress
from dataclasses import replace

import pytest

from decisions.keccak import keccak_hex
from governance.chain.rpc import Node
from governance.chain.signing import Signer
from governance.chain.units import moment
from governance.client.loop import WorkerLoop
from governance.client.notices import BoardStatus
from governance.client.producing import NotProduced, Program, prompt_for
from governance.client.state import StateError
from tests.support.market import BRIEF, DAY, HOUR
from tests.support.product import wait_for
from tests.support.proxy import Fault, Hangup
from tests.support.public_node import DRPC
from tests.support.results_portal import ResultsPortal
from tests.support.wrong_clock import clock_off_by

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
        defaults |= {"network": market.network, "poll_seconds": 0.02}
        return WorkerLoop(
            portal=self.portal.url,
            signer=Signer(market.keys[market.worker]),
            folder=self.folder,
            stop=stop,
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


def test_a_brief_that_its_host_keeps_from_the_worker_comes_from_the_portal(bench):
    raw = json.dumps(BRIEF).encode()
    bench.portal.briefs[keccak_hex(raw)] = raw
    with bench.running():
        bench.await_delivery(task := bench.hired(uri=f"{bench.portal.url}/briefs/only-for-the-brain"))
    assert bench.portal.uploads == [(task, "Name a prime")]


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


def test_a_lost_reply_does_not_send_a_second_transaction(bench, market, proxy):
    def lose_the_reply(params, forward):
        with suppress(Fault):
            forward()
        raise Hangup

    task = bench.hired()
    before = market.node.nonce(market.worker)
    market.node.request("evm_setAutomine", False)
    proxy.on("eth_sendRawTransaction", lose_the_reply)
    with bench.running(node=Node(proxy.url, skips=True)):
        wait_for(lambda: proxy.params_of("eth_getTransactionReceipt"))
        market.mine()
        bench.said(f"Task {task}: delivered")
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


@pytest.mark.slow
def test_hires_are_found_in_every_set_through_a_public_node(bench, market, public_node):
    old = bench.hired()
    market.add_set()
    market.enrol()
    new = bench.hired()
    market.skip(HOUR)
    node = public_node(replace(DRPC, calls=30, seconds=0.5))
    with bench.running(node=Node(node.url), network=node.network):
        bench.said(f"Task {new}: delivered")
        bench.said(f"Task {old} of set {market.network.sets[1].release}: delivered")


@pytest.mark.slow
def test_an_idle_worker_makes_one_call_a_poll_however_many_blocks_pass(bench, market, public_node):
    node, stop, polls = public_node(replace(DRPC, calls=None)), threading.Event(), []
    market.skip(30 * DAY)

    def after_each_step():
        polls.append(len(node.calls))
        market.skip(DAY)
        if len(polls) == 4:
            stop.set()

    options = {"node": Node(node.url), "network": node.network, "after_each_step": after_each_step}
    bench.worker(stop, poll_seconds=0.3, **options).run()
    assert polls == [2, 3, 4, 5]


def test_a_hire_behind_many_newer_tasks_is_found(bench, market, monkeypatch):
    monkeypatch.setattr("governance.client.hires.TASKS_A_CALL", 2)
    task = bench.hired()
    for _ in range(4):
        market.post()
    with bench.running():
        bench.await_delivery(task)


def test_a_stake_that_another_board_holds_does_not_hide_a_hire(bench, market):
    market.send(market.staking.call("setSlasher", market.poster, True), market.admin)
    market.send(market.staking.call("hold", market.worker), market.poster)
    with bench.running():
        bench.await_delivery(bench.hired())
        bench.await_delivery(bench.hired())


def test_a_result_stored_by_the_first_release_is_delivered_and_not_made_again(bench, market):
    task = bench.hired()
    board, posted = market.board.address, market.task(task)
    hire = {"board": board, "task_id": task, "block": market.head(), "text": "Stored", "given_up": False}
    hire |= {"posting": f"{posted['briefHash']}:{posted['postedAt']}", "reported": ""}
    state = {"scanned": [market.head(), market.node.block().hash], "hires": {f"{board}:{task}": hire}}
    (folder := bench.folder / f"{market.network.chain_id}-{market.worker}").mkdir()
    (folder / "state.json").write_text(json.dumps(state | {"unsent": []}))
    with bench.running():
        bench.await_delivery(task)
    assert (bench.portal.uploads, bench.assignments) == ([(task, "Stored")], [])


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


CHECKED = BRIEF | {"brief": "Write f.\n\n```python checks\nassert f() == 1\n```"}


def returning(number):
    return f"```python\ndef f(): return {number}\n```"


def test_the_command_is_told_why_its_work_would_be_refused_and_mends_it(bench):
    prompts = []

    def produce(assignment):
        prompts.append((prompt_for(assignment), assignment.seconds_left()))
        return returning(1 if assignment.refused else 2)

    with bench.running(produce=produce):
        bench.await_delivery(task := bench.hired(CHECKED))
    (first, whole), (second, half) = prompts
    assert second.startswith(
        f"{first}\nYour last attempt would be refused. The result fails the brief's checks"
    )
    assert second.endswith(returning(2))
    assert half <= whole / 2
    assert bench.portal.uploads == [(task, returning(1))]


@pytest.mark.parametrize(
    ("answers", "last"), [([2, None], 2), ([2, 2], 2), ([2, 3, 4, 5, 6], 6)], ids=["fails", "repeats", "errs"]
)
def test_the_last_attempt_is_delivered_however_the_tries_end(bench, answers, last):
    left = list(answers)

    def produce(assignment):
        if (answer := left.pop(0)) is None:
            raise NotProduced("failed", "The command exited with status 1.")
        return returning(answer)

    with bench.running(produce=produce):
        bench.await_delivery(task := bench.hired(CHECKED))
    assert (bench.portal.uploads, left) == ([(task, returning(last))], [])


def declining(log):
    """A real command, which keeps what it is given and declines unless it is told that it cannot."""
    return Program(
        ["sh", "-c", f"tee -a {log} | grep 'You must do this task' || exit 77"], {"PATH": os.defpath}
    )


def test_a_command_declines_once_and_a_pause_is_waited_out(bench, market, tmp_path):
    task = bench.hired()
    market.pause()
    market.skip(2 * DAY)
    with bench.running(produce=declining(log := tmp_path / "given")):
        bench.said("The board is paused. Trying again.")
        market.pause(False)
        bench.said("Task 1 was declined")
    assert (market.task(task)["status"], log.read_text().count("Quality levels")) == (BoardStatus.OPEN, 1)


@pytest.mark.parametrize(
    ("case", "why"), [("late", "time for declining it is over"), ("old", "no task can be declined")]
)
def test_a_task_that_cannot_be_declined_is_given_to_the_command_again(bench, market, tmp_path, case, why):
    if case == "old":
        market.use_old_release()
        market.enrol()
    task = bench.hired()
    market.skip(HOUR)
    with bench.running(produce=declining(tmp_path / "given")):
        bench.await_delivery(task)
    assert why in bench.portal.uploads[0][1]


def test_work_is_delivered_after_its_posted_deadline_if_a_pause_stopped_the_clock(bench, market):
    task = bench.hired()
    market.pause()
    market.skip(2 * DAY)
    with bench.running():
        bench.await_delivery(task)
    assert bench.assignments[0].seconds_left() > DAY - HOUR


def test_the_time_left_for_work_does_not_follow_a_jump_of_the_workers_clock(bench):
    with bench.running():
        bench.await_delivery(bench.hired())
    with clock_off_by(2 * DAY):
        assert bench.assignments[0].seconds_left() > DAY - HOUR
