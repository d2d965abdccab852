from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from governance.audit.status import current_status
from portal.api.serializers import (
    AddressField,
    BigIntField,
    CamelCaseSerializer,
    OptionalTextField,
    StringListField,
)
from portal.web.context import cursor_of


class Mirror(CamelCaseSerializer):
    block = serializers.IntegerField()
    lag_blocks = serializers.IntegerField()
    is_behind = serializers.BooleanField()
    problem = OptionalTextField()


class Wait(CamelCaseSerializer):
    note = serializers.CharField()
    count = serializers.IntegerField()


class FailedTransaction(CamelCaseSerializer):
    function = serializers.CharField()
    cause = serializers.CharField()
    at = serializers.DateTimeField()


class Brain(CamelCaseSerializer):
    judge = OptionalTextField()
    model = OptionalTextField()
    due = serializers.IntegerField()
    in_flight = serializers.IntegerField()
    waits = Wait(many=True)
    failures = FailedTransaction(many=True)


class GasMoney(CamelCaseSerializer):
    address = AddressField()
    wei = BigIntField()
    decisions = BigIntField(allow_null=True, help_text="About how many it pays for. Null where gas is free.")


class Audit(CamelCaseSerializer):
    """The last comparison of the mirror with the contracts' own state."""

    finished_at = serializers.DateTimeField(allow_null=True)
    block = serializers.IntegerField()
    compared = serializers.IntegerField()
    differences = StringListField()
    problem = OptionalTextField()
    repaired_at = serializers.DateTimeField(allow_null=True)


class Status(CamelCaseSerializer):
    now = serializers.IntegerField(help_text="Chain time, which every deadline is compared with.")
    problems = StringListField(help_text="What someone should look at, the gravest first.")
    mirror = Mirror()
    brain = Brain(allow_null=True, help_text="Null where another brain decides.")
    gas_money = GasMoney(allow_null=True)
    verdicts = serializers.DictField(child=serializers.IntegerField())
    audit = Audit()


class PortalStatus(APIView):
    """The chain's clock, the mirror's lag, the brain's backlog and the last audit."""

    @extend_schema(tags=["network"], responses=Status)
    def get(self, request: Request) -> Response:
        cursor = cursor_of(request)
        status = current_status(cursor)
        return Response(Status(vars(status) | {"now": cursor.now, "problems": status.problems}).data)
