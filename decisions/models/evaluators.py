"""Evaluators and their scores, task labels, judge quality reports, and the cascade's cache."""

from typing import Self

from django.db import models


class Evaluator(models.Model):
    """A named rubric for scoring outputs. Its wording is in its snapshots."""

    class Kind(models.TextChoices):
        CHECKLIST = "checklist", "Binary checklist"
        CLAIMS = "claims", "Proportional claim scoring"
        GROUNDING = "grounding", "Grounding"
        BEHAVIOUR = "behaviour", "Behaviour steps"

    name = models.SlugField(max_length=64, unique=True)
    kind = models.CharField(max_length=16, choices=Kind)
    # That of its latest snapshot.
    version = models.PositiveIntegerField(default=0)

    def __str__(self) -> str:
        return self.name

    @property
    def snapshot(self) -> "Snapshot":
        return self.snapshots.get(version=self.version)


class SnapshotQuerySet(models.QuerySet["Snapshot"]):
    def current(self) -> Self:
        """Each evaluator's latest."""
        return self.filter(version=models.F("evaluator__version")).select_related("evaluator")


class Snapshot(models.Model):
    """An evaluator as it stood after one edit, decision policy included. It never changes."""

    evaluator = models.ForeignKey(Evaluator, models.PROTECT, related_name="snapshots")
    version = models.PositiveIntegerField()
    config = models.JSONField()
    created_at = models.DateTimeField(auto_now_add=True)

    objects = SnapshotQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["evaluator", "version"], name="one_snapshot_a_version")
        ]

    def __str__(self) -> str:
        return f"{self.evaluator.name}, version {self.version}"


class Score(models.Model):
    """One run of a snapshot on one sample. It never changes, and is for staff only."""

    class Outcome(models.TextChoices):
        PASSED = "passed"
        FAILED = "failed"
        UNJUDGED = "unjudged"

    snapshot = models.ForeignKey(Snapshot, models.PROTECT, related_name="scores")
    # A hash of the snapshot with its policy, the judges and the sample.
    identity = models.CharField(max_length=66, db_index=True)
    # Canonical JSON.
    sample = models.TextField()
    outcome = models.CharField(max_length=8, choices=Outcome)
    # None while any part is unjudged, or when there is nothing to count.
    value_bps = models.PositiveSmallIntegerField(null=True)
    # False when a judge failed to answer, so that running it again could tell more.
    complete = models.BooleanField()
    # `summary`, `items` and the provenance, `_decision`.
    details = models.JSONField()
    # None is unknown, which is not zero.
    cost_nano_usd = models.BigIntegerField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["identity"], condition=models.Q(complete=True), name="one_complete_score_an_identity"
            )
        ]

    def __str__(self) -> str:
        return f"Score {self.pk}: {self.outcome}"


class Capability(models.Model):
    """The kind of work that a brief asks for. Tasks join it by their brief's hash."""

    class Kind(models.TextChoices):
        CODE = "code", "Code"
        EXTRACTION = "extraction", "Data extraction"
        MATHS = "maths", "Maths and logic"
        WRITING = "writing", "Writing"
        SUMMARY = "summary", "Summaries"
        TRANSLATION = "translation", "Translation"
        RESEARCH = "research", "Research and analysis"
        OTHER = "other", "Other"

    brief_hash = models.CharField(max_length=66, primary_key=True)
    # Blank while no judge could tell; `decision` says why.
    kind = models.CharField(max_length=16, choices=Kind, blank=True)
    decision = models.JSONField()
    asked_at = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return f"{self.brief_hash}: {self.kind}"


class ReportQuerySet(models.QuerySet["Report"]):
    def published(self) -> Self:
        return self.filter(published_at__isnull=False).defer("cases").order_by("-published_at")


class Report(models.Model):
    """What `evaluate` measured. `figures` holds no brief, result or case name, so it can be published."""

    title = models.CharField(max_length=120)
    figures = models.JSONField()
    # What each judge said of each case, for staff only.
    cases = models.JSONField()
    created_at = models.DateTimeField(auto_now_add=True)
    published_at = models.DateTimeField(null=True, db_index=True)

    objects = ReportQuerySet.as_manager()

    def __str__(self) -> str:
        return self.title


class CachedAnswer(models.Model):
    """One judge's answer to one advisory question. The key is a hash, so no evidence is kept."""

    key = models.CharField(max_length=64, primary_key=True)
    answer = models.BinaryField()
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.key
