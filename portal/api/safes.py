"""The transactions that a Safe's owners are signing. They are signed and sent through `transactions/`."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from governance.models import SafeTransaction
from governance.models.safes import SigningState
from portal.api.serializers import OF_ITS_SET, AddressField, BoardField, CamelCaseSerializer, HexField, camel


class SafeTransactionSerializer(CamelCaseSerializer):
    hash = HexField(help_text="The Safe transaction hash.")
    title = serializers.CharField(source="label")
    state = serializers.ChoiceField(SigningState.values)
    set = BoardField(source="set_number", help_text=OF_ITS_SET)
    action = serializers.CharField(
        help_text="Another owner signs it with this action, `change` and `inputs`."
    )
    change = serializers.SerializerMethodField()
    inputs = serializers.SerializerMethodField()
    safe = AddressField(source="safe_id")
    threshold = serializers.IntegerField(source="safe.threshold")
    typed_data = serializers.JSONField(source="message.typed_data", help_text="What each owner signs.")
    signers = serializers.ListField(source="signed", child=AddressField())
    signatures = serializers.SerializerMethodField(help_text="By owner. Null except for a veto or a pause.")

    def get_change(self, row: SafeTransaction) -> int | None:
        return row.target or None

    def get_inputs(self, row: SafeTransaction) -> dict[str, str]:
        return {camel(name): value for name, value in row.typed.items() if value}

    def get_signatures(self, row: SafeTransaction) -> dict[str, str] | None:
        return row.signatures_for(None)


class SigningListSerializer(CamelCaseSerializer):
    results = SafeTransactionSerializer(many=True)


class SafeTransactions(APIView):
    """The Safe transactions that wait to be signed or sent, oldest first."""

    @extend_schema(tags=["changes"], responses=SigningListSerializer)
    def get(self, request: Request) -> Response:
        return Response(SigningListSerializer({"results": SafeTransaction.objects.waiting()}).data)
