from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers

from governance import models
from governance.models.tasks import RefundReason, Status
from governance.models.workers import option_of
from portal.api.serializers import (
    AddressField,
    BigIntField,
    ChoiceNameField,
    HexField,
    OptionalTextField,
    OutputSerializer,
    PartyField,
    StringListField,
    SummarySerializer,
)
from portal.api.viewsets import NumberedSerializer, NumberedViewSet, annotate
from portal.presenters.filters import TaskFilter
from portal.presenters.task_state import state_of
from portal.presenters.tasks import present_task
from portal.web.context import cursor_of


class StandingSerializer(OutputSerializer):
    """Where a task's money is, and what happens next."""

    headline = serializers.CharField()
    money = serializers.CharField()
    next_step = OptionalTextField()
    by = BigIntField(allow_null=True, help_text="The last second for the next step.")
    if_nobody_acts = OptionalTextField()
    overdue = serializers.BooleanField(help_text="Whether anyone can finalize the task now.")


class TaskSerializer(NumberedSerializer):
    title = OptionalTextField(
        help_text="The poster's own words. Null while the brief is unread or unreadable."
    )
    status = ChoiceNameField(Status)
    standing = StandingSerializer()
    house = serializers.BooleanField()
    poster = AddressField()
    worker = PartyField(allow_null=True, help_text="Who was hired: an address, or a house model's name.")
    bounty = BigIntField()
    fee = BigIntField(help_text="What was taken when it was paid.")
    deadline = BigIntField(help_text="For the hire and the delivery.")
    posted_at = serializers.IntegerField()
    changed_at = serializers.IntegerField()
    accepted = serializers.BooleanField(allow_null=True, help_text="The grade.")
    ruling_pays = serializers.BooleanField(allow_null=True, help_text="The ruling that stands.")
    refund_reason = ChoiceNameField(RefundReason, allow_null=True)


def with_standings(tasks: list[models.Task], now: int) -> list[models.Task]:
    return [
        annotate(task, standing=state_of(task, now), worker=task.model and option_of(task.model))
        for task in tasks
    ]


class TermsSerializer(OutputSerializer):
    """Frozen when the task was posted. Windows are in seconds. Each is 0 on a set that never announced it."""

    hire_threshold_bps = serializers.IntegerField()
    grade_threshold_bps = serializers.IntegerField()
    rule_threshold_bps = serializers.IntegerField()
    grade_window = serializers.IntegerField()
    dispute_window = serializers.IntegerField()
    rule_window = serializers.IntegerField()
    appeal_window = serializers.IntegerField()
    bond_to_appeal = BigIntField()
    fee_bps = serializers.IntegerField()
    payout = BigIntField(help_text="What the worker gets if it is paid.")


class BriefSerializer(OutputSerializer):
    title = serializers.CharField()
    brief = serializers.CharField(source="text")
    levels = StringListField(help_text="Best first.")
    pass_index = serializers.IntegerField(help_text="The lowest level that is paid.")


class RunSerializer(OutputSerializer):
    """What the work's code did in the sandbox."""

    outcome = serializers.CharField()
    output = serializers.CharField()
    error = OptionalTextField()


class EvidenceSerializer(OutputSerializer):
    """What code found. A test that the task does not have is null."""

    run = RunSerializer(source="execution", allow_null=True)
    checks = OptionalTextField()
    shape = OptionalTextField()
    key = OptionalTextField()


class WorkSerializer(OutputSerializer):
    """Until work is public, only the worker who delivered it, signed in, gets its text, hash and evidence."""

    public = serializers.BooleanField()
    note = OptionalTextField()
    text = OptionalTextField()
    hash = HexField(allow_null=True)
    evidence = EvidenceSerializer(allow_null=True)


class JudgementSerializer(OutputSerializer):
    decision = serializers.IntegerField(source="decision.number")
    summary = SummarySerializer()


class TaskStepSerializer(OutputSerializer):
    title = serializers.CharField()
    at = serializers.IntegerField()
    detail = OptionalTextField()
    party = PartyField(allow_null=True)
    transaction = HexField(allow_null=True)
    judgement = JudgementSerializer(source="decided", allow_null=True)


class OfferingSerializer(OutputSerializer):
    """Who is, or was, offered for the task, and why the others were left out."""

    live = serializers.BooleanField(help_text="True if worked out just now, false if read from a record.")
    offered = serializers.ListField(child=PartyField())
    excluded = serializers.DictField(child=serializers.CharField())
    shortage = OptionalTextField()


class UnrecordedSerializer(OutputSerializer):
    """A question that has no decision on chain."""

    stage = serializers.CharField()
    round = serializers.IntegerField()
    reason = serializers.CharField()


class FailedAttemptSerializer(OutputSerializer):
    stage = serializers.CharField()
    at = serializers.DateTimeField()
    message = serializers.CharField()


class ObstaclesSerializer(OutputSerializer):
    current = OptionalTextField(help_text="Why the next step has not happened.")
    unrecorded = UnrecordedSerializer(many=True)
    failed_attempts = FailedAttemptSerializer(source="attempts", many=True)


class TaskDetailSerializer(TaskSerializer):
    subject = HexField()
    terms = TermsSerializer(source="*")
    paused = serializers.BooleanField(source="report.paused")
    caveat = OptionalTextField(
        source="report.caveat", help_text="What the practice judge cannot do for this task."
    )
    brief_hash = HexField()
    brief = BriefSerializer(source="report.brief", allow_null=True)
    brief_problem = OptionalTextField(source="report.brief_problem")
    result = WorkSerializer(
        source="report.work", allow_null=True, help_text="Null until something is delivered."
    )
    timeline = TaskStepSerializer(source="report.timeline", many=True)
    offering = OfferingSerializer(source="report.offering", allow_null=True)
    obstacles = ObstaclesSerializer(source="report.delays")


@extend_schema(tags=["tasks"])
@extend_schema_view(
    list=extend_schema(description="Tasks, newest first."),
    retrieve=extend_schema(description="A task, with its brief, its result, its timeline and its terms."),
)
class Tasks(NumberedViewSet):
    queryset = models.Task.objects.all()
    filterset_class = TaskFilter
    serializer_class = TaskSerializer
    detail_class = TaskDetailSerializer

    def listed(self, rows: list[Any]) -> list[Any]:
        return with_standings(rows, self.now)

    def detailed(self, row: Any) -> Any:
        return annotate(super().detailed(row), report=present_task(row, self.viewer, cursor_of(self.request)))
