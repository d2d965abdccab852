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
from portal.api.serializers import Hex, Output, Prose, Review, Summary, Wide, Word
from portal.api.viewsets import Item, Items, Link, Number, annotate
from portal.presenters.decisions import UNCHECKED, VERDICTS, decision_stories
from portal.presenters.filters import DecisionFilter
from portal.presenters.judges import Source
from portal.presenters.network import version_at
from portal.presenters.records import answer_of, attempts_of


class Judge(Output):
    """Who answered, as far as can be told here. Any server can call itself Jev."""

    kind = serializers.ChoiceField([each.value for each in Source], source="source")
    model = Prose(help_text="As the record names it.")
    caveat = Prose()


class Decision(Item):
    title = serializers.CharField(source="story.title")
    kind = Word(Kind)
    stage = serializers.ChoiceField(Stage.values)
    outcome = serializers.ChoiceField(Outcome.values)
    summary = Summary(source="story.lede")
    judge = Judge(source="story.judge")
    confidence_bps = serializers.IntegerField()
    threshold_bps = serializers.IntegerField(help_text="0 where there is none.")
    verdict = serializers.ChoiceField(list(VERDICTS), source="verdict_name", help_text="Of its verification.")
    task = Link(source="task_id", allow_null=True)
    proposal = Link(source="proposal_id", allow_null=True)
    change = Number(source="story.change", allow_null=True)
    recorded_at = serializers.IntegerField()
    subject = Hex()
    answer = Hex(help_text="As on chain: yes, no or a model's id.")
    input_hash = Hex()
    payload_hash = Hex(help_text="The record's exact bytes are at `/records/<payloadHash>.json`.")
    transaction = Hex(source="transaction_hash")


def with_stories(rows: list[models.Decision]) -> list[models.Decision]:
    events = models.Event.objects.filter(id__in=[row.first_event for row in rows])
    hashes = dict(events.values_list("id", "transaction_hash"))
    return [
        annotate(
            row,
            story=story,
            verdict_name=row.verdict or UNCHECKED,
            transaction_hash=hashes.get(row.first_event),
        )
        for row, story in zip(rows, decision_stories(rows), strict=True)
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


class Record(Output):
    """What the judge was asked, and what it answered."""

    withheld = serializers.BooleanField(help_text="Whether private work has been taken out of `content`.")
    content = serializers.JSONField(source="record.exact")


class WorkingStep(Output):
    text = serializers.CharField()
    bps = serializers.IntegerField()
    arithmetic = Prose()


class Check(Output):
    name = serializers.CharField()
    status = serializers.ChoiceField([each.value for each in CheckStatus])
    sentence = serializers.CharField()


class Attempt(Output):
    """One request by this portal's brain. A null count or cost is unknown, which is not zero."""

    at = serializers.DateTimeField()
    asked = serializers.CharField()
    failure = Prose()
    latency_ms = serializers.IntegerField()
    input_tokens = serializers.IntegerField(allow_null=True)
    output_tokens = serializers.IntegerField(allow_null=True)
    cost_nano_usd = Wide(allow_null=True)


class DecisionDetail(Decision):
    record = Record(allow_null=True, help_text="Null if it is not held here, or cannot be read.")
    working = WorkingStep(many=True, help_text="The confidence, worked out from the probabilities.")
    review = Review(source="story.reviewed", allow_null=True)
    constitution = Hex(allow_null=True, help_text="The hash of the rules in force when it was recorded.")
    checks = Check(many=True, help_text="Those behind the verdict. Empty until it has been verified.")
    attempts = Attempt(many=True)


@extend_schema(tags=["decisions"])
@extend_schema_view(
    list=extend_schema(description="Decisions, newest first."),
    retrieve=extend_schema(description="A decision, with its record and its verification."),
)
class Decisions(Items):
    queryset = models.Decision.objects.all()
    filterset_class = DecisionFilter
    serializer_class = Decision
    detail_class = DecisionDetail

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
            attempts=attempts_of(listed.story.ask).listed,
        )
