from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from portal.api.fields import Output, Wide
from portal.pages.home.totals import network_totals


class Totals(Output):
    tasks = serializers.IntegerField()
    tasks_under_way = serializers.IntegerField()
    tasks_paid = serializers.IntegerField()
    tasks_refunded = serializers.IntegerField()
    decisions = serializers.IntegerField()
    paid = Wide(help_text="USDG paid to workers.")
    escrow = Wide()
    fees = Wide()


class NetworkTotals(APIView):
    """Counts and sums over every contract set."""

    @extend_schema(tags=["network"], responses=Totals)
    def get(self, request: Request) -> Response:
        return Response(Totals(network_totals()).data)
