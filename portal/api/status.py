"""`/api/v1/status/`: how the portal is doing, for programs."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from decisions.records.verdicts import OutageCause
from governance.audit.status import current_status
from governance.problems.finding import current_problems
from portal.api.serializers import (
    AddressField,
    BigIntField,
    CamelCaseSerializer,
    OptionalTextField,
    StringListField,
)
from portal.web.context import cursor_of


class MirrorSerializer(CamelCaseSerializer):
    block = serializers.IntegerField()
    lag_blocks = serializers.IntegerField()
    is_behind = serializers.BooleanField()
    problem = OptionalTextField()
    has_history = serializers.BooleanField(help_text="False until the first sync has ended.")
    progress = OptionalTextField(help_text="A sentence about the long read that is under way, if any.")
    percent_read = serializers.IntegerField(allow_null=True)
    seconds_left = serializers.IntegerField(allow_null=True, help_text="An estimate.")


class WaitSerializer(CamelCaseSerializer):
    note = serializers.CharField()
    count = serializers.IntegerField()


class FailedTransactionSerializer(CamelCaseSerializer):
    function = serializers.CharField()
    cause = serializers.CharField()
    at = serializers.DateTimeField()


class BrainSerializer(CamelCaseSerializer):
    judge = OptionalTextField()
    model = OptionalTextField()
    due = serializers.IntegerField()
    in_flight = serializers.IntegerField()
    waits = WaitSerializer(many=True)
    failures = FailedTransactionSerializer(many=True)


class GasMoneySerializer(CamelCaseSerializer):
    address = AddressField()
    wei = BigIntField()
    decisions = BigIntField(allow_null=True, help_text="About how many it pays for. Null where gas is free.")


class AuditSerializer(CamelCaseSerializer):
    """The last comparison of the mirror with the contracts' own state."""

    finished_at = serializers.DateTimeField(allow_null=True)
    block = serializers.IntegerField()
    compared = serializers.IntegerField()
    differences = StringListField()
    problem = OptionalTextField()
    repaired_at = serializers.DateTimeField(allow_null=True)


class StatusSerializer(CamelCaseSerializer):
    now = serializers.IntegerField(help_text="Chain time, which every deadline is compared with.")
    problems = StringListField(help_text="What someone should look at, the gravest first.")
    mirror = MirrorSerializer()
    brain = BrainSerializer(allow_null=True, help_text="Null where another brain decides.")
    gas_money = GasMoneySerializer(allow_null=True)
    verdicts = serializers.DictField(child=serializers.IntegerField())
    unverified = serializers.DictField(
        child=serializers.IntegerField(), help_text=f"Their number by cause: {', '.join(OutageCause)}."
    )
    audit = AuditSerializer()


class StatusView(APIView):
    """The chain's clock, the mirror's lag, the brain's backlog and the last audit."""

    @extend_schema(tags=["network"], responses=StatusSerializer)
    def get(self, request: Request) -> Response:
        cursor = cursor_of(request)
        more = {"now": cursor.now, "problems": list(map(str, current_problems(cursor)))}
        return Response(StatusSerializer(vars(current_status(cursor)) | more).data)
