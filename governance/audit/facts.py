"""Everything that the verifier is told about one decision. Its rows need not come from a database."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from http import HTTPStatus
from typing import Any

from decisions.documents.brief import Brief
from decisions.keccak import keccak_hex
from decisions.records.verdicts import Check, CheckStatus, OutageCause
from governance.audit.history import WorkerHistory
from governance.chain.contents import Unreadable
from governance.chain.network import Contracts
from governance.chain.rpc import Node, NodeError
from governance.constitution.versions import Version
from governance.mirror.fold import DecodedEvent
from governance.models import Decision, Proposal, Task
from governance.models.sets import row_id


@dataclass(frozen=True)
class Missing:
    """Stands for something that is not at hand, and gives the result of each check that needs it."""

    status: CheckStatus
    sentence: str
    cause: OutageCause | None = None

    @classmethod
    def outage(cls, cause: OutageCause, sentence: str) -> "Missing":
        return cls(CheckStatus.UNAVAILABLE, sentence, cause)

    @classmethod
    def brief(cls, error: Unreadable) -> "Missing":
        """A brief that is gone, or at a location that is refused, is its poster's affair and no outage."""
        if error.final or error.status == HTTPStatus.NOT_FOUND:
            return cls(CheckStatus.SKIP, str(error))
        return cls.outage(OutageCause.BRIEF, str(error))

    def check(self, name: str) -> Check:
        return Check(name, self.status, self.sentence, self.cause)


NO_TASK = Missing(CheckStatus.SKIP, "This decision is about no task on the board.")


@dataclass(frozen=True)
class RecordCopy:
    """A record's bytes."""

    body: bytes
    withheld_at: int | None = None
    """The chain time at which the brain served this withheld form. None for a whole record."""


Logged = Mapping[str, Any] | Missing
"""What `DecisionLog.get` answers."""


@dataclass(frozen=True)
class DecisionFacts:
    """A decision, its record, and what the chain holds about its subject."""

    contracts: Contracts
    decision: Decision
    logged: Logged
    payload_uri: str
    copy: RecordCopy | Missing
    history: WorkerHistory | None
    """None when one decision is read alone."""
    known_rules: Collection[str]
    """The hashes of the constitution's known versions."""
    versions: Sequence[Version] = ()
    """For a change in a set that holds its constitution: the versions on chain, at least up to its block."""
    task: Task | None = None
    brief: Brief | Missing = NO_TASK
    private: bool = False
    """Whether the chain shows the work that it judges to be private."""
    proposal: Proposal | None = None
    applied: Sequence[DecodedEvent] = ()
    """The events that name it."""
    grade_threshold_bps: int = 0
    """For a grade with no task: the board's, at the decision's block. 0 where it is not known."""
    ours: bool = False
    """Whether this install's brain wrote the record."""
    hash_of_block: Callable[[int], str | None] | None = None
    """Asks the node. It gives None for a block past the head."""


class OutsideWork(StrEnum):
    """The ways in which BrainChain grades work that is no task on its board."""

    PAID = "paid grade"
    ACP = "ACP grade"


ACP_CHAINS = (8453, 84532, 4663, 46630)


def outside_subjects(number: int) -> dict[str, OutsideWork]:
    """Each subject that the chain may hold for the outside work with this id."""
    jobs = {_labelled_hash("acp-evaluation", chain, number): OutsideWork.ACP for chain in ACP_CHAINS}
    return {_labelled_hash("x402-grade", number): OutsideWork.PAID, **jobs}


def _labelled_hash(label: str, *numbers: int) -> str:
    """Solidity's `keccak256(abi.encode(label, numbers...))`, for a label of at most 32 bytes."""
    words = (32 * (1 + len(numbers)), *numbers, len(label))
    return keccak_hex(b"".join(each.to_bytes(32) for each in words) + label.encode().ljust(32, b"\0"))


def by_decision(events: Iterable[DecodedEvent]) -> dict[int, list[DecodedEvent]]:
    """The events that name a decision, under that decision's key."""
    naming = defaultdict(list)
    for event in events:
        if "decisionId" in event.args:
            naming[row_id(event.set_number, event.args["decisionId"])].append(event)
    return naming


def logged_form(decision: Decision) -> dict[str, Any]:
    """What `DecisionLog.get` should answer, going by the decision's event."""
    return {
        "kind": decision.kind,
        "subject": decision.subject,
        "inputHash": decision.input_hash,
        "answer": decision.answer,
        "confidenceBps": decision.confidence_bps,
    }


def differs_from_event(decision: Decision, logged: Mapping[str, Any]) -> bool:
    return any(logged[name] != value for name, value in logged_form(decision).items())


def read_logged(node: Node, decisions: Sequence[Decision], block: int, block_hash: str) -> list[Logged]:
    """Each decision as its contract holds it. The events came from the chain that ends in that block."""
    known = [each for each in decisions if each.contracts.features.known_getters]
    try:
        answers = (
            node.try_all([each.contracts.log.call("get", each.number) for each in known]) if known else []
        )
        found = {
            each.id: answer
            for each, answer in zip(known, answers, strict=True)
            if isinstance(answer, Mapping)
        }
        differs = any(differs_from_event(each, found[each.id]) for each in known if each.id in found)
        if differs and node.block(block).hash != block_hash:
            # After a reorg, an id may be another decision's.
            found = {}
    except NodeError:
        found = {}
    outage = Missing.outage(OutageCause.NODE, "The node did not give this decision from the contract.")
    old = Missing(CheckStatus.SKIP, "Only the events of so old a contract set can be relied on.")
    return [
        found.get(each.id, outage if each.contracts.features.known_getters else old) for each in decisions
    ]
