"""The facts about any decision, from a node and the brain's server alone. Needs no database."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from decisions.documents.brief import Brief
from governance.audit.facts import NO_TASK, DecisionFacts, Logged, Missing, by_decision, read_logged
from governance.audit.history import WorkerHistory
from governance.audit.published import Altered, fetch_record
from governance.chain import contents
from governance.chain.network import Network
from governance.chain.rpc import Node
from governance.constitution.floors import Floors
from governance.constitution.rules import constitution
from governance.mirror import bulk
from governance.mirror.fold import DecodedEvent, State, about, fold
from governance.mirror.reading import LogReader
from governance.mirror.sets import read_settings
from governance.models import Decision, Proposal, Task
from governance.models.decisions import Kind

FETCHES_AT_ONCE = 8


def _initial_settings(
    network: Network, node: Node, events: Sequence[DecodedEvent]
) -> dict[int, dict[str, Any]]:
    """A setting that no event has ever announced still has the value that it started with."""
    announced = State(network)
    fold(announced, (event for event in events if about(event).startswith("settings:")))
    return {
        (number := network.number_of(contracts)): {
            name: value
            for name, value in read_settings(node, contracts).items()
            if name not in announced.settings(number)
        }
        for contracts in network.sets
    }


class ChainReader:
    """A network's whole history, in memory. Raises `NetworkError`, `NodeError` and `Gap`."""

    def __init__(self, network: Network, node: Node) -> None:
        self.network, self.node = network, node
        node.require_chain(network.chain_id)
        self.head, reader = node.block(), LogReader(network, node)
        ranges = reader.ranges(reader.first_block, self.head.number)
        events = [event for logs in ranges for _, event in reader.decode(logs)]
        initial = _initial_settings(network, node, events)
        self.state, self.history = State(network, initial), WorkerHistory(network, initial)
        fold(self.state, events)
        self.history.extend(events)
        self.now = node.now()
        self._events = {event.position: event for event in events}
        self._applying = by_decision(events)
        self._known_rules = {constitution(Floors.of(network)).hash}

    @property
    def decisions(self) -> dict[int, Decision]:
        """By key, in the chain's order."""
        return self.state.rows[Decision]

    def facts(self, decisions: Sequence[Decision]) -> Iterator[DecisionFacts]:
        """As an outsider sees them, even on a network that this install operates."""
        with ThreadPoolExecutor(FETCHES_AT_ONCE) as pool:
            for chunk in bulk.chunks(decisions, 100):
                logged = read_logged(self.node, chunk, self.head.number, self.head.hash)
                yield from pool.map(self._facts, chunk, logged)

    def _text(self, event_position: int, argument: str) -> str:
        return str(self._events[event_position].args[argument].decode(errors="replace"))

    def _brief(self, task: Task) -> Brief | Missing:
        uri = self._text(task.first_event, "briefURI")
        try:
            return contents.parse_brief(
                contents.brief_bytes(uri, task.brief_hash, self.network.trusted_origins)
            )
        except contents.Unreadable as error:
            return Missing.of(error)

    def _facts(self, decision: Decision, logged: Logged) -> DecisionFacts:
        task, uri = self.state.find(Task, decision.task_id), self._text(decision.first_event, "payloadURI")
        copy = fetch_record(uri, decision.payload_hash, self.network, self.now)
        return DecisionFacts(
            contracts=decision.contracts,
            decision=decision,
            logged=logged,
            payload_uri=uri,
            copy=copy.lack if isinstance(copy, Altered) else copy,
            history=self.history,
            known_rules=self._known_rules,
            task=task,
            brief=self._brief(task) if task else NO_TASK,
            private=task is not None and decision.kind != Kind.HIRE and task.revealed_event is None,
            proposal=self.state.find(Proposal, decision.proposal_id),
            applied=self._applying.get(decision.id, ()),
        )
