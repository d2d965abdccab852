"""The API for evaluators and their scores."""

import json
from typing import Any

from django.db.models import QuerySet
from django.http import Http404
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.generics import RetrieveAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from decisions.advice.cascade.answers import Backend
from decisions.advice.evaluators import rubrics
from decisions.advice.evaluators.rubrics import MAX_CLAIMS, upsert_evaluator
from decisions.advice.evaluators.scoring import run_evaluator
from decisions.models.evaluators import Evaluator, Score, Snapshot
from portal.api.serializers import Serializer
from portal.operator.api.access import OperatorView


class DecisionPolicySerializer(Serializer):
    backend = serializers.ChoiceField([backend.value for backend in Backend], required=False)
    min_confidence = serializers.FloatField(min_value=0, max_value=1, required=False)
    model = serializers.CharField(required=False, help_text="A pinned release of Jev.")


class EvaluatorConfigSerializer(Serializer):
    items = serializers.ListField(
        child=serializers.CharField(max_length=rubrics.MAX_ITEM), max_length=rubrics.MAX_ITEMS, required=False
    )
    instructions = serializers.CharField(
        max_length=rubrics.MAX_INSTRUCTIONS, allow_blank=True, required=False
    )
    pass_mark = serializers.FloatField(min_value=0, max_value=1, required=False)
    decision = DecisionPolicySerializer(required=False)


class EvaluatorEditSerializer(Serializer):
    """Whatever is left out keeps its value."""

    name = serializers.SlugField(max_length=64)
    kind = serializers.ChoiceField(Evaluator.Kind.values, required=False, help_text="Needed for a new one.")
    config = EvaluatorConfigSerializer(required=False)
    decision_policy = DecisionPolicySerializer(required=False, help_text="The same as `config.decision`.")


class EvaluatorSnapshotSerializer(Serializer):
    name = serializers.CharField(source="evaluator.name")
    kind = serializers.ChoiceField(Evaluator.Kind.values, source="evaluator.kind")
    version = serializers.IntegerField()
    config = EvaluatorConfigSerializer()
    decision_policy = DecisionPolicySerializer(source="config.decision")
    created_at = serializers.DateTimeField()


class EvaluatorSampleSerializer(Serializer):
    input = serializers.JSONField(required=False)
    output = serializers.JSONField(required=False)
    evidence = serializers.JSONField(required=False)
    trace = serializers.JSONField(required=False)
    claims = serializers.ListField(child=serializers.CharField(), max_length=MAX_CLAIMS, required=False)


class EvaluatorScoreSerializer(Serializer):
    id = serializers.IntegerField()
    evaluator = serializers.CharField(source="snapshot.evaluator.name")
    version = serializers.IntegerField(source="snapshot.version")
    identity = serializers.CharField()
    outcome = serializers.ChoiceField(Score.Outcome.values)
    value_bps = serializers.IntegerField(allow_null=True, help_text="Null while any item is unjudged.")
    complete = serializers.BooleanField(help_text="False if running it again could tell more.")
    cost_nano_usd = serializers.IntegerField(allow_null=True, help_text="Null is unknown, which is not zero.")
    details = serializers.DictField(help_text="`summary`, `items`, and the provenance as `_decision`.")
    created_at = serializers.DateTimeField()


class EvaluatorScoreDetailSerializer(EvaluatorScoreSerializer):
    sample = serializers.SerializerMethodField()

    def get_sample(self, score: Score) -> dict[str, Any]:
        return dict(json.loads(score.sample))


def _snapshot_or_404(name: str) -> Snapshot:
    if snapshot := Snapshot.objects.current().filter(evaluator__name=name.lower()).first():
        return snapshot
    raise Http404(f"There is no evaluator {name}.")


class EvaluatorsView(mixins.ListModelMixin, OperatorView):
    serializer_class = EvaluatorSnapshotSerializer
    queryset = Snapshot.objects.current()

    def get(self, request: Request) -> Response:
        """The evaluators, last edited first."""
        return self.list(request)

    @extend_schema(
        request=EvaluatorEditSerializer,
        responses={200: EvaluatorSnapshotSerializer, 201: EvaluatorSnapshotSerializer},
    )
    def post(self, request: Request) -> Response:
        """Make the evaluator of this name, or edit it. Each change is a new version."""
        asked_at = timezone.now()
        snapshot = upsert_evaluator(self.body())
        is_new = snapshot.version == 1 and snapshot.created_at >= asked_at
        return Response(EvaluatorSnapshotSerializer(snapshot).data, 201 if is_new else 200)


class EvaluatorView(OperatorView):
    serializer_class = EvaluatorSnapshotSerializer

    def get(self, request: Request, name: str) -> Response:
        """An evaluator's latest version."""
        return Response(EvaluatorSnapshotSerializer(_snapshot_or_404(name)).data)


class ScoresView(mixins.ListModelMixin, OperatorView):
    serializer_class = EvaluatorScoreSerializer
    queryset = Score.objects.select_related("snapshot__evaluator").defer("sample")

    def get_queryset(self) -> QuerySet[Score]:
        scores: QuerySet[Score] = super().get_queryset()
        name = self.kwargs.get("name")
        return scores.filter(snapshot__evaluator=_snapshot_or_404(name).evaluator) if name else scores

    def get(self, request: Request, name: str) -> Response:
        """An evaluator's scores, newest first."""
        return self.list(request)

    @extend_schema(request=EvaluatorSampleSerializer, responses=EvaluatorScoreDetailSerializer)
    def post(self, request: Request, name: str) -> Response:
        """Run the evaluator on a sample, and wait. One that it has scored in full costs nothing again."""
        return Response(
            EvaluatorScoreDetailSerializer(run_evaluator(_snapshot_or_404(name), self.body())).data
        )


class ScoreView(OperatorView, RetrieveAPIView[Any]):
    """A score, with its sample and provenance."""

    serializer_class = EvaluatorScoreDetailSerializer
    queryset = Score.objects.select_related("snapshot__evaluator")
    lookup_field = "id"
