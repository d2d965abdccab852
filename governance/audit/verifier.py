"""Gives every mirrored decision a verdict, and keeps it true as the chain moves on."""

import time
from collections import defaultdict
from collections.abc import Mapping, Sequence

from django.db import transaction
from django.db.models import Count, Exists, OuterRef
from django.template.defaultfilters import pluralize

from decisions.backoff import backoff
from decisions.batches import chunks
from decisions.records.verdicts import Check, CheckStatus, OutageCause, Verdict
from decisions.records.verification import Verification
from governance.alerts import Severity, raise_alert
from governance.archive.constitutions import note_version
from governance.audit.checks import WITHHOLDING, verify
from governance.audit.facts import (
    DecisionFacts,
    Logged,
    RecordCopy,
    differs_from_event,
    logged_form,
    read_logged,
)
from governance.audit.from_mirror import MirrorReader, StoredHistory
from governance.chain.network import Network
from governance.chain.pacing import Priority, priority
from governance.chain.rpc import Node
from governance.chain.units import DAY, HOUR
from governance.models import Alert, Audit, Checklist, Cursor, Decision, Download, Event, VerdictCount
from governance.models.audits import DownloadKind
from governance.models.decisions import Kind
from governance.models.events import block_of, position
from governance.models.indexes import first_rows
from governance.models.proposals import Bond

BATCH = 200
HISTORY_ALERT, LISTED_IN_ALERT = "mismatch:history", 5
REMEMBERED_DECISIONS = 50_000
# Counting reads every decision, so it waits this many times as long as the last count took.
REST = 50
MOST_RULES, MOST_RULE_TEXT, HIGHEST_VERSION = 100, 50_000, 10**6

Verified = tuple[DecisionFacts, Verification]


class Verifier:
    """The loop in `follow` that verifies decisions. It waits until the mirror has the whole history."""

    def __init__(self, network: Network, node: Node) -> None:
        self.network, self.node = network, node
        self._past = StoredHistory(network)
        self._seen_version, self._uncounted, self._count_at = -1, True, 0.0
        self._history_until = Audit.load().history_until
        # Decisions that the contract was seen to hold as their events give them, which never changes.
        self._confirmed: set[tuple[object, ...]] = set()

    @priority(Priority.BACKGROUND)
    def step(self) -> int:
        """Verify all that is due, and return how many that was."""
        done = 0
        while not (cursor := Cursor.load()).is_behind:
            if self._history_until is None:
                self._history_until = cursor.block
                Audit.note(history_until=cursor.block)
            if not done and cursor.version != self._seen_version:
                _wake_overtaken()
                self._seen_version, self._uncounted = cursor.version, True
            if decisions := _due():
                self._verify(decisions)
                done, self._uncounted = done + len(decisions), True
            self._count()
            if len(decisions) < BATCH:
                break
        return done

    def _verify(self, decisions: Sequence[Decision], *, afresh: bool = False) -> None:
        if any(
            each.kind == Kind.HIRE or (each.kind == Kind.GRADE and not each.task_id) for each in decisions
        ):
            self._past.catch_up()
        batch = MirrorReader(self.network, decisions)
        verified = [
            (facts, verify(facts))
            for facts in batch.facts(self._logged(decisions, batch.cursor), self.node, self._past.history)
        ]
        failed = {
            check.name for _, found in verified for check in found.checks if check.status is CheckStatus.FAIL
        }
        if failed & {"offers", "track records"} and not afresh:
            # The history does not notice events that were filled in behind it.
            self._past.forget()
            return self._verify(decisions, afresh=True)
        with transaction.atomic():
            Download.objects.bulk_create(batch.wanted, ignore_conflicts=True)
            return self._store(_unchanged(verified), batch.cursor)

    def _logged(self, decisions: Sequence[Decision], cursor: Cursor) -> list[Logged]:
        """A decision is verified several times in its life, and the node is asked about it once."""
        if len(self._confirmed) > REMEMBERED_DECISIONS:
            self._confirmed.clear()
        keys = {each.id: (each.id, *logged_form(each).values()) for each in decisions}
        unread = [each for each in decisions if keys[each.id] not in self._confirmed]
        read = dict(zip(unread, read_logged(self.node, unread, cursor.block, cursor.block_hash), strict=True))
        for decision, logged in read.items():
            if isinstance(logged, Mapping) and not differs_from_event(decision, logged):
                self._confirmed.add(keys[decision.id])
        return [read[each] if each in read else logged_form(each) for each in decisions]

    def _store(self, verified: Sequence[Verified], cursor: Cursor) -> None:
        keys = [facts.decision.id for facts, _ in verified]
        tries = dict(Checklist.objects.filter(pk__in=keys).values_list("pk", "tries"))
        by_verdict, checklists = defaultdict(list), []
        for facts, found in verified:
            decision, verdict = facts.decision, found.verdict
            if verdict != decision.verdict:
                by_verdict[verdict].append(decision.id)
            earlier = tries.get(decision.id, 0) if verdict == decision.verdict else 0
            checklists.append(_checklist(facts, found, earlier + 1, cursor))
            if verdict is Verdict.MISMATCH and self._is_news(decision):
                _alert(decision, found)
            elif verdict is Verdict.MATCH and not self.network.operated:
                _collect_rules(decision, found)
        Checklist.objects.filter(pk__in=tries).delete()
        Checklist.objects.bulk_create(checklists)
        withheld = [
            facts.decision.id for facts, found in verified if not facts.task and _is_rightly_withheld(found)
        ]
        Download.objects.filter(kind=DownloadKind.RECORD, row__in=withheld).delete()
        for verdict, changed in by_verdict.items():
            Decision.objects.filter(id__in=changed).update(verdict=verdict.value)

    def _is_news(self, decision: Decision) -> bool:
        """Whether its mismatch gets an alert of its own: it is new, or it had passed until now."""
        is_history = block_of(decision.first_event) <= (self._history_until or 0)
        return not is_history or decision.verdict in (Verdict.MATCH, Verdict.WITHHELD)

    def _count(self) -> None:
        started = time.monotonic()
        if not self._uncounted or started < self._count_at:
            return
        counts = dict.fromkeys(("", *Verdict), 0) | dict(
            Decision.objects.values_list("verdict").annotate(Count("id"))
        )
        unverified = Decision.objects.filter(id=OuterRef("pk"), verdict=Verdict.UNVERIFIED)
        outages = Checklist.objects.filter(Exists(unverified), cause__gt="")
        causes = dict(outages.values_list("cause").annotate(Count("pk")))
        if counts[Verdict.MISMATCH]:
            _alert_on_history(self._history_until or 0)
        self._uncounted, self._count_at = False, started + REST * (time.monotonic() - started)
        rows = [
            VerdictCount(verdict, count, causes if verdict == Verdict.UNVERIFIED else {})
            for verdict, count in counts.items()
        ]
        VerdictCount.objects.bulk_create(
            rows, update_conflicts=True, unique_fields=["verdict"], update_fields=["count", "by_cause"]
        )


def _wake_overtaken() -> None:
    later = Event.objects.filter(about=OuterRef("awaits"), id__gt=OuterRef("seen_event"))
    if keys := list(Checklist.objects.filter(Exists(later), awaits__gt="").values_list("pk", flat=True)):
        for chunk in chunks(keys):
            Checklist.objects.filter(pk__in=chunk).update(due_at=0, awaits="")


def _due() -> list[Decision]:
    """The newest decisions with no verdict, and then those whose verdict may have changed."""
    decisions = list(first_rows(Decision.objects.filter(verdict=""), ["-id"], BATCH))
    due = Checklist.objects.filter(due_at__lte=int(time.time())).order_by("due_at")
    keys = set(due.values_list("pk", flat=True)[: BATCH - len(decisions)]) - {each.id for each in decisions}
    again = Decision.objects.in_bulk(keys)
    if dropped := keys - again.keys():
        Checklist.objects.filter(pk__in=dropped).delete()
    return [*decisions, *again.values()]


def _unchanged(verified: Sequence[Verified]) -> list[Verified]:
    """The decisions that are still as they were verified. One that is being written waits a step."""
    rows = Decision.objects.filter(id__in=[facts.decision.id for facts, _ in verified])
    fields = ("id", "first_event", "payload_hash", "applied_event")
    now = set(rows.select_for_update(skip_locked=True).values_list(*fields))
    return [each for each in verified if tuple(getattr(each[0].decision, name) for name in fields) in now]


def _checklist(facts: DecisionFacts, found: Verification, tries: int, cursor: Cursor) -> Checklist:
    decision, task, proposal, now = facts.decision, facts.task, facts.proposal, int(time.time())
    checklist = Checklist(
        decision.id, Checklist.pack(found.checks), now, tries=tries, cause=found.cause or ""
    )
    if task and decision.kind != Kind.HIRE and not task.is_settled:
        checklist.awaits, checklist.seen_event = task.about, task.last_event
    elif proposal and proposal.state == Bond.OPEN:
        checklist.awaits, checklist.seen_event = proposal.about, proposal.first_event

    is_whole = isinstance(facts.copy, RecordCopy) and facts.copy.withheld_at is None
    is_incomplete = found.verdict is Verdict.UNVERIFIED or not (is_whole or found.verdict is Verdict.WITHHELD)
    lags = task is not None and not (is_whole or facts.private)
    unconfirmed = facts.private and task is not None and task.revealed_event is not None
    # No event on the decision's own row tells of its being queued.
    to_be_queued = (
        decision.kind == Kind.CHANGE and decision.is_yes and cursor.now < decision.recorded_at + 600
    )
    if found.cause is OutageCause.LOST:
        return checklist
    if is_incomplete or lags or unconfirmed or to_be_queued:
        checklist.due_at = now + backoff(tries, first=1, longest=6 * HOUR)
    elif facts.private:
        # A reorg can make work public with no event after the one that was seen.
        checklist.due_at = now + DAY
    return checklist


def _is_rightly_withheld(found: Verification) -> bool:
    return any(check.name == WITHHOLDING and check.status is CheckStatus.WITHHELD for check in found.checks)


def _alert_on_history(until: int) -> None:
    """One alert for every mismatch up to that block, raised once each of those decisions has been tried."""
    if Alert.objects.filter(key=HISTORY_ALERT).exists():
        return
    history = Decision.objects.filter(first_event__lt=position(until + 1))
    fetching = Checklist.objects.filter(cause=OutageCause.FETCHING).values("pk")
    if history.filter(verdict="").exists() or history.filter(id__in=fetching).exists():
        return
    # Those that had an alert of their own are left out.
    alerted = Alert.objects.filter(key__startswith="mismatch:").values_list("key", flat=True)
    keys = {int(key.split(":")[1]) for key in alerted}
    found = history.filter(verdict=Verdict.MISMATCH).order_by("-id").values_list("id", flat=True)
    mismatches = [key for key in found if key not in keys]
    if count := len(mismatches):
        newest = Decision.objects.filter(id__in=mismatches[:LISTED_IN_ALERT]).order_by("-id")
        checklists = Checklist.objects.in_bulk(mismatches[:LISTED_IN_ALERT])
        raise_alert(
            HISTORY_ALERT,
            Severity.CRITICAL,
            f"{count:,} earlier decision{pluralize(count)} failed verification",
            "\n".join(f"{each}: {' '.join(_faults(checklists[each.id].checks))}" for each in newest),
            "/decisions/?verdict=mismatch",
        )


def _faults(checks: Sequence[Check]) -> list[str]:
    return [check.sentence for check in checks if check.status is CheckStatus.FAIL]


def _alert(decision: Decision, found: Verification) -> None:
    raise_alert(
        f"mismatch:{decision.id}:{decision.payload_hash}",
        Severity.CRITICAL,
        f"Decision {decision.number} failed verification",
        "\n".join(_faults(found.checks)),
        decision.permanent_url,
    )


def _collect_rules(decision: Decision, found: Verification) -> None:
    """Another brain's constitution is known only from its records. One too large to show is left out."""
    if decision.kind != Kind.CHANGE or not found.record or decision.contracts.features.amendments:
        return
    rules, version = list(found.record.constitution_rules), found.record.constitution_version or 0
    if 0 < len(rules) <= MOST_RULES and sum(map(len, rules)) <= MOST_RULE_TEXT and version <= HIGHEST_VERSION:
        note_version(rules, version, decision.recorded_at)
