"""Wait for hires, deliver each once, and report what becomes of them."""

import logging
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from governance.chain import abi
from governance.chain.identifiers import worker_id
from governance.chain.network import Contracts, Network, NetworkError
from governance.chain.reverts import Revert
from governance.chain.rpc import Node, NodeError
from governance.chain.signing import Signer
from governance.chain.units import moment
from governance.client import hires
from governance.client.delivery import TryAgain, Undeliverable
from governance.client.hires import Courier
from governance.client.notices import SETTLED, BoardStatus, Notify, Reporter, outcome
from governance.client.portal import ClientError
from governance.client.producing import NotProduced, Producer
from governance.client.state import Hire, StateFolder, WorkerNotice

logger = logging.getLogger(__name__)

_LONGEST_PAUSE = 30
_POLLS_BETWEEN_SEARCHES = 60
_POLLS_BETWEEN_NEWS = 15


def _working_sets(network: Network) -> dict[str, Contracts]:
    """Sets before 3.5 have other getters, and hire nobody now."""
    return {each.board.address: each for each in network.sets if each.features.known_getters}


class WorkerLoop:
    """Polls the chain for one key's hires, and delivers each in a thread of its own.

    Raises `StateError` when another worker holds the folder. `run` returns once `stop` is set.
    """

    def __init__(
        self,
        *,
        network: Network,
        node: Node,
        portal: str,
        signer: Signer,
        produce: Producer,
        folder: Path,
        stop: threading.Event,
        say: Callable[[str], None] = logger.info,
        notify: Notify | None = None,
        poll_seconds: float = 1,
        after_each_step: Callable[[], object] = lambda: None,
        latest_network: Callable[[], Network] | None = None,
    ) -> None:
        self._node, self._address, self._stop, self._poll_seconds = node, signer.address, stop, poll_seconds
        self._sets, self._next_news = _working_sets(network), 0.0
        self._latest_network = latest_network or (lambda: network)
        self._folder = StateFolder(folder / f"{network.chain_id}-{signer.address}")
        remembered = self._folder.state.hires
        self._folder.state.hires = {key: hire for key, hire in remembered.items() if hire.board in self._sets}
        self._deliveries: dict[str, threading.Thread] = {}
        self._failed: set[str] = set()
        self._next_search, self._unexplained, self._after_each_step = 0.0, 0, after_each_step
        self._reporter = Reporter(self._folder, say, notify, _LONGEST_PAUSE * poll_seconds)
        # A portal that only watches takes no results.
        brain = portal if network.operated else network.brain or portal
        self._courier = Courier(
            node, signer, portal, brain, produce, self._folder, self._reporter, network.operated
        )

    def run(self) -> None:
        pause = self._poll_seconds
        try:
            while not self._stop.is_set():
                try:
                    self._step()
                    pause = self._poll_seconds
                except (NodeError, Revert) as error:
                    self._reporter.say(f"{error} Trying again.")
                    pause = min(2 * pause, _LONGEST_PAUSE)
                self._reporter.send()
                self._after_each_step()
                self._stop.wait(pause)
        finally:
            self._stop.set()
            for thread in self._deliveries.values():
                thread.join()
            self._folder.close()

    def _step(self) -> None:
        self._learn_of_successors()
        self._deliveries = {key: thread for key, thread in self._deliveries.items() if thread.is_alive()}
        held, tasks = self._poll()
        missing = held - sum(hires.is_held(task, self._address) for task, _ in tasks.values())
        if self._search(held, missing):
            _, tasks = self._poll()
        for key, (task, appeal) in tasks.items():
            if key not in self._deliveries:
                self._follow(key, self._folder.state.hires[key], task, appeal)

    def _poll(self) -> tuple[int, dict[str, tuple[dict[str, Any], dict[str, Any]]]]:
        """How many tasks hold the worker's stake, and each known hire's task and appeal. One node call."""
        known = self._folder.state.hires
        stakings = {each.staking for each in self._sets.values() if each.has(abi.STAKING)}
        getters = [
            self._sets[hire.board].board.call(getter, hire.task_id)
            for hire in known.values()
            for getter in ("get", "appealOf")
        ]
        values = iter(
            self._node.read_all([*(each.call("held", self._address) for each in stakings), *getters])
        )
        return sum(next(values) for _ in stakings), {key: (next(values), next(values)) for key in known}

    def _search(self, held: int, missing: int) -> bool:
        """Look for hires when the stake is held for more tasks than are known. True if any are new.

        A board that we do not know may be holding it, so the same shortfall is only looked into now and then.
        """
        is_new = missing > 0 and missing != self._unexplained
        if not is_new and time.monotonic() < self._next_search:
            return False
        found = hires.find_hires(self._node, list(self._sets.values()), self._address, held)
        self._next_search = time.monotonic() + _POLLS_BETWEEN_SEARCHES * self._poll_seconds
        self._unexplained = held - len(found)
        known = self._folder.state.hires
        new = {key: hire for hire in found if (key := f"{hire.board}:{hire.task_id}") not in known}
        if new:
            with self._folder.changing():
                known.update(new)
        return bool(new)

    def _learn_of_successors(self) -> None:
        """A worker that stakes on a new set can be hired there, and is slashed if it does not deliver."""
        if time.monotonic() < self._next_news:
            return
        self._next_news = time.monotonic() + _POLLS_BETWEEN_NEWS * self._poll_seconds
        try:
            latest = _working_sets(self._latest_network())
        except (NetworkError, TryAgain, ClientError):
            return
        if latest.keys() > self._sets.keys():
            self._sets, self._next_search = latest, 0.0
            self._reporter.say("The portal has a new contract set. Waiting for hires there too.")

    def _follow(self, key: str, hire: Hire, task: dict[str, Any], appeal: dict[str, Any]) -> None:
        settled = task["status"] in SETTLED
        posting = f"{task['briefHash']}:{task['postedAt']}"
        # A reorg undid the hire, or the task was over before this worker first saw it.
        if task["model"] != worker_id(self._address) or (settled and hire.posting != posting):
            self._forget(key)
            return
        if hire.posting != posting:
            self._failed.discard(key)
            with self._folder.changing() as state:
                hire = state.hires[key] = Hire(hire.board, hire.task_id, posting)
        if task["status"] != BoardStatus.HIRED:
            self._report(hire, task, appeal if task["status"] == BoardStatus.RULED else None)
        elif not (hire.given_up or key in self._failed):
            self._deliveries[key] = threading.Thread(target=self._deliver, args=(key, hire, task))
            self._deliveries[key].start()
        if settled:
            self._forget(key)

    def _forget(self, key: str) -> None:
        self._failed.discard(key)
        # Stored with the next change. A crash before that only means forgetting it again.
        del self._folder.state.hires[key]

    def _report(self, hire: Hire, task: dict[str, Any], appeal: dict[str, Any] | None) -> None:
        notice = outcome(self._name(hire), task, appeal)
        if notice and notice.title != hire.reported:
            with self._folder.changing():
                self._reporter.tell(notice)
                hire.reported = notice.title

    def _deliver(self, key: str, hire: Hire, task: dict[str, Any]) -> None:
        name, pause = self._name(hire), self._poll_seconds
        self._reporter.say(f"{name}: hired, to deliver by {moment(task['deadline'])}.")
        while not self._stop.is_set():
            try:
                self._courier.deliver(name, self._sets[hire.board], hire, task)
                return
            except (TryAgain, NodeError, Revert) as error:
                self._reporter.say(f"{name}: {error} Trying again.")
                self._stop.wait(pause := min(2 * pause, _LONGEST_PAUSE))
            except Exception as error:
                # Only a refusal is stored. A command that failed may be mended, so a restart tries again.
                self._failed.add(key)
                if not isinstance(error, Undeliverable | NotProduced):
                    logger.exception("%s could not be delivered", name)
                if not self._stop.is_set():
                    with self._folder.changing():
                        hire.given_up = isinstance(error, Undeliverable)
                        self._reporter.tell(WorkerNotice(f"{name} was not delivered", str(error)))
                return

    def _name(self, hire: Hire) -> str:
        release = "" if hire.board == next(iter(self._sets)) else f" of set {self._sets[hire.board].release}"
        return f"Task {hire.task_id}{release}"
