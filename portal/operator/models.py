"""The operator's API tokens, and the long runs that are started from its pages."""

import json
import time
from typing import Any

from django.conf import settings
from django.db import models

from governance.models.jobs import Leased


class ApiToken(models.Model):
    """Lets a program do what staff may do. Only its hash is kept."""

    name = models.CharField(max_length=80)
    digest = models.CharField(max_length=64, unique=True)
    ending = models.CharField(max_length=4, help_text="Its last characters, to tell it from the others.")
    # It works only while its maker is staff. One made by command has no maker.
    maker = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True)
    created_at = models.DateTimeField(auto_now_add=True)
    last_used_at = models.DateTimeField(null=True)
    revoked_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.name


class OperatorRun(Leased):
    """A run that was asked for on a page, and is done on the background queue."""

    class Kind(models.TextChoices):
        SCORE = "score", "Evaluator run"
        EXACT = "exact", "Exact checks"
        SEMANTIC = "semantic", "Semantic check"
        CHAT = "chat", "Chat message"
        HOUSE = "house", "Check for house tasks"

    class State(models.TextChoices):
        OPEN = "open"
        DONE = "done"
        STOPPED = "stopped"

    kind = models.CharField(max_length=8, choices=Kind)
    snapshot = models.ForeignKey("decisions.Snapshot", models.CASCADE, null=True)
    version = models.ForeignKey("decisions.DatasetVersion", models.CASCADE, null=True, related_name="runs")
    # JSON as text, since jsonb refuses NUL.
    given_json = models.TextField()
    result_json = models.TextField(default="null")
    state = models.CharField(max_length=7, choices=State, default=State.OPEN)
    problem = models.TextField(blank=True, help_text="Why it stopped.")
    rows_done = models.PositiveIntegerField(default=0)
    # Starts since it last moved on, so that one which kills its worker is not tried for ever.
    starts = models.PositiveSmallIntegerField(default=0)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        indexes = [models.Index(fields=["id"], condition=models.Q(state="open"), name="operator_run_open")]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} {self.pk}"

    def get_absolute_url(self) -> str:
        return f"/operator/runs/{self.pk}/"

    @property
    def given(self) -> Any:
        return json.loads(self.given_json)

    @property
    def result(self) -> Any:
        return json.loads(self.result_json)

    @property
    def is_open(self) -> bool:
        return self.state == self.State.OPEN

    @property
    def is_running(self) -> bool:
        return self.is_open and self.leased_until > time.time()


class RunFinding(models.Model):
    """A row of a dataset that a run found fault with."""

    run = models.ForeignKey(OperatorRun, models.CASCADE, related_name="findings", db_index=False)
    problem = models.CharField(max_length=20)
    source_row = models.PositiveIntegerField()
    detail = models.TextField()

    class Meta:
        indexes = [models.Index(fields=["run", "id"], name="run_finding_order")]

    def __str__(self) -> str:
        return f"Row {self.source_row}: {self.detail}"
