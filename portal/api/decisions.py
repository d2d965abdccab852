"""Decisions, with their records and their verification."""

from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers

from decisions.records.verdicts import CheckStatus
from governance import models
from governance.models.decisions import Kind, Outcome, Stage
from portal.api.serializers import (
    OF_ITS_SET,
    BigIntField,
    BoardField,
    CamelCaseSerializer,
    ChoiceNameField,
    HexField,
    IdField,
    NumberField,
    OptionalTextField,
    ReviewSerializer,
    SummarySerializer,
)
from portal.api.viewsets import NumberedViewSet
from portal.presenters.decisions import VERDICTS, DecisionPresenter, present_decisions
from portal.presenters.filters import DecisionFilter
from portal.presenters.judges import Source
from portal.presenters.records import DecisionDetails, present_in_full


class JudgeSerializer(CamelCaseSerializer):
    """Who answered, as far as can be told here. Any server can call itself Jev."""

    kind = serializers.ChoiceField([each.value for each in Source], source="source")
    model = OptionalTextField(help_text="As the record names it.")
    caveat = OptionalTextField()


class DecisionSerializer(CamelCaseSerializer):
    id = IdField(source="decision.number")
    set = BoardField(source="decision.set_number", help_text=OF_ITS_SET)
    title = serializers.CharField()
    kind = ChoiceNameField(Kind, source="decision.kind")
    stage = serializers.ChoiceField(Stage.values, source="decision.stage")
    outcome = serializers.ChoiceField(Outcome.values, source="decision.outcome")
    void = serializers.BooleanField(source="is_void", help_text="Whether the admin has voided it.")
    summary = SummarySerializer()
    judge = JudgeSerializer()
    confidence_bps = serializers.IntegerField(source="decision.confidence_bps")
    threshold_bps = serializers.IntegerField(
        source="decision.threshold_bps", help_text="0 where there is none."
    )
    verdict = serializers.ChoiceField(list(VERDICTS), help_text="Of its verification.")
    task = NumberField(source="decision.task_id", allow_null=True)
    proposal = NumberField(source="decision.proposal_id", allow_null=True)
    change = serializers.IntegerField(source="change.number", allow_null=True)
    recorded_at = serializers.IntegerField(source="decision.recorded_at")
    subject = HexField(source="decision.subject")
    answer = HexField(source="decision.answer", help_text="As on chain: yes, no or a model's id.")
    input_hash = HexField(source="decision.input_hash")
    payload_hash = HexField(
        source="decision.payload_hash",
        help_text="The record's exact bytes are at `/records/<payloadHash>.json`.",
    )
    transaction = HexField(source="transaction_hash")


class RecordSerializer(CamelCaseSerializer):
    """What the judge was asked, and what it answered."""

    withheld = serializers.BooleanField(help_text="Whether private work has been taken out of `content`.")
    content = serializers.JSONField(source="record.exact")


class WorkingStepSerializer(CamelCaseSerializer):
    text = serializers.CharField()
    bps = serializers.IntegerField()
    arithmetic = OptionalTextField()


class CheckSerializer(CamelCaseSerializer):
    name = serializers.CharField()
    status = serializers.ChoiceField([each.value for each in CheckStatus])
    sentence = serializers.CharField()


class AttemptSerializer(CamelCaseSerializer):
    """One request by this portal's brain. A null figure is unknown, or withheld with the work."""

    at = serializers.DateTimeField(allow_null=True)
    asked = serializers.CharField()
    failure = OptionalTextField()
    latency_ms = serializers.IntegerField(allow_null=True)
    input_tokens = serializers.IntegerField(allow_null=True)
    output_tokens = serializers.IntegerField(allow_null=True)
    cost_nano_usd = BigIntField(allow_null=True)


class DecisionDetailSerializer(DecisionSerializer):
    record = RecordSerializer(
        source="opened", allow_null=True, help_text="Null if it is not held here, or cannot be read."
    )
    working = WorkingStepSerializer(many=True, help_text="The confidence, worked out from the probabilities.")
    review = ReviewSerializer(source="reviewed", allow_null=True)
    constitution = HexField(
        source="constitution.hash",
        allow_null=True,
        help_text="The hash of the rules in force when it was recorded.",
    )
    checks = CheckSerializer(
        many=True, help_text="Those behind the verdict. Empty until it has been verified."
    )
    attempts = AttemptSerializer(source="attempts.listed", many=True)


@extend_schema(tags=["decisions"])
@extend_schema_view(
    list=extend_schema(description="Decisions, newest first."),
    retrieve=extend_schema(description="A decision, with its record and its verification."),
)
class Decisions(NumberedViewSet):
    queryset = models.Decision.objects.all()
    filterset_class = DecisionFilter
    serializer_class = DecisionSerializer
    detail_class = DecisionDetailSerializer

    def present(self, rows: list[models.Decision]) -> list[DecisionPresenter]:
        return present_decisions(rows)

    def present_one(self, row: models.Decision) -> DecisionDetails:
        return present_in_full(row, self.viewer)
