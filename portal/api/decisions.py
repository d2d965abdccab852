from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers

from decisions.canonical import UnreadableRecord
from decisions.records.reader import ParsedRecord, read_record
from decisions.records.verdicts import CheckStatus
from governance import models
from governance.archive.records import ServedRecord, visible_record
from governance.models.decisions import Kind, Outcome, Stage
from portal.api.serializers import (
    BigIntField,
    ChoiceNameField,
    HexField,
    OptionalTextField,
    OutputSerializer,
    ReviewSerializer,
    SummarySerializer,
)
from portal.api.viewsets import NumberedSerializer, NumberedViewSet, NumberField, RowNumberField, annotate
from portal.presenters.decisions import UNCHECKED, VERDICTS, present_decisions
from portal.presenters.filters import DecisionFilter
from portal.presenters.judges import Source
from portal.presenters.network import version_at
from portal.presenters.records import answer_of, attempts_of


class JudgeSerializer(OutputSerializer):
    """Who answered, as far as can be told here. Any server can call itself Jev."""

    kind = serializers.ChoiceField([each.value for each in Source], source="source")
    model = OptionalTextField(help_text="As the record names it.")
    caveat = OptionalTextField()


class DecisionSerializer(NumberedSerializer):
    title = serializers.CharField(source="presented.title")
    kind = ChoiceNameField(Kind)
    stage = serializers.ChoiceField(Stage.values)
    outcome = serializers.ChoiceField(Outcome.values)
    summary = SummarySerializer(source="presented.summary")
    judge = JudgeSerializer(source="presented.judge")
    confidence_bps = serializers.IntegerField()
    threshold_bps = serializers.IntegerField(help_text="0 where there is none.")
    verdict = serializers.ChoiceField(list(VERDICTS), source="verdict_name", help_text="Of its verification.")
    task = NumberField(source="task_id", allow_null=True)
    proposal = NumberField(source="proposal_id", allow_null=True)
    change = RowNumberField(source="presented.change", allow_null=True)
    recorded_at = serializers.IntegerField()
    subject = HexField()
    answer = HexField(help_text="As on chain: yes, no or a model's id.")
    input_hash = HexField()
    payload_hash = HexField(help_text="The record's exact bytes are at `/records/<payloadHash>.json`.")
    transaction = HexField(source="transaction_hash")


def with_stories(rows: list[models.Decision]) -> list[models.Decision]:
    events = models.Event.objects.filter(id__in=[row.first_event for row in rows])
    hashes = dict(events.values_list("id", "transaction_hash"))
    return [
        annotate(
            row,
            presented=presented,
            verdict_name=row.verdict or UNCHECKED,
            transaction_hash=hashes.get(row.first_event),
        )
        for row, presented in zip(rows, present_decisions(rows), strict=True)
    ]


@dataclass(frozen=True)
class Opened:
    withheld: bool
    record: ParsedRecord

    @classmethod
    def of(cls, served: ServedRecord | None) -> "Opened | None":
        with suppress(UnreadableRecord):
            return cls(served.withheld, read_record(served.body)) if served else None
        return None


class RecordSerializer(OutputSerializer):
    """What the judge was asked, and what it answered."""

    withheld = serializers.BooleanField(help_text="Whether private work has been taken out of `content`.")
    content = serializers.JSONField(source="record.exact")


class WorkingStepSerializer(OutputSerializer):
    text = serializers.CharField()
    bps = serializers.IntegerField()
    arithmetic = OptionalTextField()


class CheckSerializer(OutputSerializer):
    name = serializers.CharField()
    status = serializers.ChoiceField([each.value for each in CheckStatus])
    sentence = serializers.CharField()


class AttemptSerializer(OutputSerializer):
    """One request by this portal's brain. A null count or cost is unknown, which is not zero."""

    at = serializers.DateTimeField()
    asked = serializers.CharField()
    failure = OptionalTextField()
    latency_ms = serializers.IntegerField()
    input_tokens = serializers.IntegerField(allow_null=True)
    output_tokens = serializers.IntegerField(allow_null=True)
    cost_nano_usd = BigIntField(allow_null=True)


class DecisionDetailSerializer(DecisionSerializer):
    record = RecordSerializer(allow_null=True, help_text="Null if it is not held here, or cannot be read.")
    working = WorkingStepSerializer(many=True, help_text="The confidence, worked out from the probabilities.")
    review = ReviewSerializer(source="presented.reviewed", allow_null=True)
    constitution = HexField(allow_null=True, help_text="The hash of the rules in force when it was recorded.")
    checks = CheckSerializer(
        many=True, help_text="Those behind the verdict. Empty until it has been verified."
    )
    attempts = AttemptSerializer(many=True)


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

    def listed(self, rows: list[Any]) -> list[Any]:
        return with_stories(rows)

    def detailed(self, row: Any) -> Any:
        listed = super().detailed(row)
        opened = Opened.of(visible_record(row.payload_hash, self.viewer))
        working = answer_of(row, opened.record).working if opened and opened.record.topic else None
        checklist = models.Checklist.objects.filter(decision_id=row.id).first() if row.verdict else None
        rules = version_at(row.recorded_at)
        return annotate(
            listed,
            record=opened,
            working=working.steps if working else (),
            constitution=rules and rules.hash,
            checks=checklist.checks if checklist else (),
            attempts=attempts_of(listed.presented.ask).listed,
        )
