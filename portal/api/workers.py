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
from portal.api.serializers import Address, Hex, Output, Party, Prose, Summary, Wide
from portal.api.tasks import Task, with_standings
from portal.api.viewsets import Board, InSets, Number, annotate
from portal.presenters.accounts import agenda_of
from portal.presenters.filters import WorkerFilter
from portal.presenters.workers import find_workers, named_workers, parse_model, profile_of
from portal.web.context import cursor_of
from portal.web.lookup import set_number_or_404


class TrackRecord(Output):
    """Over every contract set."""

    accepted = serializers.IntegerField()
    refunded = serializers.IntegerField()
    disputes_lost = serializers.IntegerField()
    ungraded = serializers.IntegerField()
    earned = Wide()


class Stake(Output):
    """A worker or house model in one contract set. The stake is BRAIN, and the price USDG."""

    id = Party(source="option", help_text="Its address, or a house model's name.")
    set = Board(source="set_number")
    house = serializers.BooleanField()
    account = Address()
    allowed = serializers.BooleanField()
    price = Wide()
    staked = Wide()
    unstaking = Wide()
    unlocks_at = Wide()
    slashed = Wide()
    held = serializers.IntegerField(help_text="Unsettled tasks that keep its stake from leaving.")


class Worker(Stake):
    model = Hex(help_text="The id by which the board knows it.")
    name = Prose(help_text="What its latest application calls it.")
    standing = serializers.SerializerMethodField()
    track_record = TrackRecord(source="record")

    def get_standing(self, worker: models.Worker) -> str:
        return worker.get_standing_display()


class Chance(Output):
    """Whether it would be offered for one kind of task, posted now."""

    tasks = serializers.CharField()
    offered = serializers.BooleanField()
    reason = Prose()


class WorkerDetail(Worker):
    summary = Summary(source="profile.lede")
    minimum_stake = Wide(source="profile.minimum_stake")
    tasks_until_proven = serializers.IntegerField(source="profile.progress.left")
    chances = Chance(source="profile.chances", many=True)
    application = Number(allow_null=True, help_text="Its latest in this set.")
    elsewhere = Stake(
        source="profile.elsewhere", many=True, help_text="Earlier sets that still hold its stake."
    )


@extend_schema(tags=["workers"])
class Workers(InSets):
    queryset = models.Worker.objects.all()
    filterset_class = WorkerFilter
    serializer_class = Worker
    ordering = BY_AGE
    lookup_url_kwarg = "name"

    def list(self, request: Request, board: str | None = None) -> Response:
        """The staked workers and house models of a contract set, oldest first."""
        number = set_number_or_404(board)
        rows = self.paginate_queryset(self.filter_queryset(named_workers().filter(set_number=number))) or []
        return self.get_paginated_response(Worker(rows, many=True).data)

    @extend_schema(
        responses=WorkerDetail,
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
            raise Http404("No worker has staked from this address.")
        profile, worker = profile_of(rows, self.now), rows[0]
        applied = profile.application.proposal if profile.application else None
        application = applied if applied and applied.set_number == worker.set_number else None
        return Response(WorkerDetail(annotate(worker, profile=profile, application=application)).data)


class AgendaItem(Output):
    key = serializers.CharField(help_text="The same for as long as the same thing is to be done.")
    action = serializers.CharField()
    about = serializers.CharField()
    detail = serializers.CharField()
    page = serializers.CharField(source="url", help_text="The same path under `/api/v1` gives it as JSON.")
    since = Wide()
    by = Wide(allow_null=True)


class Agenda(Output):
    to_do = AgendaItem(many=True, help_text="Soonest deadline first.")
    waiting = Task(many=True, help_text="Its tasks on which someone else is to act.")
    more = serializers.BooleanField(help_text=f"Whether either list was cut at {MAX_LIMIT} items.")
    stakes = Stake(many=True)


class AccountAgenda(APIView):
    """What an address has to do, or may do. Its history is in `/tasks/?poster=`, `?worker=` and the like."""

    @extend_schema(tags=["accounts"], responses=Agenda)
    def get(self, request: Request, address: str) -> Response:
        now = cursor_of(request).now
        try:
            agenda = agenda_of(parse_address(address), now)
        except UnitError as error:
            raise Http404(str(error)) from error
        shown = {
            "to_do": agenda.items[:MAX_LIMIT],
            "waiting": with_standings(agenda.waiting[:MAX_LIMIT], now),
            "more": max(len(agenda.items), len(agenda.waiting)) > MAX_LIMIT,
            "stakes": agenda.workers,
        }
        return Response(Agenda(shown).data)
