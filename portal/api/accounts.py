"""What needs one address's action. All of it is public, so it needs no sign-in."""

from django.http import Http404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from governance.chain.units import UnitError, parse_address
from portal.api.fields import Output, Wide
from portal.api.paging import MAX_LIMIT
from portal.api.tasks import Task, with_standings
from portal.api.workers import Stake
from portal.pages.context import cursor_of
from portal.pages.me.agenda import agenda_of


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
