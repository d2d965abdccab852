"""The facts about one decision, in a few node calls however long the chain is. Needs no database.

The contracts' getters give most facts, and the times of the events that hold the rest. A time leads to a
short range of blocks, and only that range's logs are asked for.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from typing import Any

from governance.audit.facts import DecisionFacts, RecordCopy
from governance.audit.from_node import published_facts, text_of
from governance.chain import abi
from governance.chain.calls import Call
from governance.chain.identifiers import word
from governance.chain.logs import decode_event
from governance.chain.network import Contracts, Network
from governance.chain.rpc import LogPager, Node, Pruned, Refused
from governance.constitution.text import hash_of_text
from governance.constitution.versions import Version, versions_from
from governance.mirror.fold import DecodedEvent
from governance.mirror.fold.decisions import decision_of
from governance.models import Decision, Proposal, Task
from governance.models.decisions import Kind, Stage
from governance.models.events import block_of, position
from governance.models.sets import row_id
from governance.models.tasks import Status

# A range of blocks that every known provider serves in one request.
SHORT_RANGE = 4_000
_THRESHOLDS = {
    Kind.HIRE: "hireThresholdBps",
    Kind.GRADE: "gradeThresholdBps",
    Kind.RULING: "ruleThresholdBps",
}


class EventFinder:
    """Finds a contract set's events by their time, or from a block on."""

    def __init__(self, network: Network, node: Node, contracts: Contracts) -> None:
        self.node, self.contracts, self.set_number = node, contracts, network.number_of(contracts)
        self.head, self._times = 0, dict[int, int]()

    def read_head(self) -> None:
        """Search up to the latest block from now on."""
        head = self.node.block()
        self.head, self._times[head.number] = head.number, head.timestamp

    def time_of(self, block: int) -> int:
        if block not in self._times:
            self._times[block] = self.node.block(block).timestamp
        return self._times[block]

    def at(self, timestamp: int, contract: str, name: str, number: int) -> DecodedEvent:
        """The event of that name whose first argument is `number`, and which was emitted at that time."""
        topics = [abi.INTERFACES[contract].event(name).topic, word(number)]
        for event in self.between(*self._blocks_around(timestamp), contract, topics):
            return event
        raise Refused(f"The node did not give the {name} event for number {number}.")

    def between(
        self, first: int, last: int, contract: str, topics: Sequence[str | None]
    ) -> Iterator[DecodedEvent]:
        """In order and with no times. Each range is asked for only when the one before it is used up."""
        pager = LogPager(self.node, [self.contracts.addresses[contract]], topics, span=SHORT_RANGE)
        for logs, _ in pager.pages(first, last):
            for log in logs:
                place = position(int(log.block_number, 16), int(log.log_index, 16))
                name, args = decode_event(contract, log.topics, log.data)
                yield DecodedEvent(place, self.set_number, contract, name, args, 0)

    def _blocks_around(self, timestamp: int) -> tuple[int, int]:
        """A range that holds every block of that time: a short one, unless very many blocks share it."""
        start = min(self.contracts.from_block, self.head)
        for step in count():
            bounds = first, last = self._bounds(timestamp, start)
            if last - first <= SHORT_RANGE:
                break
            # Blocks usually come at a steady pace. Where they do not, every second step halves the range.
            began, ended = self.time_of(first), self.time_of(last)
            guess = first + (last - first) * (timestamp - began) // max(ended - began, 1)
            middle = (first + last) // 2 if step % 2 else guess
            for block in (middle - SHORT_RANGE // 2, middle + SHORT_RANGE // 2):
                self.time_of(min(max(block, first), last))
            if step % 2 and self._bounds(timestamp, start) == bounds:
                break
        return bounds

    def _bounds(self, timestamp: int, start: int) -> tuple[int, int]:
        earlier = (block for block, time in self._times.items() if time < timestamp)
        later = (block for block, time in self._times.items() if time > timestamp)
        return max(earlier, default=start), min(later, default=self.head)


class DecisionLookup:
    """Reads single decisions of a set whose getters are known. Raises `NodeError`."""

    def __init__(self, network: Network, node: Node, contracts: Contracts) -> None:
        self.network, self.node, self.contracts = network, node, contracts
        self.events = EventFinder(network, node, contracts)

    def facts(self, number: int) -> DecisionFacts | None:
        """None if the log has no decision of that number."""
        log, board = self.contracts.log, self.contracts.board
        decisions, tasks = self._read(log.call("count"), board.call("count"))
        if not 0 < number <= decisions:
            return None
        logged, is_used = self._read(log.call("get", number), board.call("decisionUsed", number))
        self.events.read_head()
        recorded = self.events.at(logged["recordedAt"], abi.LOG, "Recorded", number)
        decision = decision_of(recorded)
        decision.recorded_at = logged["recordedAt"]
        task = self._task(decision, tasks) if decision.stage != Stage.CHANGE else None
        facts = published_facts(
            self.network, decision, logged, text_of(recorded, "payloadURI"), task, self.node.now()
        )
        if task:
            return self._with_task_events(facts, task, is_used)
        if decision.kind == Kind.CHANGE:
            return self._with_change_events(facts)
        if not _is_withheld(facts):
            return facts
        config, _ = self._then_or_now(board.call("config"), block_of(decision.first_event))
        return replace(facts, grade_threshold_bps=config["gradeThresholdBps"])

    def text_in_force(self) -> str:
        """The constitution of a set that holds one."""
        self.events.read_head()
        return self._text(self.node.read(self.contracts.executor.call("constitution")))

    def _text(self, digest: str) -> str:
        if digest == hash_of_text(self.network.constitution):
            return self.network.constitution
        published_at = self.node.read(self.contracts.executor.call("publishedAt", digest))
        event = self.events.at(published_at, abi.EXECUTOR, "ConstitutionPublished", int(digest, 16))
        return bytes(event.args["text"]).decode(errors="replace")

    def _versions(self, until: int) -> list[Version]:
        """The versions of the constitution that had come into force by that time, oldest first."""
        executor, found = self.contracts.executor, []
        numbers = range(1, self.node.read(executor.call("versionCount")) + 1)
        read = self._read(
            *(executor.call(name, n) for n in numbers for name in ("versionHash", "versionSetAt"))
        )
        for number, digest, at in zip(numbers, read[::2], read[1::2], strict=True):
            # Its number stands in for its position, unless it shares a second with the decision.
            if at < until or number == 1:
                found.append((number, at, digest))
            elif at == until:
                event = self.events.at(at, abi.EXECUTOR, "ConstitutionSet", int(digest, 16))
                found.append((event.position, at, digest))
        texts = {digest: self._text(digest) for *_, digest in found}
        return versions_from(self.events.set_number, found, texts)

    def _read(self, *calls: Call) -> list[Any]:
        return self.node.read_all(list(calls))

    def _then_or_now(self, call: Call, block: int) -> tuple[Any, bool]:
        """The getter's value at that block and True or, if the node has pruned it, today's and False."""
        try:
            return self.node.read_all([call], block)[0], True
        except Pruned:
            return self.node.read(call), False

    def _task(self, decision: Decision, tasks: int) -> Task | None:
        # The subject is a hash of the task's number, and the record may be missing or lie about it.
        numbers = (
            each for each in range(tasks, 0, -1) if self.contracts.task_subject(each) == decision.subject
        )
        if (number := next(numbers, None)) is None:
            return None
        state = self.node.read(self.contracts.board.call("get", number))
        posted = self.events.at(state["postedAt"], abi.BOARD, "Posted", number)
        decision.threshold_bps = state[_THRESHOLDS[Kind(decision.kind)]]
        task = Task(
            id=row_id(posted.set_number, number),
            first_event=posted.position,
            status=state["status"],
            house=state["poster"] == self.contracts.executor.address,
            bounty=state["bounty"],
            brief_hash=state["briefHash"],
            result_hash=state["resultHash"],
            accepted=state["accepted"],
            graded_at=state["gradedAt"] or None,
            disputed_at=state["disputedAt"] or None,
        )
        task.brief_uri = text_of(posted, "briefURI")
        if task.work_is_public:
            task.revealed_at = task.graded_at
        return task

    def _with_task_events(self, facts: DecisionFacts, task: Task, is_used: bool) -> DecisionFacts:
        decision, block = facts.decision, block_of(facts.decision.first_event)
        topics = [None, word(task.number)]
        if task.status == Status.PAID and task.disputed_at and not task.house and _is_withheld(facts):
            # Disputed work becomes public anew when it is paid, and the brain's time to notice starts then.
            later = self.events.between(block, self.events.head, abi.BOARD, topics)
            paid = next((each.position for each in later if each.name == "BountyPaid"), None)
            task.revealed_at = self.events.time_of(self.events.head if paid is None else block_of(paid))
        applied = self._applying(decision, abi.BOARD, topics) if is_used else None
        if applied is None:
            return facts
        decision.applied_event = applied.position
        if applied.name == "AppealRuled":
            decision.stage = Stage.APPEAL
        elif applied.name == "Ruled" and not applied.args["confident"] and task.graded_at:
            # An unsure ruling keeps the grade, which the getter may no longer hold.
            task.accepted = self.events.at(task.graded_at, abi.BOARD, "WorkGraded", task.number).args[
                "accepted"
            ]
        return replace(facts, applied=[applied])

    def _with_change_events(self, facts: DecisionFacts) -> DecisionFacts:
        decision, contracts = facts.decision, self.contracts
        if contracts.features.amendments:
            facts = replace(facts, versions=self._versions(until=decision.recorded_at))
        users = [name for name in (abi.EXECUTOR, abi.BONDS) if contracts.has(name)]
        used = self._read(*(contracts.contract(name).call("decisionUsed", decision.number) for name in users))
        topics = [None, None, word(decision.number)]
        found = (
            self._applying(decision, name, topics)
            for name, is_used in zip(users, used, strict=True)
            if is_used
        )
        applied, proposal = {event.name: event for event in found if event}, None
        if settled := applied.get("Settled"):
            proposal = Proposal(id=row_id(settled.set_number, settled.args["id"]))
            decision.threshold_bps = self.node.read(contracts.bonds.call("get", proposal.number))[
                "thresholdBps"
            ]
        elif queued := applied.get("Queued"):
            call = contracts.executor.call("changeThresholdBps")
            threshold, is_of_then = self._then_or_now(call, block_of(queued.position))
            # Today's threshold may have been raised since, so falling short of it shows nothing.
            decision.threshold_bps = threshold if is_of_then or decision.confidence_bps >= threshold else 0
        return replace(facts, applied=list(applied.values()), proposal=proposal)

    def _applying(self, decision: Decision, contract: str, topics: list[str | None]) -> DecodedEvent | None:
        """The contract's event that names the decision. It nearly always follows within a few blocks."""
        later = self.events.between(block_of(decision.first_event), self.events.head, contract, topics)
        return next((each for each in later if each.args.get("decisionId") == decision.number), None)


def _is_withheld(facts: DecisionFacts) -> bool:
    return isinstance(facts.copy, RecordCopy) and facts.copy.withheld_at is not None
