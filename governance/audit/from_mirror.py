"""The facts about a batch of decisions, from the mirror and the archive, in a few queries."""

from collections.abc import Sequence
from functools import partial

from django.db.models import Q

from decisions.documents import data_uri
from decisions.documents.brief import Brief
from decisions.records.verdicts import CheckStatus, OutageCause
from governance.archive.briefs import stored_brief
from governance.archive.constitutions import chain_versions
from governance.archive.visibility import may_see
from governance.audit import history
from governance.audit.facts import NO_TASK, DecisionFacts, Logged, Missing, RecordCopy, by_decision
from governance.audit.history import WorkerHistory
from governance.audit.published import AlteredRecord
from governance.chain.contents import Unreadable
from governance.chain.logs import decode_event
from governance.chain.network import Network
from governance.chain.rpc import Node
from governance.constitution.presets import rules_in_file
from governance.mirror.fold import DecodedEvent
from governance.models import (
    Ask,
    Change,
    Constitution,
    ContractSet,
    Cursor,
    Decision,
    Download,
    Event,
    Proposal,
    Record,
    Result,
    Task,
)
from governance.models.audits import DownloadKind
from governance.models.decisions import Kind
from governance.models.events import block_of


def _hash_of_block(node: Node, number: int) -> str | None:
    (block,) = node.blocks([number])
    return block.hash if block else None


class StoredHistory:
    """A history that keeps up with the stored events, and starts again when they were taken back."""

    def __init__(self, network: Network) -> None:
        self.network = network
        self.forget()

    def forget(self) -> None:
        initial = ContractSet.objects.values_list("number", "initial_settings")
        self.history = WorkerHistory(self.network, {number: values or {} for number, values in initial})
        self._last = (-1, "")

    def catch_up(self) -> None:
        place, transaction = self._last
        if place < 0 or not Event.objects.filter(id=place, transaction_hash=transaction).exists():
            self.forget()
        events = Event.objects.filter(name__in=history.EVENTS).order_by("id")
        columns = events.values_list("id", "set_number", "contract", "topics", "data", "transaction_hash")
        while rows := list(columns.filter(id__gt=self._last[0])[:2_000]):
            self.history.extend(
                DecodedEvent(
                    at, number, contract, *decode_event(contract, topics.split(), f"0x{data.hex()}"), 0
                )
                for at, number, contract, topics, data, _ in rows
            )
            self._last = rows[-1][0], rows[-1][-1]


class MirrorReader:
    """Reads the facts about a batch of decisions. Afterwards `wanted` lists what should be downloaded."""

    def __init__(self, network: Network, decisions: Sequence[Decision]) -> None:
        self.network, self.decisions, self.cursor = network, decisions, Cursor.load()
        self.wanted: list[Download] = []
        hashes = [each.payload_hash for each in decisions]
        self._records = Record.objects.in_bulk(hashes)
        self._ours = set(Ask.objects.filter(record__in=hashes).values_list("record", flat=True))
        self._tasks = Task.objects.in_bulk({each.task_id for each in decisions} - {None})
        self._proposals = Proposal.objects.in_bulk({each.proposal_id for each in decisions} - {None})
        downloads = Download.objects.filter(
            Q(kind=DownloadKind.RECORD, row__in=[each.id for each in decisions])
            | Q(kind=DownloadKind.BRIEF, row__in=self._tasks)
        )
        self._downloads = {(each.kind, each.row, each.hash): each for each in downloads}
        self._events = Event.objects.in_bulk(self._positions() - {None})
        self._applying = by_decision(map(DecodedEvent.of, self._events.values()))
        self._briefs: dict[int, Brief | Missing] = {}

    def _positions(self) -> set[int | None]:
        on_changes = [each.id for each in self.decisions if each.kind == Kind.CHANGE]
        tasks = self._tasks.values()
        return {
            *(each.first_event for each in (*self.decisions, *tasks)),
            *(each.applied_event for each in self.decisions),
            *(each.submitted_event for each in tasks if not self.network.operated),
            *(each.closed_event for each in self._proposals.values()),
            *Change.objects.filter(decision__in=on_changes).values_list("first_event", flat=True),
        }

    def facts(self, logged: Sequence[Logged], node: Node, history: WorkerHistory) -> list[DecisionFacts]:
        """The facts about each decision. `logged` holds the contract's answer for each decision."""
        rules = set(Constitution.objects.values_list("hash", flat=True))
        rules.add(rules_in_file(self.network).hash)
        on_changes = {each.set_number for each in self.decisions if each.kind == Kind.CHANGE}
        versions = {number: chain_versions(self.network, number) for number in on_changes}
        found = []
        for decision, answer in zip(self.decisions, logged, strict=True):
            task = self._tasks.get(decision.task_id)
            uri = self._events[decision.first_event].text("payloadURI")
            private = task is not None and decision.kind != Kind.HIRE and not may_see(task, None, self.cursor)
            facts = DecisionFacts(
                contracts=self.network.numbered(decision.set_number),
                decision=decision,
                logged=answer,
                payload_uri=uri,
                copy=self._copy(decision, uri, private),
                history=history,
                known_rules=rules,
                versions=versions.get(decision.set_number, ()),
                task=task,
                brief=self._brief(task) if task else NO_TASK,
                private=private,
                proposal=self._proposals.get(decision.proposal_id),
                applied=self._applying.get(decision.id, ()),
                grade_threshold_bps=history.grade_threshold(
                    decision.set_number, block_of(decision.first_event)
                ),
                ours=decision.payload_hash in self._ours,
                hash_of_block=partial(_hash_of_block, node),
            )
            found.append(facts)
        if not self.network.operated:
            self._want_results()
        return found

    def _copy(self, decision: Decision, uri: str, private: bool) -> RecordCopy | Missing:
        record = self._records.get(decision.payload_hash)
        download = self._downloads.get((DownloadKind.RECORD, decision.id, decision.payload_hash))
        if record and not record.withheld:
            return RecordCopy(bytes(record.body))
        # No event makes outside work public, so a withheld copy of it that was accepted once is final.
        if record and (private or (decision.task_id is None and download is None)):
            return RecordCopy(bytes(record.body), 0)
        if download is None:
            download = Download.of(DownloadKind.RECORD, decision.id, decision.payload_hash, uri)
            self.wanted.append(download)
        if download.served_hash:
            return AlteredRecord(download.served_hash).missing
        if download.cause:
            return Missing.outage(OutageCause(download.cause), download.problem)
        if record and download.withheld_at is not None:
            return RecordCopy(bytes(record.body), download.withheld_at)
        return Missing.outage(OutageCause.FETCHING, "The record is being fetched.")

    def _brief(self, task: Task) -> Brief | Missing:
        if task.id not in self._briefs:
            task.brief_uri = self._events[task.first_event].text("briefURI")
            try:
                self._briefs[task.id] = stored_brief(task) or self._why_no_brief(task)
            except Unreadable as error:
                self._briefs[task.id] = Missing.brief(error)
        return self._briefs[task.id]

    def _why_no_brief(self, task: Task) -> Missing:
        download = self._downloads.get((DownloadKind.BRIEF, task.id, task.brief_hash))
        if task.title is not None:
            return Missing(CheckStatus.SKIP, "The brief is at a location that is not fetched.")
        if download is None or not download.cause:
            return Missing.outage(OutageCause.FETCHING, "The brief is being fetched.")
        if download.cause == OutageCause.NOT_FOUND:
            return Missing(CheckStatus.SKIP, download.problem)
        return Missing.outage(OutageCause.BRIEF, download.problem)

    def _want_results(self) -> None:
        public = [task for task in self._tasks.values() if may_see(task, None, self.cursor)]
        held = Result.objects.filter(hash__in=[task.result_hash for task in public])
        owners = set(held.values_list("contract_set", "task_number", "hash"))
        for task in public:
            uri = self._events[task.submitted_event].text("resultURI")
            if (task.set_number, task.number, task.result_hash) not in owners and not data_uri.is_data_uri(
                uri
            ):
                self.wanted.append(Download.of(DownloadKind.RESULT, task.id, task.result_hash, uri))
