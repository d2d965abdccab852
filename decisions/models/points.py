"""The decision points' ledger, and the operator's switches."""

from django.db import models


class PointMode(models.Model):
    """A decision point's mode and settings. A point with no row is off."""

    point = models.CharField(max_length=60, primary_key=True)
    mode = models.CharField(max_length=10)
    # Null is the default.
    act_from_bps = models.PositiveSmallIntegerField(null=True)
    cap = models.PositiveSmallIntegerField(null=True)

    def __str__(self) -> str:
        return f"{self.point}: {self.mode}"


class OrgOptOut(models.Model):
    """A house model or worker for which every point is off."""

    org = models.CharField(max_length=200, primary_key=True)

    def __str__(self) -> str:
        return self.org


class PointDecision(models.Model):
    """One ask at a decision point. The columns are named as in the ledger's `decisions.jsonl`."""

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
    # Blank in rows from version 0.1.0, which did not work it out.
    would = models.CharField(max_length=200, blank=True)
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

    def __str__(self) -> str:
        return f"{self.point} for task {self.issue}: {self.action}"

    @property
    def outcome(self) -> bool | None:
        """Whether the work progressed, once the window has been graded."""
        return None if self.grade_at else self.progressed
