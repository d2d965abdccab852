"""Gives every mirrored decision a verdict, and keeps it true as the chain moves on."""

import time
from collections import defaultdict
from collections.abc import Sequence

from django.db import transaction
from django.db.models import Count, Exists, OuterRef

from decisions.records.verdicts import CheckStatus, Verdict
from decisions.records.verification import Verification
from governance.alerts import Severity, raise_alert
from governance.archive.constitutions import note_version
from governance.audit.backoff import LONGEST_WAIT, wait_after
from governance.audit.checks import verify
from governance.audit.facts import DecisionFacts, RecordCopy
from governance.audit.from_mirror import MirrorReader, StoredHistory
from governance.chain.network import Network
from governance.chain.rpc import Node
from governance.mirror import bulk
from governance.models import Checklist, Cursor, Decision, Download, Event, VerdictCount
from governance.models.decisions import Kind
from governance.models.indexes import first_rows
from governance.models.proposals import Bond

BATCH = 200
# Counting reads every decision, so it waits this many times as long as the last count took.
REST = 50
MOST_RULES, MOST_RULE_TEXT, HIGHEST_VERSION = 100, 50_000, 10**6

Verified = tuple[DecisionFacts, Verification]


class Verifier:
    def __init__(self, network: Network, node: Node) -> None:
        self.network, self.node = network, node
        self._past = StoredHistory(network)
        self._seen_version, self._uncounted, self._count_at = -1, True, 0.0

    def step(self) -> int:
        """Verify all that is due, and return how many that was."""
        done = 0
        while not (cursor := Cursor.load()).is_behind:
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
        if any(each.kind == Kind.HIRE for each in decisions):
            self._past.catch_up()
        batch, verified = MirrorReader(self.network, decisions), []
        for facts in batch.facts(self.node, self._past.history):
            verified.append((facts, verify(facts)))
            # Lets the mirror's thread, which the brain waits for, have the interpreter at once.
            time.sleep(0)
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
            if verdict is Verdict.MISMATCH:
                _alert(decision, found)
            elif verdict is Verdict.MATCH and not self.network.operated:
                _collect_rules(decision, found)
        bulk.delete(Checklist, tries)
        bulk.insert(Checklist, checklists)
        for verdict, changed in by_verdict.items():
            Decision.objects.filter(id__in=changed).update(verdict=verdict.value)

    def _count(self) -> None:
        started = time.monotonic()
        if not self._uncounted or started < self._count_at:
            return
        counts = dict.fromkeys(("", *Verdict), 0) | dict(
            Decision.objects.values_list("verdict").annotate(Count("id"))
        )
        self._uncounted, self._count_at = False, started + REST * (time.monotonic() - started)
        rows = [VerdictCount(verdict, count) for verdict, count in counts.items()]
        VerdictCount.objects.bulk_create(
            rows, update_conflicts=True, unique_fields=["verdict"], update_fields=["count"]
        )


def _wake_overtaken() -> None:
    later = Event.objects.filter(about=OuterRef("awaits"), id__gt=OuterRef("seen_event"))
    if keys := list(Checklist.objects.filter(Exists(later), awaits__gt="").values_list("pk", flat=True)):
        for chunk in bulk.chunks(keys):
            Checklist.objects.filter(pk__in=chunk).update(due_at=0, awaits="")


def _due() -> list[Decision]:
    """The newest decisions with no verdict, and then those whose verdict may have changed."""
    decisions = list(first_rows(Decision.objects.filter(verdict=""), ["-id"], BATCH))
    due = Checklist.objects.filter(due_at__lte=int(time.time())).order_by("due_at")
    keys = set(due.values_list("pk", flat=True)[: BATCH - len(decisions)]) - {each.id for each in decisions}
    again = Decision.objects.in_bulk(keys)
    bulk.delete(Checklist, keys - again.keys())
    return [*decisions, *again.values()]


def _unchanged(verified: Sequence[Verified]) -> list[Verified]:
    """Those whose row is still what was verified. One that the mirror is writing waits for the next step."""
    rows = Decision.objects.filter(id__in=[facts.decision.id for facts, _ in verified])
    fields = ("id", "first_event", "payload_hash", "applied_event")
    now = set(rows.select_for_update(skip_locked=True).values_list(*fields))
    return [each for each in verified if tuple(getattr(each[0].decision, name) for name in fields) in now]


def _checklist(facts: DecisionFacts, found: Verification, tries: int, cursor: Cursor) -> Checklist:
    decision, task, proposal, now = facts.decision, facts.task, facts.proposal, int(time.time())
    checklist = Checklist(decision.id, Checklist.pack(found.checks), now, tries=tries)
    if task and decision.kind != Kind.HIRE and not task.is_settled:
        checklist.awaits, checklist.seen_event = task.about, task.last_event
    elif proposal and proposal.state == Bond.OPEN:
        checklist.awaits, checklist.seen_event = proposal.about, proposal.first_event

    is_whole = isinstance(facts.copy, RecordCopy) and facts.copy.withheld_at is None
    outage = any(check.status is CheckStatus.UNAVAILABLE for check in found.checks)
    unconfirmed = facts.private and task is not None and task.revealed_event is not None
    # No event on the decision's own row tells of its being queued.
    to_be_queued = (
        decision.kind == Kind.CHANGE and decision.is_yes and cursor.now < decision.recorded_at + 600
    )
    if outage or unconfirmed or to_be_queued or not (is_whole or facts.private):
        checklist.due_at = now + wait_after(tries)
    elif facts.private:
        # A reorg can make work public with no event after the one that was seen.
        checklist.due_at = now + 4 * LONGEST_WAIT
    return checklist


def _alert(decision: Decision, found: Verification) -> None:
    raise_alert(
        f"mismatch:{decision.id}:{decision.payload_hash}",
        Severity.CRITICAL,
        f"Decision {decision.number} failed verification",
        "\n".join(check.sentence for check in found.checks if check.status is CheckStatus.FAIL),
        decision.permanent_url,
    )


def _collect_rules(decision: Decision, found: Verification) -> None:
    """Another brain's constitution is known only from its records. One too large to show is left out."""
    if decision.kind != Kind.CHANGE or not found.record:
        return
    rules, version = list(found.record.constitution_rules), found.record.constitution_version or 0
    if 0 < len(rules) <= MOST_RULES and sum(map(len, rules)) <= MOST_RULE_TEXT and version <= HIGHEST_VERSION:
        note_version(rules, version, decision.recorded_at)
