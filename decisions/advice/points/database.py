"""The portal's ledger and switches, kept in its database, and the reports that are read from them."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

from django.db.models import QuerySet

from decisions.advice.points.layer import DecisionLayer
from decisions.advice.points.ledger import (
    GRADED_POINTS,
    OUTCOME_WINDOW,
    POINTS,
    RECOVERY,
    RECOVERY_CAP,
    DecidedBy,
    LedgerEntry,
    Miss,
    Mode,
    PointSubject,
    Switches,
    outcome_row,
    parse_mode,
)
from decisions.batches import in_batches
from decisions.models import OrgOptOut, PointDecision, PointMode

RECENT = 1_000
MAX_PAGE = 200
UNSENT = (Miss.NO_KEY, Miss.ORG_OFF, Miss.FORBIDDEN)


class DatabaseLedger:
    """The portal's `Ledger`, with a `PointDecision` row for each entry."""

    def append(self, entry: LedgerEntry) -> None:
        columns: dict[str, Any] = asdict(entry)
        columns |= {"pick": entry.pick or "", "miss": entry.miss or ""}
        if entry.point in GRADED_POINTS:
            columns |= {"grade_at": entry.ts + OUTCOME_WINDOW, "progressed": False}
        PointDecision.objects.create(**columns.pop("subject"), **columns)

    def actions(self, point: str, subject: PointSubject) -> list[str]:
        return list(_about(subject).filter(point=point).order_by("id").values_list("action", flat=True))

    def note_progress(self, subject: PointSubject, at: datetime) -> None:
        _about(subject).filter(ts__lte=at, grade_at__gte=at).update(progressed=True)

    def grade_due(self, now: datetime) -> int:
        return PointDecision.objects.filter(grade_at__lte=now).update(grade_at=None)


def _entry(row: PointDecision) -> LedgerEntry:
    return LedgerEntry(
        ts=row.ts,
        point=row.point,
        subject=PointSubject(row.org, row.repo, row.issue),
        mode=Mode(row.mode),
        options=tuple(row.options),
        pick=row.pick or None,
        confidence=row.confidence,
        latency_ms=row.latency_ms,
        miss=Miss(row.miss) if row.miss else None,
        did=DecidedBy(row.did),
        rule=row.rule,
        action=row.action,
        would=row.would,
    )


def _about(subject: PointSubject) -> QuerySet[PointDecision]:
    return PointDecision.objects.filter(repo=subject.repo, issue=subject.issue, org=subject.org)


def stored_layer() -> DecisionLayer:
    """The layer as the operator has set it up just now."""
    return DecisionLayer(stored_switches(), DatabaseLedger())


def stored_switches() -> Switches:
    rows = list(PointMode.objects.all())
    caps = {row.point: row.cap for row in rows if row.cap is not None}
    return Switches(
        modes={row.point: Mode(row.mode) for row in rows},
        act_from_bps={row.point: row.act_from_bps for row in rows if row.act_from_bps is not None},
        recovery_cap=caps.get(RECOVERY, RECOVERY_CAP),
        orgs_off=frozenset(OrgOptOut.objects.values_list("org", flat=True)),
    )


def set_mode(point: str, mode: str, **settings: int) -> None:
    """Set a point's mode, and any of `act_from_bps` and `cap`. A bad point or mode raises `ValueError`."""
    PointMode.objects.update_or_create(point=point, defaults={"mode": parse_mode(point, mode), **settings})


def set_org(org: str, *, jev: bool) -> None:
    if jev:
        OrgOptOut.objects.filter(org=org).delete()
    else:
        OrgOptOut.objects.get_or_create(org=org)


def export_lines() -> Iterator[str]:
    """decisions.jsonl, oldest first, with each outcome after its decision."""
    for decision in in_batches(PointDecision.objects.all()):
        row = _entry(decision).as_row()
        yield json.dumps(row) + "\n"
        if decision.outcome is not None:
            yield json.dumps(outcome_row(row, decision.outcome)) + "\n"


def activity(*, before: int | None = None, limit: int = 50) -> list[dict[str, Any]]:
    """One line for each ask, newest first. Pass the last line's `id` as `before` for the next page."""
    decisions = PointDecision.objects.order_by("-id")
    if before is not None:
        decisions = decisions.filter(id__lt=before)
    return [_line(decision.pk, _entry(decision)) for decision in decisions[:limit]]


def _line(number: int, entry: LedgerEntry) -> dict[str, Any]:
    row = entry.as_row()
    del row["outcome"]
    return {**row, "id": number, "kind": entry.activity, "message": _describe(entry)}


def _describe(entry: LedgerEntry) -> str:
    if entry.confidence is None:
        return f"No pick ({entry.miss}), so {entry.action} by the {entry.did}."
    picked = f"The pick was {entry.pick} at {entry.confidence // 100}%"
    if entry.did is DecidedBy.JEV:
        return f"{picked}, so {entry.action}."
    decided = f"{picked}, but the {entry.did} decided: {entry.action}."
    if entry.mode is not Mode.SHADOW or not entry.would:
        return decided
    if entry.would == entry.action:
        return f"{decided} Acting would have changed nothing."
    return f"{decided} Acting would have changed it to {entry.would}."


@dataclass(frozen=True)
class PointReport:
    """A point's mode, and figures over its latest asks."""

    point: str
    mode: Mode
    asks: int
    answered: int
    agreed: int  # Picks that were what the rule would do.
    shadowed: int  # Asks in shadow mode, and those of them whose action would differ in act mode.
    would_change: int
    misses: dict[str, int]
    median_ms: int | None
    p95_ms: int | None
    graded: int
    progressed: int

    @property
    def agreement(self) -> float | None:
        return self.agreed / self.answered if self.answered else None

    @property
    def progress_rate(self) -> float | None:
        return self.progressed / self.graded if self.graded else None


def point_reports() -> list[PointReport]:
    switches = stored_switches()
    return [_report(point, switches.mode(point)) for point in POINTS]


def _report(point: str, mode: Mode) -> PointReport:
    latest = PointDecision.objects.filter(point=point).order_by("-id")
    rows = list(latest[:RECENT])
    # A refusal takes no time, and would flatter the figure.
    waits = sorted(row.latency_ms for row in rows if row.miss not in UNSENT)
    outcomes = [row.outcome for row in rows if row.outcome is not None]
    shadowed = [row for row in rows if row.mode == Mode.SHADOW and row.would]
    return PointReport(
        point=point,
        mode=mode,
        asks=len(rows),
        answered=sum(not row.miss for row in rows),
        agreed=sum(row.pick == row.rule for row in rows),
        shadowed=len(shadowed),
        would_change=sum(row.would != row.action for row in shadowed),
        misses=dict(Counter(row.miss for row in rows if row.miss)),
        median_ms=waits[len(waits) // 2] if waits else None,
        p95_ms=waits[len(waits) * 95 // 100] if waits else None,
        graded=len(outcomes),
        progressed=sum(outcomes),
    )
