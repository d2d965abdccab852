"""The decision points' ledger, and the operator's switches."""

from django.db import models

from decisions.advice.points.ledger import DecidedBy, LedgerEntry, Miss, Mode, PointSubject


class PointMode(models.Model):
    point = models.CharField(max_length=60, primary_key=True)
    mode = models.CharField(max_length=10)


class OrgOptOut(models.Model):
    """A house model or worker for which every point is off."""

    org = models.CharField(max_length=200, primary_key=True)


class PointDecision(models.Model):
    ts = models.DateTimeField()
    point = models.CharField(max_length=60)
    org = models.CharField(max_length=200)
    repo = models.CharField(max_length=200)
    issue = models.BigIntegerField()
    mode = models.CharField(max_length=10)
    options = models.JSONField()
    pick = models.CharField(max_length=200, blank=True)
    confidence = models.PositiveSmallIntegerField(null=True)
    latency_ms = models.PositiveIntegerField()
    miss = models.CharField(max_length=20, blank=True)
    did = models.CharField(max_length=10)
    rule = models.CharField(max_length=200)
    action = models.CharField(max_length=200)
    # Set while an outcome is due. `progressed` is null at points that are never graded.
    grade_at = models.DateTimeField(null=True)
    progressed = models.BooleanField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["repo", "issue"], name="point_decision_task"),
            models.Index(fields=["point", "-id"], name="point_decision_latest"),
            models.Index(
                fields=["grade_at"], name="point_decision_due", condition=models.Q(grade_at__isnull=False)
            ),
        ]

    @property
    def outcome(self) -> bool | None:
        """Whether the work progressed, once the window has been graded."""
        return None if self.grade_at else self.progressed

    @property
    def entry(self) -> LedgerEntry:
        return LedgerEntry(
            ts=self.ts,
            point=self.point,
            subject=PointSubject(self.org, self.repo, self.issue),
            mode=Mode(self.mode),
            options=tuple(self.options),
            pick=self.pick or None,
            confidence=self.confidence,
            latency_ms=self.latency_ms,
            miss=Miss(self.miss) if self.miss else None,
            did=DecidedBy(self.did),
            rule=self.rule,
            action=self.action,
        )
