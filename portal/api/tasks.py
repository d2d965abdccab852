from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers

from governance import models
from governance.models.tasks import RefundReason, Status
from governance.models.workers import option_of
from portal.api.serializers import Address, Hex, Output, Party, Prose, Sentences, Summary, Wide, Word
from portal.api.viewsets import Item, Items, annotate
from portal.presenters.filters import TaskFilter
from portal.presenters.task_state import standing_of
from portal.presenters.tasks import report_on
from portal.web.context import cursor_of


class Standing(Output):
    """Where a task's money is, and what happens next."""

    headline = serializers.CharField()
    money = serializers.CharField()
    next_step = Prose()
    by = Wide(allow_null=True, help_text="The last second for the next step.")
    if_nobody_acts = Prose()
    overdue = serializers.BooleanField(help_text="Whether anyone can finalize the task now.")


class Task(Item):
    title = Prose(help_text="The poster's own words. Null while the brief is unread or unreadable.")
    status = Word(Status)
    standing = Standing()
    house = serializers.BooleanField()
    poster = Address()
    worker = Party(allow_null=True, help_text="Who was hired: an address, or a house model's name.")
    bounty = Wide()
    fee = Wide(help_text="What was taken when it was paid.")
    deadline = Wide(help_text="For the hire and the delivery.")
    posted_at = serializers.IntegerField()
    changed_at = serializers.IntegerField()
    accepted = serializers.BooleanField(allow_null=True, help_text="The grade.")
    ruling_pays = serializers.BooleanField(allow_null=True, help_text="The ruling that stands.")
    refund_reason = Word(RefundReason, allow_null=True)


def with_standings(tasks: list[models.Task], now: int) -> list[models.Task]:
    return [
        annotate(task, standing=standing_of(task, now), worker=task.model and option_of(task.model))
        for task in tasks
    ]


class Terms(Output):
    """Frozen when the task was posted. Windows are in seconds. Each is 0 on a set that never announced it."""

    hire_threshold_bps = serializers.IntegerField()
    grade_threshold_bps = serializers.IntegerField()
    rule_threshold_bps = serializers.IntegerField()
    grade_window = serializers.IntegerField()
    dispute_window = serializers.IntegerField()
    rule_window = serializers.IntegerField()
    appeal_window = serializers.IntegerField()
    bond_to_appeal = Wide()
    fee_bps = serializers.IntegerField()
    payout = Wide(help_text="What the worker gets if it is paid.")


class Brief(Output):
    title = serializers.CharField()
    brief = serializers.CharField(source="text")
    levels = Sentences(help_text="Best first.")
    pass_index = serializers.IntegerField(help_text="The lowest level that is paid.")


class Run(Output):
    """What the work's code did in the sandbox."""

    outcome = serializers.CharField()
    output = serializers.CharField()
    error = Prose()


class Evidence(Output):
    """What code found. A test that the task does not have is null."""

    run = Run(source="execution", allow_null=True)
    checks = Prose()
    shape = Prose()
    key = Prose()


class Work(Output):
    """Until work is public, only the worker who delivered it, signed in, gets its text, hash and evidence."""

    public = serializers.BooleanField()
    note = Prose()
    text = Prose()
    hash = Hex(allow_null=True)
    evidence = Evidence(allow_null=True)


class Judgement(Output):
    decision = serializers.IntegerField(source="decision.number")
    summary = Summary(source="lede")


class TaskStep(Output):
    title = serializers.CharField()
    at = serializers.IntegerField()
    detail = Prose()
    party = Party(allow_null=True)
    transaction = Hex(allow_null=True)
    judgement = Judgement(source="story", allow_null=True)


class Offering(Output):
    """Who is, or was, offered for the task, and why the others were left out."""

    live = serializers.BooleanField(help_text="True if worked out just now, false if read from a record.")
    offered = serializers.ListField(child=Party())
    excluded = serializers.DictField(child=serializers.CharField())
    shortage = Prose()


class Unrecorded(Output):
    """A question that has no decision on chain."""

    stage = serializers.CharField()
    round = serializers.IntegerField()
    reason = serializers.CharField()


class FailedAttempt(Output):
    stage = serializers.CharField()
    at = serializers.DateTimeField()
    message = serializers.CharField()


class Obstacles(Output):
    current = Prose(help_text="Why the next step has not happened.")
    unrecorded = Unrecorded(many=True)
    failed_attempts = FailedAttempt(source="attempts", many=True)


class TaskDetail(Task):
    subject = Hex()
    terms = Terms(source="*")
    paused = serializers.BooleanField(source="report.paused")
    caveat = Prose(source="report.caveat", help_text="What the practice judge cannot do for this task.")
    brief_hash = Hex()
    brief = Brief(source="report.brief", allow_null=True)
    brief_problem = Prose(source="report.brief_problem")
    result = Work(source="report.work", allow_null=True, help_text="Null until something is delivered.")
    timeline = TaskStep(source="report.timeline", many=True)
    offering = Offering(source="report.offering", allow_null=True)
    obstacles = Obstacles(source="report.obstacles")


@extend_schema(tags=["tasks"])
@extend_schema_view(
    list=extend_schema(description="Tasks, newest first."),
    retrieve=extend_schema(description="A task, with its brief, its result, its timeline and its terms."),
)
class Tasks(Items):
    queryset = models.Task.objects.all()
    filterset_class = TaskFilter
    serializer_class = Task
    detail_class = TaskDetail

    def listed(self, rows: list[Any]) -> list[Any]:
        return with_standings(rows, self.now)

    def detailed(self, row: Any) -> Any:
        return annotate(super().detailed(row), report=report_on(row, self.viewer, cursor_of(self.request)))
