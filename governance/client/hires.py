"""A worker's hires: finding them on chain, and taking each from its brief to its submission."""

import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from http import HTTPStatus
from typing import Any

from decisions.documents import data_uri, result
from decisions.documents.brief import Brief
from decisions.text import reveal
from governance.chain import abi, contents
from governance.chain.calls import Call
from governance.chain.identifiers import word, worker_id
from governance.chain.logs import LogPager, decode_event
from governance.chain.network import Contracts
from governance.chain.pacing import Priority, priority
from governance.chain.reverts import Revert
from governance.chain.rpc import Node
from governance.chain.sending import Transactor
from governance.chain.signing import Signer
from governance.client.delivery import TryAgain, Undeliverable, upload
from governance.client.notices import SETTLED, Reporter, too_long_for_jev
from governance.client.producing import Assignment, Declined, NotProduced, Producer, RefusedWork
from governance.client.state import Hire, StateFolder, WorkerNotice
from governance.client.trial import TRIAL_SECONDS, has_public_tests, try_work

DELIVERY_SECONDS = 120
"""Kept back from the deadline for uploading and submitting."""
URGENT_SECONDS = 300
"""With less than this left, a submission goes ahead of other node calls."""
TASKS_A_CALL = 200
MOST_TRIES = 5
"""Runs of the command for one task, while the trial refuses what it gives."""

_MINED_WITHIN = 30
_POSTED = abi.INTERFACES[abi.BOARD].event("Posted").topic


def is_held(task: dict[str, Any], worker: str) -> bool:
    """Whether the task holds the worker's stake, as it does from its hire until it is paid or refunded."""
    return task["model"] == worker_id(worker) and task["status"] not in SETTLED


def find_hires(node: Node, sets: Sequence[Contracts], worker: str, wanted: int) -> list[Hire]:
    """The tasks that hold the worker's stake: any among the newest, and older ones up to `wanted` in all.

    They are read from the boards' getters and not their logs, so empty blocks cost nothing.
    """
    boards = [contracts.board for contracts in sets]
    counts = node.read_all([board.call("count") for board in boards])
    found: list[Hire] = []
    for skipped in range(0, max(counts, default=0), TASKS_A_CALL):
        calls = [
            board.call("get", number)
            for board, count in zip(boards, counts, strict=True)
            for number in range(max(count - skipped - TASKS_A_CALL, 0) + 1, count - skipped + 1)
        ]
        tasks = zip(calls, node.read_all(calls), strict=True)
        found += [Hire(call.to, call.args[0]) for call, task in tasks if is_held(task, worker)]
        if len(found) >= wanted:
            break
    return found


def read_brief(
    node: Node, contracts: Contracts, hire: Hire, brief_hash: str, portals: Sequence[str]
) -> Brief:
    """From the first of `portals` that holds a copy, or else from its own URI. The hash vouches for either.

    The copy comes first, since a poster's host may serve the brain and then refuse, or stall, the worker.
    """
    is_final = True
    for portal in portals:
        try:
            copy = f"{portal}/briefs/{brief_hash}.json"
            return contents.parse_brief(contents.brief_bytes(copy, brief_hash, [portal]))
        except contents.Unreadable as error:
            is_final &= error.final or error.status == HTTPStatus.NOT_FOUND
    uri = _brief_uri(node, contracts, hire)
    try:
        return contents.parse_brief(contents.brief_bytes(uri, brief_hash, portals[:1]))
    except contents.Unreadable as error:
        is_final = error.final and (is_final or data_uri.is_data_uri(uri))
        raise (Undeliverable if is_final else TryAgain)(str(error)) from None


def _brief_uri(node: Node, contracts: Contracts, hire: Hire) -> str:
    """It is only in the log that posted the task, which is looked for from the newest block back."""
    pager = LogPager(node, [hire.board], [_POSTED, word(hire.task_id)])
    pages = pager.pages_backwards(contracts.from_block, node.block().number)
    posted = next((logs[-1] for logs, _ in pages if logs), None)
    if posted is None:
        raise TryAgain("The node does not have the log that posted the task.")
    return str(decode_event(abi.BOARD, posted.topics, posted.data)[1]["briefURI"].decode(errors="replace"))


def _another_try(assignment: Assignment, refused: RefusedWork) -> Assignment:
    kept_back = assignment.seconds_left() / 2
    return replace(assignment, refused=refused, seconds_left=lambda: assignment.seconds_left() - kept_back)


@dataclass(frozen=True)
class Courier:
    """Produces a hire's result, tries it, uploads it to the brain, and submits it on chain."""

    node: Node
    signer: Signer
    portal: str
    brain: str
    produce: Producer
    folder: StateFolder
    reporter: Reporter
    operated: bool
    _sending: threading.Lock = field(default_factory=threading.Lock)

    def deliver(self, name: str, contracts: Contracts, hire: Hire, task: dict[str, Any]) -> None:
        """Safe to repeat from any point: the text is stored before it is sent, and is never made again."""
        if hire.text is None and self._awaits_delivery(contracts, hire, task):
            self._make_or_decline(name, contracts, hire, task)
        if hire.text is not None and self._awaits_delivery(contracts, hire, task):
            uri = upload(self.brain, self.signer, contracts, hire.task_id, hire.text)
            call = contracts.board.call("submit", hire.task_id, result.result_hash(hire.text), uri)
            is_urgent = self._deadline(contracts, hire, task) - self.node.now() < URGENT_SECONDS
            self._send(contracts, call, Priority.URGENT if is_urgent else Priority.NORMAL)
            self.reporter.say(f"{name}: delivered {len(hire.text.encode()):,} bytes.")

    def _deadline(self, contracts: Contracts, hire: Hire, task: dict[str, Any]) -> int:
        """In chain time. Where a pause stops the clocks, it is later than the one that was posted."""
        if contracts.features.pause_stops_clocks:
            return int(self.node.read(contracts.board.call("stepEndsAt", hire.task_id)))
        return int(task["deadline"])

    def _send(self, contracts: Contracts, call: Call, urgency: Priority) -> None:
        # A repeat after a crash either fails its simulation, or competes with the first for one nonce.
        with self._sending, priority(urgency):
            Transactor(self.node, self.signer, contracts.chain_id).transact(call, timeout=_MINED_WITHIN)

    def _make_or_decline(self, name: str, contracts: Contracts, hire: Hire, task: dict[str, Any]) -> None:
        """A task that the command declines and the board will not take back is given to the command again."""
        if not hire.declined:
            try:
                self._make(name, hire, self._assignment(contracts, hire, task))
                return
            except Declined:
                with self.folder.changing():
                    hire.declined = True
        if obstacle := self._decline(contracts, hire):
            self.reporter.say(f"{name}: the command declined it, and is run again. {obstacle}")
            self._make(name, hire, replace(self._assignment(contracts, hire, task), cannot_decline=obstacle))
        else:
            with self.folder.changing():
                self.reporter.tell(WorkerNotice(f"{name} was declined", "That is no mark against you."))

    def _decline(self, contracts: Contracts, hire: Hire) -> str | None:
        """None once it is done, or else why it cannot be. A pause raises, and is waited out."""
        if not contracts.features.declining:
            return "On this contract set, no task can be declined."
        try:
            self._send(contracts, contracts.board.call("decline", hire.task_id), Priority.URGENT)
        except Revert as revert:
            if revert.name == "IsPaused":
                raise
            return "The time for declining it is over." if revert.name == "TooLate" else revert.sentence
        return None

    def _assignment(self, contracts: Contracts, hire: Hire, task: dict[str, Any]) -> Assignment:
        portals = list(dict.fromkeys((self.portal, self.brain)))
        brief = read_brief(self.node, contracts, hire, task["briefHash"], portals)
        deadline = self._deadline(contracts, hire, task)
        left = deadline - self.node.now()
        ready_by = time.monotonic() + left - min(DELIVERY_SECONDS, left / 4)
        return Assignment(hire.board, hire.task_id, brief, lambda: ready_by - time.monotonic(), deadline)

    def _make(self, name: str, hire: Hire, assignment: Assignment) -> None:
        """Produce the text, and again while it fails its trial. Whatever goes wrong, the last one stands."""
        brief, text = assignment.brief, self._keep(hire, self.produce(assignment))
        for tries in range(1, MOST_TRIES + 1) if has_public_tests(brief) else ():
            # A trial and another try each get half of the time left, so they never use up the delivery's.
            seconds = min(TRIAL_SECONDS, assignment.seconds_left() / 2)
            trial = try_work(brief, text, operated=self.operated, seconds=max(seconds, 0))
            self.reporter.say(f"{name}: {reveal(trial.words)}")
            if not trial.reason or tries == MOST_TRIES:
                break
            try:
                mended = self.produce(_another_try(assignment, RefusedWork(text, trial.reason)))
            except (NotProduced, Declined, Undeliverable) as error:
                self.reporter.say(f"{name}: another try gave nothing, so the last one is delivered. {error}")
                break
            if mended == text:
                break
            text = self._keep(hire, mended)
        if warning := too_long_for_jev(name, brief, text):
            with self.folder.changing():
                self.reporter.tell(warning)

    def _keep(self, hire: Hire, text: str) -> str:
        with self.folder.changing():
            hire.text = text
        return text

    def _awaits_delivery(self, contracts: Contracts, hire: Hire, task: dict[str, Any]) -> bool:
        """Whether the chain still shows the task as it was at its hire."""
        if self.node.read(contracts.board.call("get", hire.task_id)) != task:
            return False
        if self.node.now() >= self._deadline(contracts, hire, task):
            raise Undeliverable("Its deadline has passed.")
        return True
