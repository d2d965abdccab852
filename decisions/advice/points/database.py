"""The portal's ledger and switches, in its database."""

from datetime import datetime

from django.db.models import QuerySet

from decisions.advice.points.entries import (
    GRADED_POINTS,
    OUTCOME_WINDOW,
    Entry,
    Mode,
    Subject,
    Switches,
    parse_mode,
)
from decisions.advice.points.layer import Layer
from decisions.models import OrgOptOut, PointDecision, PointMode


class DatabaseLedger:
    def append(self, entry: Entry) -> None:
        graded = entry.point in GRADED_POINTS
        PointDecision.objects.create(
            ts=entry.ts,
            point=entry.point,
            org=entry.subject.org,
            repo=entry.subject.repo,
            issue=entry.subject.issue,
            mode=entry.mode,
            options=entry.options,
            pick=entry.pick or "",
            confidence=entry.confidence,
            latency_ms=entry.latency_ms,
            miss=entry.miss or "",
            did=entry.did,
            rule=entry.rule,
            action=entry.action,
            grade_at=entry.ts + OUTCOME_WINDOW if graded else None,
            progressed=False if graded else None,
        )

    def actions(self, point: str, subject: Subject) -> list[str]:
        return list(_about(subject).filter(point=point).order_by("id").values_list("action", flat=True))

    def note_progress(self, subject: Subject, at: datetime) -> None:
        _about(subject).filter(ts__lte=at, grade_at__gte=at).update(progressed=True)

    def grade_due(self, now: datetime) -> int:
        return PointDecision.objects.filter(grade_at__lte=now).update(grade_at=None)


def _about(subject: Subject) -> QuerySet[PointDecision]:
    return PointDecision.objects.filter(repo=subject.repo, issue=subject.issue, org=subject.org)


def stored_layer() -> Layer:
    """The layer as the operator has set it up just now."""
    return Layer(stored_switches(), DatabaseLedger())


def stored_switches() -> Switches:
    return Switches(
        modes={row.point: Mode(row.mode) for row in PointMode.objects.all()},
        orgs_off=frozenset(OrgOptOut.objects.values_list("org", flat=True)),
    )


def set_mode(point: str, mode: str) -> None:
    """Raises `ValueError` for a point or a mode that does not exist."""
    PointMode.objects.update_or_create(point=point, defaults={"mode": parse_mode(point, mode)})


def set_org(org: str, *, jev: bool) -> None:
    if jev:
        OrgOptOut.objects.filter(org=org).delete()
    else:
        OrgOptOut.objects.get_or_create(org=org)
