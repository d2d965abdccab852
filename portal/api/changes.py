"""Changes behind the timelock, the guardian's desk, and what its Safe's owners are signing."""

from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_serializer, extend_schema_view
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from governance import models
from governance.constitution.timelock import ChangeState, VetoScope
from governance.guardian import desk
from governance.guardian.desk import most_urgent_first, shut_functions
from governance.guardian.veto import veto_command
from governance.models import SafeTransaction
from governance.models.safes import SigningState
from portal.api.serializers import (
    OF_ITS_SET,
    AddressField,
    BigIntField,
    BoardField,
    CamelCaseSerializer,
    ClaimSerializer,
    HexField,
    IdField,
    MomentSerializer,
    NumberField,
    OptionalTextField,
    ReviewSerializer,
    StringListField,
    SummarySerializer,
    camel,
)
from portal.api.viewsets import NumberedViewSet
from portal.presenters.changes import ChangePresenter, present_changes
from portal.presenters.filters import ChangeFilter
from portal.web.context import cursor_of
from portal.web.lookup import set_number_or_404

# A stolen key can queue changes without end, and each would otherwise name every other.
MOST_NAMED = 20


class ChangeSerializer(CamelCaseSerializer):
    id = IdField(source="change.number")
    set = BoardField(source="change.set_number", help_text=OF_ITS_SET)
    state = serializers.ChoiceField(ChangeState.values, source="status.state")
    summary = SummarySerializer()
    review = ReviewSerializer(source="reviewed")
    decision = NumberField(
        source="change.decision_id",
        allow_null=True,
        help_text="Null until the mirror has read the change. Until then `proposal`, `executedAt` and"
        " `vetoedAt` are null too, `queuedAt` is an estimate, and the timeline is empty.",
    )
    proposal = NumberField(source="change.proposal_id", allow_null=True)
    queued_at = serializers.IntegerField(source="change.queued_at")
    runs_from = BigIntField(source="change.eta")
    expires_at = BigIntField(source="change.expires_at")
    executed_at = serializers.IntegerField(source="change.executed_at", allow_null=True)
    vetoed_at = serializers.IntegerField(source="change.vetoed_at", allow_null=True)
    vetoed_by = AddressField(source="change.vetoed_by", allow_null=True)
    veto_reason = OptionalTextField(source="change.veto_reason")
    awaits_approval = serializers.BooleanField(
        source="status.awaits_approval", help_text="An amendment that the guardian's Safe has yet to approve."
    )
    void = serializers.BooleanField(source="status.is_void", help_text="Whether its decision was voided.")
    vetoed_alone = serializers.BooleanField(source="change.vetoed_alone", help_text="It shut no function.")
    shut_by = serializers.IntegerField(
        source="status.shut_by.number", allow_null=True, help_text="The change whose veto holds it back."
    )


class FlagSerializer(CamelCaseSerializer):
    code = serializers.CharField()
    sentence = serializers.CharField()
    grave = serializers.BooleanField(help_text="A sign of deceit or of a stolen key.")


class SimulationSerializer(CamelCaseSerializer):
    """The latest trial of the change, on the chain's state at that time."""

    refusal = OptionalTextField(help_text="Why it would revert.")
    effects = StringListField(allow_null=True, help_text="What moves. Null if the node cannot tell.")
    at = serializers.DateTimeField()


class AcceptanceSerializer(CamelCaseSerializer):
    by = AddressField()
    at = serializers.DateTimeField()


# Generated clients know it by this name.
@extend_schema_serializer(component_name="Vigil")
class GuardianReviewSerializer(CamelCaseSerializer):
    """What the guardian needs to judge a pending change, besides its review."""

    flags = FlagSerializer(many=True)
    claim = ClaimSerializer()
    simulation = SimulationSerializer(allow_null=True)
    acceptance = AcceptanceSerializer(allow_null=True)
    keeper_runs_at = BigIntField(source="status.keeper_runs_at")
    veto_scope = serializers.ChoiceField(
        VetoScope.values, source="default_scope", help_text="What a veto stops unless its `scope` is given."
    )
    veto_shuts = serializers.CharField()
    other_veto = OptionalTextField(help_text="When to give the other scope. Null where there is no choice.")
    veto_also_stops = serializers.SerializerMethodField(help_text=f"The {MOST_NAMED} soonest of them.")
    veto_also_stops_count = serializers.SerializerMethodField()
    veto_command = serializers.SerializerMethodField()

    def get_veto_also_stops(self, entry: desk.PendingChange) -> list[int]:
        return [each.change.number for each in entry.veto_also_stops[:MOST_NAMED]]

    def get_veto_also_stops_count(self, entry: desk.PendingChange) -> int:
        return len(entry.veto_also_stops)

    def get_veto_command(self, entry: desk.PendingChange) -> str:
        return veto_command(entry.change, entry.suggested_reason)


class ChangeDetailSerializer(ChangeSerializer):
    subject = HexField(source="change.subject")
    timeline = MomentSerializer(many=True)
    guardian = GuardianReviewSerializer(
        source="on_desk", allow_null=True, help_text="Null once it has run, been vetoed or expired."
    )


@extend_schema(tags=["changes"])
@extend_schema_view(
    list=extend_schema(description="Changes that were queued behind the timelock, newest first."),
    retrieve=extend_schema(description="A change, with its timeline and the guardian's flags."),
)
class Changes(NumberedViewSet):
    queryset = models.Change.objects.all()
    filterset_class = ChangeFilter
    serializer_class = ChangeSerializer
    detail_class = ChangeDetailSerializer

    def present(self, rows: list[models.Change]) -> list[ChangePresenter]:
        return present_changes(rows, self.now)

    def paginate_queryset(self, queryset: Any) -> Any:
        rows = super().paginate_queryset(queryset) or []
        if "cursor" in self.request.query_params:
            return rows
        set_number = set_number_or_404(board) if (board := self.kwargs.get("board")) else 0
        return ChangeFilter(self.request.query_params, queryset).with_unmirrored(
            [*rows], self.now, set_number
        )


class PendingChangeSerializer(CamelCaseSerializer):
    id = serializers.IntegerField(source="change.number")
    set = BoardField(source="change.set_number")
    runs_from = BigIntField(source="change.eta")
    expires_at = BigIntField(source="change.expires_at")
    awaits_approval = serializers.BooleanField(
        source="status.awaits_approval", help_text="An amendment that the guardian's Safe has yet to approve."
    )
    shut_by = serializers.IntegerField(source="status.shut_by.number", allow_null=True)
    review = ReviewSerializer(source="reviewed")
    guardian = GuardianReviewSerializer(source="*")


class ShutFunctionSerializer(CamelCaseSerializer):
    name = serializers.CharField()
    set = BoardField(source="vetoed.set_number")
    vetoed = serializers.IntegerField(source="vetoed.number", help_text="The change whose veto shut it.")
    meanwhile = serializers.CharField()


class DeskSerializer(CamelCaseSerializer):
    pending = PendingChangeSerializer(many=True)
    shut = ShutFunctionSerializer(many=True)


class Guardian(APIView):
    """The guardian's desk: pending changes, most urgent first, and the functions that vetoes have shut."""

    @extend_schema(tags=["changes"], responses=DeskSerializer)
    def get(self, request: Request) -> Response:
        entries = most_urgent_first(cursor_of(request).now)
        return Response(DeskSerializer({"pending": entries, "shut": shut_functions(entries)}).data)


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
