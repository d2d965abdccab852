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
    Address,
    Claim,
    Hex,
    Moment,
    Output,
    Prose,
    Review,
    Sentences,
    Summary,
    Wide,
)
from portal.api.viewsets import Board, Item, Items, Link, Number, annotate
from portal.presenters.changes import change_stories, change_timeline
from portal.presenters.filters import ChangeFilter
from portal.web.context import cursor_of

# A stolen key can queue changes without end, and each would otherwise name every other.
MOST_NAMED = 20


class Change(Item):
    state = serializers.ChoiceField(ChangeState.values, source="story.state")
    summary = Summary(source="story.lede")
    review = Review(source="story.reviewed")
    decision = Link(source="decision_id")
    proposal = Link(source="proposal_id", allow_null=True)
    queued_at = serializers.IntegerField()
    runs_from = Wide(source="eta")
    expires_at = Wide()
    executed_at = serializers.IntegerField(allow_null=True)
    vetoed_at = serializers.IntegerField(allow_null=True)
    vetoed_by = Address(allow_null=True)
    veto_reason = Prose()
    shut_by = Number(
        source="story.shut_by", allow_null=True, help_text="The change whose veto holds it back."
    )


class Flag(Output):
    code = serializers.CharField()
    sentence = serializers.CharField()
    grave = serializers.BooleanField(help_text="A sign of deceit or of a stolen key.")


class Simulation(Output):
    """The latest trial of the change, on the chain's state at that time."""

    refusal = Prose(help_text="Why it would revert.")
    effects = Sentences(allow_null=True, help_text="What moves. Null if the node cannot tell.")
    at = serializers.DateTimeField()


class Acceptance(Output):
    by = Address()
    at = serializers.DateTimeField()


class Vigil(Output):
    """What the guardian needs to judge a pending change, besides its review."""

    flags = Flag(many=True)
    claim = Claim()
    simulation = Simulation(allow_null=True)
    acceptance = Acceptance(allow_null=True)
    keeper_runs_at = Wide()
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


class ChangeDetail(Change):
    subject = Hex()
    timeline = Moment(many=True)
    guardian = Vigil(allow_null=True, help_text="Null once it has run, been vetoed or expired.")


@extend_schema(tags=["changes"])
@extend_schema_view(
    list=extend_schema(description="Changes that were queued behind the timelock, newest first."),
    retrieve=extend_schema(description="A change, with its timeline and the guardian's flags."),
)
class Changes(Items):
    queryset = models.Change.objects.all()
    filterset_class = ChangeFilter
    serializer_class = Change
    detail_class = ChangeDetail

    def listed(self, rows: list[Any]) -> list[Any]:
        return [annotate(each.change, story=each) for each in change_stories(rows, self.now)]

    def detailed(self, row: Any) -> Any:
        listed = super().detailed(row)
        return annotate(
            listed, timeline=change_timeline(listed.story, self.now), guardian=pending_change(row, self.now)
        )


class PendingChange(Output):
    id = Number(source="change")
    set = Board(source="change.set_number")
    runs_from = Wide(source="change.eta")
    expires_at = Wide(source="change.expires_at")
    shut_by = Number(allow_null=True)
    review = Review(source="reviewed")
    guardian = Vigil(source="*")


class ShutFunction(Output):
    name = serializers.CharField()
    set = Board(source="vetoed.set_number")
    vetoed = Number(help_text="The change whose veto shut it.")
    meanwhile = serializers.CharField()


class Desk(Output):
    pending = PendingChange(many=True)
    shut = ShutFunction(many=True)


class Guardian(APIView):
    """The guardian's desk: pending changes, most urgent first, and the functions that vetoes have shut."""

    @extend_schema(tags=["changes"], responses=Desk)
    def get(self, request: Request) -> Response:
        entries = most_urgent_first(cursor_of(request).now)
        return Response(Desk({"pending": entries, "shut": shut_functions(entries)}).data)
