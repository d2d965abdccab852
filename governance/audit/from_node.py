"""The facts about every decision, from a node and the brain's server alone. Needs no database."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

from decisions.batches import chunks
from decisions.documents.brief import Brief
from governance.audit.facts import NO_TASK, DecisionFacts, Logged, Missing, by_decision, read_logged
from governance.audit.history import WorkerHistory
from governance.audit.published import AlteredRecord, fetch_record
from governance.chain import contents
from governance.chain.logs import Log
from governance.chain.network import Contracts, Network
from governance.chain.rpc import LogPager, Node
from governance.constitution.presets import rules_in_file
from governance.constitution.text import hash_of_text
from governance.constitution.versions import Version, versions_from
from governance.mirror.fold import DecodedEvent, State, about, fold
from governance.mirror.reading import LogReader
from governance.mirror.sets import read_settings
from governance.models import Decision, Proposal, Task
from governance.models.decisions import Kind
from governance.models.events import block_of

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


def text_of(event: DecodedEvent, argument: str) -> str:
    return str(event.args[argument].decode(errors="replace"))


def _brief(network: Network, task: Task) -> Brief | Missing:
    try:
        return contents.parse_brief(
            contents.brief_bytes(task.brief_uri, task.brief_hash, network.trusted_origins)
        )
    except contents.Unreadable as error:
        return Missing.brief(error)


def published_facts(
    network: Network, decision: Decision, logged: Logged, uri: str, task: Task | None, now: int
) -> DecisionFacts:
    """Fetches the record and the brief as an outsider does, even on a network that this install operates."""
    copy = fetch_record(decision, uri, network, now)
    return DecisionFacts(
        contracts=decision.contracts,
        decision=decision,
        logged=logged,
        payload_uri=uri,
        copy=copy.missing if isinstance(copy, AlteredRecord) else copy,
        history=None,
        known_rules={rules_in_file(network).hash},
        task=task,
        brief=_brief(network, task) if task else NO_TASK,
        private=task is not None and decision.kind != Kind.HIRE and not task.work_is_public,
    )


def _versions_among(events: Sequence[DecodedEvent]) -> dict[int, list[Version]]:
    """The versions of each set's constitution, from a whole history."""
    found = defaultdict(list)
    for event in events:
        if event.name == "ConstitutionSet":
            found[event.set_number].append((event.position, event.timestamp, event.args["hash"]))
    published = (each.args["text"] for each in events if each.name == "ConstitutionPublished")
    texts = {hash_of_text(text): text for text in (raw.decode(errors="replace") for raw in published)}
    return {number: versions_from(number, each, texts) for number, each in found.items()}


class ChainReader:
    """A network's history, in memory. Raises `NodeError` and `Gap`."""

    def __init__(self, network: Network, node: Node, only: Contracts | None = None) -> None:
        """Given `only`, it reads that set alone, and so knows no worker's whole track record."""
        self.network, self.node, self._is_whole = network, node, only is None
        self.head, reader = node.block(), LogReader(network, node)
        if only:
            pages = LogPager(node, list(only.names)).pages(only.from_block, self.head.number)
            ranges: Iterator[list[Log]] = (logs for logs, _ in pages)
        else:
            ranges = reader.ranges(reader.first_block, self.head.number)
        events = [event for logs in ranges for _, event in reader.decode(logs)]
        initial = _initial_settings(network, node, events)
        self.state, self.history = State(network, initial), WorkerHistory(network, initial)
        fold(self.state, events)
        self.history.extend(events)
        self.now = node.now()
        self._events = {event.position: event for event in events}
        self._applying = by_decision(events)
        self._versions = _versions_among(events)

    @property
    def decisions(self) -> dict[int, Decision]:
        """By key, in the chain's order."""
        return self.state.rows[Decision]

    def facts(self, decisions: Sequence[Decision]) -> Iterator[DecisionFacts]:
        with ThreadPoolExecutor(FETCHES_AT_ONCE) as pool:
            for chunk in chunks(decisions, 100):
                logged = read_logged(self.node, chunk, self.head.number, self.head.hash)
                yield from pool.map(self._facts, chunk, logged)

    def _facts(self, decision: Decision, logged: Logged) -> DecisionFacts:
        if task := self.state.find(Task, decision.task_id):
            task.brief_uri = text_of(self._events[task.first_event], "briefURI")
        uri = text_of(self._events[decision.first_event], "payloadURI")
        return replace(
            published_facts(self.network, decision, logged, uri, task, self.now),
            versions=self._versions.get(decision.set_number, ()),
            history=self.history if self._is_whole else None,
            proposal=self.state.find(Proposal, decision.proposal_id),
            applied=self._applying.get(decision.id, ()),
            grade_threshold_bps=self.history.grade_threshold(
                decision.set_number, block_of(decision.first_event)
            ),
        )
