"""Tasks, with their briefs, results and timelines."""

from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers

from governance import models
from governance.models.tasks import RefundReason, Status
from portal.api.serializers import (
    OF_ITS_SET,
    AddressField,
    BigIntField,
    BoardField,
    CamelCaseSerializer,
    ChoiceNameField,
    HexField,
    IdField,
    OptionalTextField,
    PartyField,
    StringListField,
    SummarySerializer,
)
from portal.api.viewsets import NumberedViewSet
from portal.presenters.filters import TaskFilter
from portal.presenters.task_state import TaskRow, task_rows
from portal.presenters.tasks import TaskPresenter, present_task
from portal.web.context import cursor_of


class StandingSerializer(CamelCaseSerializer):
    """Where a task's money is, and what happens next."""

    headline = serializers.CharField()
    money = serializers.CharField()
    next_step = OptionalTextField()
    by = BigIntField(allow_null=True, help_text="The last second for the next step.")
    if_nobody_acts = OptionalTextField()
    overdue = serializers.BooleanField(help_text="Whether anyone can finalize the task now.")
    clock_stopped = serializers.BooleanField(
        help_text="Whether a pause has stopped its clock, so `by` may move."
    )


class TaskSerializer(CamelCaseSerializer):
    id = IdField(source="task.number")
    set = BoardField(source="task.set_number", help_text=OF_ITS_SET)
    title = OptionalTextField(
        source="task.title", help_text="The poster's own words. Null while the brief is unread or unreadable."
    )
    status = ChoiceNameField(Status, source="task.status")
    standing = StandingSerializer(source="state")
    house = serializers.BooleanField(source="task.house")
    poster = AddressField(source="task.poster")
    worker = PartyField(
        source="task.option", allow_null=True, help_text="Who was hired: an address, or a house model's name."
    )
    bounty = BigIntField(source="task.bounty")
    fee = BigIntField(source="task.fee", help_text="What was taken when it was paid.")
    deadline = BigIntField(
        source="task.deadline", help_text="For the hire and the delivery. `standing.by` allows for pauses."
    )
    posted_at = serializers.IntegerField(source="task.posted_at")
    changed_at = serializers.IntegerField(source="task.changed_at")
    accepted = serializers.BooleanField(source="task.accepted", allow_null=True, help_text="The grade.")
    ruling_pays = serializers.BooleanField(
        source="task.ruling_pays", allow_null=True, help_text="The ruling that stands."
    )
    refund_reason = ChoiceNameField(RefundReason, source="task.refund_reason", allow_null=True)
    cancelled = serializers.BooleanField(
        source="task.cancelled", help_text="Whether its poster cancelled it."
    )
    decline_by = BigIntField(
        source="task.decline_ends_at",
        allow_null=True,
        help_text="The last second for its worker to decline it.",
    )
    needs_reopening = serializers.BooleanField(
        source="task.needs_reopening", help_text="Whether it rests on a void decision."
    )


class TermsSerializer(CamelCaseSerializer):
    """Frozen when the task was posted. Windows are in seconds. Each is 0 on a set that never announced it."""

    hire_threshold_bps = serializers.IntegerField()
    grade_threshold_bps = serializers.IntegerField()
    rule_threshold_bps = serializers.IntegerField()
    grade_window = serializers.IntegerField()
    dispute_window = serializers.IntegerField()
    rule_window = serializers.IntegerField()
    appeal_window = serializers.IntegerField()
    bond_to_dispute = BigIntField(source="posters_bond", help_text="The poster's, against an acceptance.")
    bond_to_appeal = BigIntField()
    fee_bps = serializers.IntegerField()
    payout = BigIntField(help_text="What the worker gets if it is paid.")


class BriefSerializer(CamelCaseSerializer):
    title = serializers.CharField()
    brief = serializers.CharField(source="text")
    levels = StringListField(help_text="Best first.")
    pass_index = serializers.IntegerField(help_text="The lowest level that is paid.")


class FailedTestSerializer(CamelCaseSerializer):
    test = serializers.CharField(source="source")
    error = serializers.CharField()


class SealSerializer(CamelCaseSerializer):
    """The tests or the answer key that the brief seals."""

    kind = serializers.CharField(help_text="`tests` or `key`.")
    sha256 = serializers.CharField()
    held = serializers.BooleanField(help_text="Whether this portal has the poster's text.")
    awaited = serializers.BooleanField(help_text="Whether the hire waits for that text.")
    note = serializers.CharField()
    dispute_terms = OptionalTextField()
    text = OptionalTextField(help_text="What hashes to `sha256`. Null until tests are public, and for a key.")
    tests = OptionalTextField(help_text="The source code in `text`.")
    failed_tests = FailedTestSerializer(many=True, help_text="For the worker, signed in, once it is graded.")


class LeftOutSerializer(CamelCaseSerializer):
    block = serializers.IntegerField()
    error = serializers.CharField()


class RunSerializer(CamelCaseSerializer):
    """What the work's code did in the sandbox."""

    outcome = serializers.CharField()
    output = serializers.CharField()
    error = OptionalTextField()
    language = serializers.CharField()
    ran = serializers.ListField(
        child=serializers.IntegerField(),
        allow_null=True,
        help_text="The code blocks that were loaded, counted from 1. Null if they ran as one program.",
    )
    left_out = LeftOutSerializer(many=True)


class EvidenceSerializer(CamelCaseSerializer):
    """What code found. A test that the task does not have is null."""

    run = RunSerializer(source="execution", allow_null=True)
    checks = OptionalTextField()
    shape = OptionalTextField()
    key = OptionalTextField()
    sealed_tests = OptionalTextField(source="sealed")


class WorkSerializer(CamelCaseSerializer):
    """Until work is public, only the worker who delivered it, signed in, gets its text, hash and evidence."""

    public = serializers.BooleanField()
    note = OptionalTextField()
    text = OptionalTextField()
    hash = HexField(allow_null=True)
    evidence = EvidenceSerializer(allow_null=True)


class StatementSerializer(CamelCaseSerializer):
    kind = serializers.CharField(help_text="`dispute`, `appeal`, or as in `answer to the dispute`.")
    by = serializers.CharField(help_text="`poster` or `worker`.")
    text = OptionalTextField(help_text="Null while the work is withheld, except for its author, signed in.")


class HearingSerializer(CamelCaseSerializer):
    statements = StatementSerializer(many=True)
    answer_by = serializers.IntegerField(allow_null=True, help_text="Until when the last can be answered.")


class GraderReasonSerializer(CamelCaseSerializer):
    decision = serializers.IntegerField(source="decision.number")
    model = serializers.CharField()
    text = serializers.CharField()


class JudgementSerializer(CamelCaseSerializer):
    decision = serializers.IntegerField(source="decision.number")
    summary = SummarySerializer()


class TaskStepSerializer(CamelCaseSerializer):
    title = serializers.CharField()
    at = serializers.IntegerField()
    detail = OptionalTextField()
    party = PartyField(allow_null=True)
    transaction = HexField(allow_null=True)
    judgement = JudgementSerializer(source="decided", allow_null=True)


class OfferingSerializer(CamelCaseSerializer):
    """Who is, or was, offered for the task, and why the others were left out."""

    live = serializers.BooleanField(help_text="True if worked out just now, false if read from a record.")
    offered = serializers.ListField(child=PartyField())
    excluded = serializers.DictField(child=serializers.CharField())
    shortage = OptionalTextField()


class UnrecordedSerializer(CamelCaseSerializer):
    """A question that has no decision on chain."""

    stage = serializers.CharField()
    round = serializers.IntegerField()
    reason = serializers.CharField()


class FailedAttemptSerializer(CamelCaseSerializer):
    stage = serializers.CharField()
    at = serializers.DateTimeField(allow_null=True, help_text="Null while the work is withheld.")
    message = serializers.CharField()


class ObstaclesSerializer(CamelCaseSerializer):
    current = OptionalTextField(help_text="Why the next step has not happened.")
    unrecorded = UnrecordedSerializer(many=True)
    failed_attempts = FailedAttemptSerializer(source="attempts", many=True)


class KeptPaymentSerializer(CamelCaseSerializer):
    account = AddressField()
    amount = BigIntField(help_text="All that the board keeps for this account, from any task.")


class TaskDetailSerializer(TaskSerializer):
    subject = HexField(source="task.subject")
    terms = TermsSerializer(source="task")
    paused = serializers.BooleanField()
    pause_note = OptionalTextField(help_text="What the pause means for this task.")
    unclaimed = KeptPaymentSerializer(
        many=True, help_text="Who has yet to claim a payment that the token refused."
    )
    caveat = OptionalTextField(help_text="What the practice judge cannot do for this task.")
    brief_hash = HexField(source="task.brief_hash")
    brief = BriefSerializer(allow_null=True)
    brief_problem = OptionalTextField()
    seal = SealSerializer(allow_null=True)
    result = WorkSerializer(source="work", allow_null=True, help_text="Null until something is delivered.")
    reasons = GraderReasonSerializer(many=True, help_text="The second grader's, for those who see the work.")
    hearing = HearingSerializer(allow_null=True, help_text="Null unless a statement was made.")
    timeline = TaskStepSerializer(many=True)
    offering = OfferingSerializer(allow_null=True)
    obstacles = ObstaclesSerializer(source="delays")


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

    def present(self, rows: list[models.Task]) -> list[TaskRow]:
        return task_rows(rows, self.now)

    def present_one(self, row: models.Task) -> TaskPresenter:
        return present_task(row, self.viewer, cursor_of(self.request))
