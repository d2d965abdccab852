"""Workers, and what needs one address's action. All of it is public, so it needs no sign-in."""

from django.http import Http404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from governance import models
from governance.chain.identifiers import HOUSE_MODEL_NAMES
from governance.chain.units import UnitError, parse_address
from governance.models.workers import BY_AGE
from portal.api.queries import MAX_LIMIT
from portal.api.serializers import (
    AddressField,
    BigIntField,
    BoardField,
    CamelCaseSerializer,
    HexField,
    OptionalTextField,
    PartyField,
    SummarySerializer,
)
from portal.api.tasks import TaskSerializer
from portal.api.viewsets import ViewSet
from portal.presenters.accounts import agenda_of
from portal.presenters.filters import WorkerFilter
from portal.presenters.task_state import task_rows
from portal.presenters.workers import find_workers, named_workers, parse_model, present_worker
from portal.web.context import cursor_of
from portal.web.lookup import missing, set_number_or_404


class TrackRecordSerializer(CamelCaseSerializer):
    """Over every contract set."""

    accepted = serializers.IntegerField()
    refunded = serializers.IntegerField()
    disputes_lost = serializers.IntegerField()
    ungraded = serializers.IntegerField()
    earned = BigIntField()


class StakeSerializer(CamelCaseSerializer):
    """A worker or house model in one contract set. The stake is BRAIN, and the price USDG."""

    id = PartyField(source="option", help_text="Its address, or a house model's name.")
    set = BoardField(source="set_number")
    house = serializers.BooleanField()
    account = AddressField()
    allowed = serializers.BooleanField()
    price = BigIntField()
    staked = BigIntField()
    unstaking = BigIntField()
    unlocks_at = BigIntField()
    slashed = BigIntField()
    held = serializers.IntegerField(help_text="Unsettled tasks that keep its stake from leaving.")


class WorkerSerializer(StakeSerializer):
    model = HexField(help_text="The id by which the board knows it.")
    name = OptionalTextField(help_text="What its latest application calls it.")
    standing = serializers.SerializerMethodField()
    track_record = TrackRecordSerializer(source="record")

    def get_standing(self, worker: models.Worker) -> str:
        return worker.get_standing_display()


class ChanceSerializer(CamelCaseSerializer):
    """Whether it is offered for one kind of task. The reason says until when, and what would help."""

    tasks = serializers.CharField()
    offered = serializers.BooleanField()
    reason = OptionalTextField()


class WorkerDetailSerializer(WorkerSerializer):
    summary = SummarySerializer(source="presented.summary")
    minimum_stake = BigIntField(source="presented.minimum_stake")
    tasks_until_proven = serializers.IntegerField(source="presented.progress.left")
    chances = ChanceSerializer(source="presented.chances", many=True)
    application = serializers.IntegerField(
        source="presented.application_in_set.number", allow_null=True, help_text="Its latest in this set."
    )
    elsewhere = StakeSerializer(
        source="presented.elsewhere", many=True, help_text="Earlier sets that still hold its stake."
    )


@extend_schema(tags=["workers"])
class Workers(ViewSet):
    queryset = models.Worker.objects.all()
    filterset_class = WorkerFilter
    serializer_class = WorkerSerializer
    ordering = BY_AGE
    lookup_url_kwarg = "name"

    def list(self, request: Request, board: str | None = None) -> Response:
        """The staked workers and house models of a contract set, oldest first."""
        number = set_number_or_404(board)
        rows = self.paginate_queryset(self.filter_queryset(named_workers().filter(set_number=number))) or []
        return self.get_paginated_response(WorkerSerializer(rows, many=True).data)

    @extend_schema(
        responses=WorkerDetailSerializer,
        parameters=[
            OpenApiParameter(
                "name",
                str,
                "path",
                description=f"An address, or one of {', '.join(HOUSE_MODEL_NAMES.values())}.",
            )
        ],
    )
    def retrieve(self, request: Request, name: str, board: str | None = None) -> Response:
        """A worker, in the latest set that knows it. `/tasks/?worker=` lists its tasks."""
        try:
            rows = find_workers(parse_model(name))
        except UnitError as error:
            raise Http404(str(error)) from error
        number = set_number_or_404(board)
        rows = [row for row in rows if row.set_number <= number]
        if not rows or (board and rows[0].set_number != number):
            raise missing("This worker", "No worker has staked from this address.")
        worker = rows[0]
        worker.presented = present_worker(rows, cursor_of(request).now)  # type: ignore[attr-defined]
        return Response(WorkerDetailSerializer(worker).data)


class AgendaItemSerializer(CamelCaseSerializer):
    key = serializers.CharField(help_text="The same for as long as the same thing is to be done.")
    action = serializers.CharField()
    about = serializers.CharField()
    detail = serializers.CharField()
    page = serializers.CharField(source="url", help_text="The same path under `/api/v1` gives it as JSON.")
    since = BigIntField()
    by = BigIntField(allow_null=True)


class AgendaSerializer(CamelCaseSerializer):
    to_do = AgendaItemSerializer(many=True, help_text="Soonest deadline first.")
    waiting = TaskSerializer(many=True, help_text="Its tasks on which someone else is to act.")
    more = serializers.BooleanField(help_text=f"Whether either list was cut at {MAX_LIMIT} items.")
    stakes = StakeSerializer(many=True)


class AccountAgenda(APIView):
    """What an address has to do, or may do. Its history is in `/tasks/?poster=`, `?worker=` and the like."""

    @extend_schema(tags=["accounts"], responses=AgendaSerializer)
    def get(self, request: Request, address: str) -> Response:
        now = cursor_of(request).now
        try:
            agenda = agenda_of(parse_address(address), now)
        except UnitError as error:
            raise Http404(str(error)) from error
        shown = {
            "to_do": agenda.items[:MAX_LIMIT],
            "waiting": task_rows(agenda.waiting[:MAX_LIMIT], now),
            "more": max(len(agenda.items), len(agenda.waiting)) > MAX_LIMIT,
            "stakes": agenda.workers,
        }
        return Response(AgendaSerializer(shown).data)
