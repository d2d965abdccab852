from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins
from rest_framework.generics import get_object_or_404
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from decisions.advice.datasets import house, versions
from decisions.advice.datasets.agent import message_dataset_agent
from decisions.advice.datasets.deleting import delete_dataset
from decisions.advice.datasets.exact import check_exact
from decisions.advice.datasets.files import read_rows
from decisions.advice.datasets.semantic.checking import check_semantic_quality
from decisions.advice.datasets.semantic.summaries import summarise
from decisions.models import AuditBatch, DatasetAudit, DatasetRow, DatasetVersion
from portal.operator.api import dataset_shapes as shapes
from portal.operator.api.access import OperatorView


class Datasets(mixins.ListModelMixin, OperatorView):
    serializer_class = shapes.Dataset
    queryset = versions.newest_versions()
    parser_classes = [MultiPartParser]

    def get(self, request: Request) -> Response:
        """The newest version of each dataset."""
        return self.list(request)

    @extend_schema(request=shapes.DatasetUpload, responses={200: shapes.Dataset, 201: shapes.Dataset})
    def post(self, request: Request) -> Response:
        """Import a file as a dataset's next version. The same rows again make no new version."""
        given = self.given(shapes.DatasetUpload)
        rows = read_rows(given["file"].file, given["file"].name, sheet=given["sheet"])
        imported = versions.import_rows(rows, given["file"].name, name=given["name"])
        return Response(shapes.Dataset(imported.version).data, 201 if imported.created else 200)


class OneDataset(OperatorView):
    serializer_class = shapes.Dataset

    def get(self, request: Request, name: str) -> Response:
        """A dataset's newest version."""
        return Response(shapes.Dataset(versions.find_version(name)).data)

    @extend_schema(request=shapes.DatasetEdit)
    def patch(self, request: Request, name: str) -> Response:
        """Say what the data is for, or whether it is a source of house tasks."""
        version, given = versions.find_version(name), self.given(shapes.DatasetEdit)
        if "supplies_house_tasks" in given:
            (house.supply_house_tasks if given["supplies_house_tasks"] else house.stop_supplying)(version)
        if "context" in given:
            versions.set_context(version.dataset, given["context"])
        return Response(shapes.Dataset(version).data)

    def delete(self, request: Request, name: str) -> Response:
        """Delete a dataset, with every version, check and message."""
        delete_dataset(versions.find_version(name).dataset)
        return Response(status=204)


class Versions(mixins.ListModelMixin, OperatorView):
    serializer_class = shapes.Dataset

    def get_queryset(self) -> QuerySet[DatasetVersion]:
        return versions.versions_of(versions.find_version(self.kwargs["name"]).dataset)

    def get(self, request: Request, name: str) -> Response:
        """A dataset's versions, newest first."""
        return self.list(request)


class Rows(mixins.ListModelMixin, OperatorView):
    serializer_class = shapes.DatasetRow
    ordering = ("source_row",)

    def get_queryset(self) -> QuerySet[DatasetRow]:
        return versions.find_version(self.kwargs["name"], self.kwargs["version"]).rows.all()

    def get(self, request: Request, name: str, version: int) -> Response:
        """A version's rows, in the file's order."""
        return self.list(request)


class ExactChecks(OperatorView):
    @extend_schema(request=shapes.ExactCheck, responses=shapes.ExactFindings)
    def post(self, request: Request, name: str) -> Response:
        """Find empty, duplicate and overlong rows in the newest version, with no model."""
        findings = check_exact(versions.find_version(name), **self.given(shapes.ExactCheck))
        return Response(shapes.ExactFindings(findings).data)


class SemanticChecks(OperatorView):
    @extend_schema(request=shapes.SemanticCheck, responses=shapes.SemanticSummary)
    def post(self, request: Request, name: str) -> Response:
        """Ask a judge about the next 200 rows. Repeat the same request until it is `complete`."""
        version, given = versions.find_version(name), self.given(shapes.SemanticCheck)
        summary = check_semantic_quality(
            version, given["questions"], policy=given.get("decision_policy"), max_rows=given["max_rows"]
        )
        return Response(summary.as_json())


class Messages(OperatorView):
    @extend_schema(request=shapes.AgentMessage, responses=shapes.AgentTurn)
    def post(self, request: Request, name: str) -> Response:
        """Send a message to the dataset's agent, and wait for its reply."""
        turn = message_dataset_agent(versions.find_version(name), self.given(shapes.AgentMessage)["message"])
        return Response(shapes.AgentTurn(turn).data)


class OneCheck(OperatorView):
    serializer_class = shapes.SemanticSummary

    def get(self, request: Request, id: int) -> Response:
        """How far a semantic check has come."""
        return Response(summarise(get_object_or_404(DatasetAudit.objects.all(), id=id)).as_json())


class Batches(mixins.ListModelMixin, OperatorView):
    serializer_class = shapes.SemanticBatch
    ordering = ("id",)

    def get_queryset(self) -> QuerySet[AuditBatch]:
        return get_object_or_404(DatasetAudit.objects.all(), id=self.kwargs["id"]).batches.all()

    def get(self, request: Request, id: int) -> Response:
        """Every result of a semantic check, in the batches that hold their provenance and cost."""
        return self.list(request)
