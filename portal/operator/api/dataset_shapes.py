from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from decisions.advice.datasets.agent import MAX_MESSAGE
from decisions.advice.datasets.semantic.checking import MAX_ROWS_A_CALL
from decisions.advice.datasets.semantic.contract import QUESTIONS_SCHEMA
from decisions.advice.datasets.versions import MAX_CONTEXT
from decisions.documents.brief import MAX_TEXT
from portal.api.fields import Sentences, Serializer
from portal.operator.api.evaluators import DecisionPolicy


class DatasetUpload(Serializer):
    file = serializers.FileField(help_text="CSV, JSON Lines or xlsx, of at most 100 MB.")
    name = serializers.CharField(default="", allow_blank=True, help_text="By default the file's name.")
    sheet = serializers.CharField(default="", allow_blank=True)


class DatasetEdit(Serializer):
    context = serializers.CharField(max_length=MAX_CONTEXT, allow_blank=True, required=False)  # type: ignore[assignment]
    supplies_house_tasks = serializers.BooleanField(required=False)


class Dataset(Serializer):
    name = serializers.CharField(source="dataset.name")
    version = serializers.IntegerField(source="number")
    rows = serializers.IntegerField(source="row_count")
    columns = Sentences()
    context = serializers.CharField(source="dataset.context", allow_blank=True)  # type: ignore[assignment]
    supplies_house_tasks = serializers.BooleanField(source="dataset.supplies_house_tasks")
    file_name = serializers.CharField()
    created_at = serializers.DateTimeField()


class DatasetRow(Serializer):
    source_row = serializers.IntegerField(help_text="Its row or line in the file.")
    values = serializers.DictField()


class ExactCheck(Serializer):
    columns = Sentences(required=False, help_text="By default all.")
    max_length = serializers.IntegerField(min_value=1, default=MAX_TEXT)


class ExactExample(Serializer):
    source_row = serializers.IntegerField()
    detail = serializers.CharField()


class ExactFinding(Serializer):
    rows = serializers.IntegerField()
    examples = ExactExample(many=True)


class ExactFindings(Serializer):
    rows = serializers.IntegerField()
    empty = ExactFinding()
    duplicate = ExactFinding()
    too_long = ExactFinding()


@extend_schema_field(QUESTIONS_SCHEMA)
class _Questions(serializers.JSONField):
    pass


@extend_schema_field(DecisionPolicy)
class _Policy(serializers.JSONField):
    pass


class SemanticCheck(Serializer):
    questions = _Questions()
    decision_policy = _Policy(required=False)
    max_rows = serializers.IntegerField(min_value=1, max_value=MAX_ROWS_A_CALL, default=MAX_ROWS_A_CALL)


class SemanticTally(Serializer):
    passed = serializers.IntegerField()
    failed = serializers.IntegerField()
    unknown = serializers.IntegerField(help_text="Those not yet checked included.")
    unprocessed = serializers.IntegerField()
    examples = serializers.ListField(child=serializers.DictField())


class SemanticSummary(Serializer):
    audit = serializers.IntegerField(help_text="The check's id.")
    version = serializers.IntegerField()
    judge = serializers.CharField(allow_blank=True)
    contract = serializers.DictField(help_text="Its `questions`, `context` and `policy`.")
    rows = serializers.IntegerField()
    checked = serializers.IntegerField()
    complete = serializers.BooleanField()
    stopped = serializers.CharField(allow_blank=True, help_text="Why this call ended early, if it did.")
    questions = serializers.DictField(child=SemanticTally())
    batches_billed = serializers.IntegerField()
    known_cost_nano_usd = serializers.IntegerField()
    unknown_costs = serializers.IntegerField(help_text="Requests whose cost is not known.")
    advisory = serializers.BooleanField()


class SemanticBatch(Serializer):
    id = serializers.IntegerField()
    question = serializers.CharField()
    results = serializers.ListField(child=serializers.DictField())
    provenance = serializers.DictField(allow_null=True)
    cost_nano_usd = serializers.IntegerField(allow_null=True)


class AgentMessage(Serializer):
    message = serializers.CharField(max_length=MAX_MESSAGE)


class AgentTurn(AgentMessage):
    reply = serializers.CharField(allow_blank=True)
    tool_results = serializers.ListField(child=serializers.DictField())
    failed = serializers.BooleanField(help_text="The model did not answer, and `reply` says why.")
    cost_nano_usd = serializers.IntegerField(allow_null=True)
