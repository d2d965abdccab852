"""Changes behind the timelock, and the guardian's desk."""

from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from governance import models
from governance.constitution.timelock import ChangeState
from governance.guardian import desk
from governance.guardian.desk import most_urgent_first, pending_change, shut_functions
from governance.guardian.veto import veto_command
from portal.api.serializers import (
    AddressField,
    BigIntField,
    ClaimSerializer,
    HexField,
    MomentSerializer,
    OptionalTextField,
    OutputSerializer,
    ReviewSerializer,
    StringListField,
    SummarySerializer,
)
from portal.api.viewsets import (
    BoardField,
    NumberedSerializer,
    NumberedViewSet,
    NumberField,
    RowNumberField,
    annotate,
)
from portal.presenters.changes import change_timeline, present_changes
from portal.presenters.filters import ChangeFilter
from portal.web.context import cursor_of

# A stolen key can queue changes without end, and each would otherwise name every other.
MOST_NAMED = 20


class ChangeSerializer(NumberedSerializer):
    state = serializers.ChoiceField(ChangeState.values, source="presented.state")
    summary = SummarySerializer(source="presented.summary")
    review = ReviewSerializer(source="presented.reviewed")
    decision = NumberField(source="decision_id")
    proposal = NumberField(source="proposal_id", allow_null=True)
    queued_at = serializers.IntegerField()
    runs_from = BigIntField(source="eta")
    expires_at = BigIntField()
    executed_at = serializers.IntegerField(allow_null=True)
    vetoed_at = serializers.IntegerField(allow_null=True)
    vetoed_by = AddressField(allow_null=True)
    veto_reason = OptionalTextField()
    shut_by = RowNumberField(
        source="presented.shut_by", allow_null=True, help_text="The change whose veto holds it back."
    )


class FlagSerializer(OutputSerializer):
    code = serializers.CharField()
    sentence = serializers.CharField()
    grave = serializers.BooleanField(help_text="A sign of deceit or of a stolen key.")


class SimulationSerializer(OutputSerializer):
    """The latest trial of the change, on the chain's state at that time."""

    refusal = OptionalTextField(help_text="Why it would revert.")
    effects = StringListField(allow_null=True, help_text="What moves. Null if the node cannot tell.")
    at = serializers.DateTimeField()


class AcceptanceSerializer(OutputSerializer):
    by = AddressField()
    at = serializers.DateTimeField()


class VigilSerializer(OutputSerializer):
    """What the guardian needs to judge a pending change, besides its review."""

    flags = FlagSerializer(many=True)
    claim = ClaimSerializer()
    simulation = SimulationSerializer(allow_null=True)
    acceptance = AcceptanceSerializer(allow_null=True)
    keeper_runs_at = BigIntField()
    veto_shuts = serializers.CharField()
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
    subject = HexField()
    timeline = MomentSerializer(many=True)
    guardian = VigilSerializer(allow_null=True, help_text="Null once it has run, been vetoed or expired.")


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

    def listed(self, rows: list[Any]) -> list[Any]:
        return [annotate(each.change, presented=each) for each in present_changes(rows, self.now)]

    def detailed(self, row: Any) -> Any:
        listed = super().detailed(row)
        return annotate(
            listed,
            timeline=change_timeline(listed.presented, self.now),
            guardian=pending_change(row, self.now),
        )


class PendingChangeSerializer(OutputSerializer):
    id = RowNumberField(source="change")
    set = BoardField(source="change.set_number")
    runs_from = BigIntField(source="change.eta")
    expires_at = BigIntField(source="change.expires_at")
    shut_by = RowNumberField(allow_null=True)
    review = ReviewSerializer(source="reviewed")
    guardian = VigilSerializer(source="*")


class ShutFunctionSerializer(OutputSerializer):
    name = serializers.CharField()
    set = BoardField(source="vetoed.set_number")
    vetoed = RowNumberField(help_text="The change whose veto shut it.")
    meanwhile = serializers.CharField()


class DeskSerializer(OutputSerializer):
    pending = PendingChangeSerializer(many=True)
    shut = ShutFunctionSerializer(many=True)


class Guardian(APIView):
    """The guardian's desk: pending changes, most urgent first, and the functions that vetoes have shut."""

    @extend_schema(tags=["changes"], responses=DeskSerializer)
    def get(self, request: Request) -> Response:
        entries = most_urgent_first(cursor_of(request).now)
        return Response(DeskSerializer({"pending": entries, "shut": shut_functions(entries)}).data)
