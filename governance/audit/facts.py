"""Everything that the verifier is told about one decision. Its rows need not come from a database."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from decisions.documents.brief import Brief
from decisions.records.verdicts import Check, CheckStatus
from governance.audit.history import WorkerHistory
from governance.chain.contents import Unreadable
from governance.chain.network import Contracts
from governance.chain.rpc import Node, NodeError
from governance.mirror.fold import DecodedEvent
from governance.models import Decision, Proposal, Task
from governance.models.sets import row_id


@dataclass(frozen=True)
class Missing:
    """Why something is not at hand, and what that makes of the checks that need it."""

    status: CheckStatus
    sentence: str

    @classmethod
    def of(cls, error: Unreadable) -> "Missing":
        return cls(CheckStatus.SKIP if error.final else CheckStatus.UNAVAILABLE, str(error))

    def check(self, name: str) -> Check:
        return Check(name, self.status, self.sentence)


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
    contracts: Contracts
    decision: Decision
    logged: Logged
    payload_uri: str
    copy: RecordCopy | Missing
    history: WorkerHistory
    known_rules: Collection[str]
    """The hashes of the constitution's known versions."""
    task: Task | None = None
    brief: Brief | Missing = NO_TASK
    private: bool = False
    """Whether the chain shows the work that it judges to be private."""
    proposal: Proposal | None = None
    applied: Sequence[DecodedEvent] = ()
    """The events that name it."""
    ours: bool = False
    hash_of_block: Callable[[int], str | None] | None = None
    """Asks the node. It gives None for a block past the head."""


def by_decision(events: Iterable[DecodedEvent]) -> dict[int, list[DecodedEvent]]:
    """The events that name a decision, under that decision's key."""
    naming = defaultdict(list)
    for event in events:
        if "decisionId" in event.args:
            naming[row_id(event.set_number, event.args["decisionId"])].append(event)
    return naming


def read_logged(node: Node, decisions: Sequence[Decision], block: int, block_hash: str) -> list[Logged]:
    """Each decision as its contract holds it, provided that the node's chain still has that block."""
    calls = {
        each.id: each.contracts.log.call("get", each.number)
        for each in decisions
        if each.contracts.has_known_getters
    }
    missing = Missing(CheckStatus.UNAVAILABLE, "The node did not give this decision from the contract.")
    try:
        answers = dict(zip(calls, node.try_all(list(calls.values())), strict=True))
        if calls and node.block(block).hash != block_hash:
            answers = dict.fromkeys(calls)
    except NodeError:
        answers = dict.fromkeys(calls)
    old = Missing(CheckStatus.SKIP, "Only the events of so old a contract set can be relied on.")
    found = {key: answer if isinstance(answer, Mapping) else missing for key, answer in answers.items()}
    return [found.get(each.id, old) for each in decisions]
