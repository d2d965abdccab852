"""The API for datasets and their checks."""

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import mixins, serializers
from rest_framework.generics import ListAPIView, get_object_or_404
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from decisions.advice.datasets import house, versions
from decisions.advice.datasets.agent import MAX_MESSAGE, message_dataset_agent
from decisions.advice.datasets.exact import check_exact
from decisions.advice.datasets.questions import QUESTIONS_SCHEMA
from decisions.advice.datasets.semantic import MAX_ROWS_A_CALL, check_semantic_quality, summarise
from decisions.advice.datasets.versions import MAX_CONTEXT, delete_dataset
from decisions.documents.brief import MAX_TEXT
from decisions.models import AuditBatch, DatasetAudit, DatasetRow, DatasetVersion
from portal.api.queries import checked_body
from portal.api.serializers import Serializer, StringListField
from portal.operator.api.access import OperatorView
from portal.operator.api.evaluators import DecisionPolicySerializer


class DatasetUploadSerializer(Serializer):
    file = serializers.FileField(help_text="CSV, JSON Lines or xlsx, of at most 100 MB.")
    name = serializers.CharField(default="", allow_blank=True, help_text="By default the file's name.")
    sheet = serializers.CharField(default="", allow_blank=True)


class DatasetEditSerializer(Serializer):
    context = serializers.CharField(max_length=MAX_CONTEXT, allow_blank=True, required=False)  # type: ignore[assignment]
    supplies_house_tasks = serializers.BooleanField(required=False)


class DatasetSerializer(Serializer):
    name = serializers.CharField(source="dataset.name")
    version = serializers.IntegerField(source="number")
    rows = serializers.IntegerField(source="row_count")
    columns = StringListField()
    context = serializers.CharField(source="dataset.context", allow_blank=True)  # type: ignore[assignment]
    supplies_house_tasks = serializers.BooleanField(source="dataset.supplies_house_tasks")
    supply_problem = serializers.SerializerMethodField(
        help_text="Why this source gives no house task. Empty if it gives them, or is not a source."
    )
    file_name = serializers.CharField()
    created_at = serializers.DateTimeField()

    def get_supply_problem(self, version: DatasetVersion) -> str:
        return house.supply_problem(version)


class ImportedDatasetSerializer(DatasetSerializer):
    left_out = serializers.ListField(
        child=serializers.CharField(),
        help_text="Notices of the rows that were not read as data, such as titles.",
    )


class DatasetRowSerializer(Serializer):
    source_row = serializers.IntegerField(help_text="Its row or line in the file.")
    values = serializers.DictField()


class ExactCheckSerializer(Serializer):
    columns = StringListField(required=False, help_text="By default all.")
    max_length = serializers.IntegerField(min_value=1, default=MAX_TEXT)


class ExactExampleSerializer(Serializer):
    source_row = serializers.IntegerField()
    detail = serializers.CharField()


class ExactFindingSerializer(Serializer):
    rows = serializers.IntegerField()
    examples = ExactExampleSerializer(many=True, help_text="Every such row.")


class ExactFindingsSerializer(Serializer):
    columns = StringListField(help_text="Those that were checked.")
    max_length = serializers.IntegerField()
    rows = serializers.IntegerField()
    empty = ExactFindingSerializer()
    duplicate = ExactFindingSerializer()
    too_long = ExactFindingSerializer()


@extend_schema_field(QUESTIONS_SCHEMA)
class _Questions(serializers.JSONField):
    pass


@extend_schema_field(DecisionPolicySerializer)
class _Policy(serializers.JSONField):
    pass


class SemanticCheckSerializer(Serializer):
    questions = _Questions()
    decision_policy = _Policy(required=False)
    max_rows = serializers.IntegerField(min_value=1, max_value=MAX_ROWS_A_CALL, default=MAX_ROWS_A_CALL)


class SemanticTallySerializer(Serializer):
    passed = serializers.IntegerField()
    failed = serializers.IntegerField()
    unknown = serializers.IntegerField(help_text="Those not yet checked included.")
    unprocessed = serializers.IntegerField()
    examples = serializers.ListField(child=serializers.DictField())


class SemanticSummarySerializer(Serializer):
    audit = serializers.IntegerField(help_text="The check's id.")
    version = serializers.IntegerField()
    judge = serializers.CharField(allow_blank=True)
    contract = serializers.DictField(help_text="Its `questions`, `context` and `policy`.")
    rows = serializers.IntegerField()
    checked = serializers.IntegerField()
    complete = serializers.BooleanField()
    stopped = serializers.CharField(allow_blank=True, help_text="Why this call ended early, if it did.")
    questions = serializers.DictField(child=SemanticTallySerializer())
    batches_billed = serializers.IntegerField()
    known_cost_nano_usd = serializers.IntegerField()
    unknown_costs = serializers.IntegerField(help_text="Requests whose cost is not known.")
    advisory = serializers.BooleanField()


class SemanticBatchSerializer(Serializer):
    id = serializers.IntegerField()
    question = serializers.CharField()
    results = serializers.ListField(child=serializers.DictField())
    provenance = serializers.DictField(allow_null=True)
    cost_nano_usd = serializers.IntegerField(allow_null=True)


class AgentMessageSerializer(Serializer):
    message = serializers.CharField(max_length=MAX_MESSAGE)


class AgentTurnSerializer(AgentMessageSerializer):
    reply = serializers.CharField(allow_blank=True)
    tool_results = serializers.ListField(child=serializers.DictField())
    failed = serializers.BooleanField(help_text="The model did not answer, and `reply` says why.")
    cost_nano_usd = serializers.IntegerField(allow_null=True)


class DatasetsView(mixins.ListModelMixin, OperatorView):
    serializer_class = DatasetSerializer
    queryset = DatasetVersion.objects.newest_of_each()
    parser_classes = [MultiPartParser]

    def get(self, request: Request) -> Response:
        """The newest version of each dataset."""
        return self.list(request)

    @extend_schema(
        request=DatasetUploadSerializer,
        responses={200: ImportedDatasetSerializer, 201: ImportedDatasetSerializer},
    )
    def post(self, request: Request) -> Response:
        """Import a file as a dataset's next version. The same rows again make no new version."""
        given = checked_body(request, DatasetUploadSerializer)
        file = given.pop("file")
        imported = versions.import_file(file.file, file.name, **given)
        stored = {**DatasetSerializer(imported.version).data, "left_out": imported.notices}
        return Response(stored, 201 if imported.created else 200)


class DatasetView(OperatorView):
    serializer_class = DatasetSerializer

    def get(self, request: Request, name: str) -> Response:
        """A dataset's newest version."""
        return Response(DatasetSerializer(versions.find_version(name)).data)

    @extend_schema(request=DatasetEditSerializer)
    def patch(self, request: Request, name: str) -> Response:
        """Say what the data is for, or whether it is a source of house tasks."""
        version, given = versions.find_version(name), checked_body(request, DatasetEditSerializer)
        if "supplies_house_tasks" in given:
            (house.supply_house_tasks if given["supplies_house_tasks"] else house.stop_supplying)(version)
        if "context" in given:
            versions.set_context(version.dataset, given["context"])
        return Response(DatasetSerializer(version).data)

    def delete(self, request: Request, name: str) -> Response:
        """Delete a dataset, with every version, check and message."""
        delete_dataset(versions.find_version(name).dataset)
        return Response(status=204)


class VersionsView(OperatorView, ListAPIView[Any]):
    """A dataset's versions, newest first."""

    serializer_class = DatasetSerializer

    def get_queryset(self) -> QuerySet[DatasetVersion]:
        return versions.find_version(self.kwargs["name"]).dataset.versions.imported()


class RowsView(OperatorView, ListAPIView[Any]):
    """A version's rows, in the file's order."""

    serializer_class = DatasetRowSerializer
    ordering = ("source_row",)

    def get_queryset(self) -> QuerySet[DatasetRow]:
        return versions.find_version(self.kwargs["name"], self.kwargs["version"]).rows.all()


class ExactChecksView(OperatorView):
    @extend_schema(request=ExactCheckSerializer, responses=ExactFindingsSerializer)
    def post(self, request: Request, name: str) -> Response:
        """Find empty, duplicate and overlong rows in the newest version, with no model."""
        findings = check_exact(versions.find_version(name), **checked_body(request, ExactCheckSerializer))
        return Response(ExactFindingsSerializer(findings).data)


class SemanticChecksView(OperatorView):
    @extend_schema(request=SemanticCheckSerializer, responses=SemanticSummarySerializer)
    def post(self, request: Request, name: str) -> Response:
        """Ask a judge about the next 200 rows. Repeat the same request until it is `complete`."""
        version, given = versions.find_version(name), checked_body(request, SemanticCheckSerializer)
        summary = check_semantic_quality(
            version, given["questions"], policy=given.get("decision_policy"), max_rows=given["max_rows"]
        )
        return Response(summary.as_json())


class MessagesView(OperatorView):
    @extend_schema(request=AgentMessageSerializer, responses=AgentTurnSerializer)
    def post(self, request: Request, name: str) -> Response:
        """Send a message to the dataset's agent, and wait for its reply."""
        turn = message_dataset_agent(
            versions.find_version(name), checked_body(request, AgentMessageSerializer)["message"]
        )
        return Response(AgentTurnSerializer(turn).data)


class CheckView(OperatorView):
    serializer_class = SemanticSummarySerializer

    def get(self, request: Request, id: int) -> Response:
        """How far a semantic check has come."""
        return Response(summarise(get_object_or_404(DatasetAudit.objects.all(), id=id)).as_json())


class BatchesView(OperatorView, ListAPIView[Any]):
    """Every result of a semantic check, in the batches that hold their provenance and cost."""

    serializer_class = SemanticBatchSerializer
    ordering = ("id",)

    def get_queryset(self) -> QuerySet[AuditBatch]:
        return get_object_or_404(DatasetAudit.objects.all(), id=self.kwargs["id"]).batches.all()
