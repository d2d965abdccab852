"""Run verdicts, the decision points' activity, and the judge's published figures."""

from typing import Any

from django.http import StreamingHttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from decisions.advice.points import database
from decisions.advice.points.ledger import DecidedBy, Miss, Mode
from decisions.advice.verdicts.judging import MAX_POSTED_RUNS, judge_posted
from decisions.advice.verdicts.runs import EVENTS, Band
from decisions.models.evaluators import Report
from governance.advice.figures import judge_figures
from portal.api.serializers import CamelCaseSerializer, Serializer, StringListField
from portal.api.spreadsheets import CSV, csv_download, iso_date
from portal.operator.api.access import OperatorView
from portal.presenters.quality import present_quality

_BANDS = [band.value for band in Band]
_ID = {"type": ["string", "integer"]}
_TEXT = {"type": "string"}
_RUN = {
    "type": "object",
    "required": ["id", "prompt", "final_message", "status", "deliverable"],
    "properties": {
        "id": _ID,
        "prompt": {**_TEXT, "minLength": 1},
        "final_message": _TEXT,
        "status": {**_TEXT, "pattern": "^(finished|dnf|infra_dnf.{0,80})$"},
        "deliverable": {
            "type": ["object", "null"],
            "required": ["name", "text"],
            "properties": {"name": {**_TEXT, "minLength": 1}, "text": _TEXT},
        },
        "events": {
            "type": "array",
            "items": {"type": "object", "required": ["type"], "properties": {"type": {"enum": list(EVENTS)}}},
        },
        "expected_band": {"enum": _BANDS},
    },
}
_VERDICT = {
    "type": "object",
    "required": ["id", "band", "composite", "reason"],
    "properties": {
        "id": _ID,
        "band": {"enum": _BANDS},
        "composite": {"type": ["integer", "null"], "minimum": 0, "maximum": 100},
        "reason": {**_TEXT, "description": "It names the rule and the question that decided."},
    },
}


class _VerdictOptions(Serializer):
    judge_failed = serializers.BooleanField(
        default=False, help_text="Also ask whether a failed run claims to be done."
    )


def _query(shape: type[Serializer], request: Request) -> dict[str, Any]:
    options = shape(data=request.query_params.dict())
    options.is_valid(raise_exception=True)
    return dict(options.validated_data)


class VerdictsView(OperatorView):
    throttle_scope = "advice"

    @extend_schema(
        parameters=[_VerdictOptions],
        request={
            "application/json": {
                "oneOf": [_RUN, {"type": "array", "items": _RUN, "maxItems": MAX_POSTED_RUNS}]
            }
        },
        responses={200: {"type": "array", "items": _VERDICT}},
    )
    def post(self, request: Request) -> Response:
        """Give a run, or each of a list of runs, its band and composite."""
        verdicts = judge_posted(request.data, **_query(_VerdictOptions, request))
        return Response([verdict.as_json() for verdict in verdicts])


class _ActivityOptions(Serializer):
    before = serializers.IntegerField(
        min_value=0, required=False, help_text="The last `id` of the page before."
    )
    limit = serializers.IntegerField(min_value=1, max_value=database.MAX_PAGE, default=50)


class ActivityLineSerializer(Serializer):
    id = serializers.IntegerField()
    ts = serializers.DateTimeField()
    kind = serializers.ChoiceField(["decision.shadow", "decision.act", "decision.fallback"])
    message = serializers.CharField()
    point = serializers.CharField()
    session = serializers.CharField()
    repo = serializers.CharField(help_text="The contract set's board.")
    issue = serializers.IntegerField(help_text="The task.")
    org = serializers.CharField(help_text="The house model.")
    mode = serializers.ChoiceField([mode.value for mode in Mode])
    options = StringListField()
    pick = serializers.CharField(allow_null=True)
    confidence = serializers.FloatField(allow_null=True)
    latency_ms = serializers.IntegerField()
    miss = serializers.ChoiceField([miss.value for miss in Miss], allow_null=True)
    did = serializers.ChoiceField([did.value for did in DecidedBy])
    rule = serializers.CharField()
    action = serializers.CharField()
    would = serializers.CharField(allow_null=True, help_text="What act mode would do.")


@extend_schema(tags=["advice"])
class ActivityView(APIView):
    @extend_schema(
        operation_id="activity_list",
        parameters=[_ActivityOptions],
        responses=ActivityLineSerializer(many=True),
    )
    def get(self, request: Request) -> Response:
        """One line for each ask at a decision point, newest first. No line quotes a brief or a result."""
        return Response(database.activity(**_query(_ActivityOptions, request)))


class GradesSerializer(CamelCaseSerializer):
    """A dispute, and what came of it, counts with the grade that it is about."""

    decisions = serializers.IntegerField()
    grades = serializers.IntegerField()
    accepted = serializers.IntegerField()
    disputed = serializers.IntegerField()
    ruled = serializers.IntegerField()
    overturned = serializers.IntegerField()


class JudgeWeekSerializer(GradesSerializer):
    starts_at = serializers.IntegerField(help_text="Monday, at midnight UTC.")
    mean_confidence_bps = serializers.IntegerField(
        allow_null=True, help_text="How sure its grades were, on average, that the work passes."
    )


class JudgeVersionSerializer(CamelCaseSerializer):
    model = serializers.CharField(help_text="As the records name it.")
    since = serializers.IntegerField(source="at")


class JudgeTallySerializer(GradesSerializer):
    judge = serializers.CharField(source="judge.label")
    model = serializers.CharField(source="judge.model", allow_null=True, allow_blank=True)
    from_jev = serializers.BooleanField(source="judge.from_jev")
    last_at = serializers.IntegerField()
    confidence = serializers.DictField(
        child=serializers.ListField(child=serializers.IntegerField()),
        help_text="For each stage, how many decisions had a confidence in each tenth.",
    )


class JudgeFiguresSerializer(CamelCaseSerializer):
    block = serializers.IntegerField(help_text="They are counted up to this block, or -1.")
    judges = JudgeTallySerializer(source="tallies", many=True)
    total = GradesSerializer(help_text="Of every judge and version.")
    weeks = JudgeWeekSerializer(many=True, help_text="Those with a decision, oldest first.")
    versions = JudgeVersionSerializer(many=True, help_text="Each change of version, oldest first.")


@extend_schema(tags=["advice"])
class QualityView(APIView):
    @extend_schema(responses=JudgeFiguresSerializer)
    def get(self, request: Request) -> Response:
        """By judge version and by week: confidence, and the grades accepted, disputed and overturned."""
        return Response(JudgeFiguresSerializer(judge_figures()).data)


@extend_schema(tags=["advice"])
class QualityWeeksView(APIView):
    @extend_schema(responses=CSV)
    def get(self, request: Request) -> StreamingHttpResponse:
        """The judge by week, with the versions that decided in each, for a spreadsheet."""
        shape, presented = JudgeWeekSerializer(), present_quality()
        rows = [
            shape.to_representation(week)
            | {"week": iso_date(week.starts_at), "versions": " | ".join(versions)}
            for week, versions in presented.weeks
        ]
        counts = [name for name in shape.get_fields() if name != "startsAt"]
        return csv_download("judge-weeks.csv", ("week", *counts, "versions"), rows)


class QualityReportSerializer(CamelCaseSerializer):
    id = serializers.IntegerField()
    title = serializers.CharField(allow_blank=True)
    created_at = serializers.DateTimeField()
    figures = serializers.DictField(help_text="As `evaluate --json` prints them.")


@extend_schema(tags=["advice"])
class QualityReportsView(ListAPIView[Any]):
    """The reports on labelled work that the operator has published."""

    serializer_class = QualityReportSerializer
    queryset = Report.objects.published()
