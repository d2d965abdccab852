"""The network as a whole: how to reach it, its totals, and search. Never `RPC_URL`, which may hold a key."""

from dataclasses import replace
from typing import Any

from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from governance.archive.constitutions import text_in_force
from governance.chain.network import Network, current_network
from governance.chain.units import checksum
from portal.api.errors import Conflict
from portal.api.queries import NO_SUCH_CURSOR, checked_query, next_url
from portal.api.serializers import (
    AddressField,
    BigIntField,
    CamelCaseSerializer,
    OptionalTextField,
)
from portal.presenters.network import network_totals
from portal.presenters.search import QueryError, search

_SEARCH_PARAMETERS = {"q": "An id, a hash, an address or words.", "cursor": "From a page's `next`."}


def describe_network(network: Network) -> dict[str, Any]:
    file = replace(network, constitution=text_in_force(network)).for_watchers().as_file()
    contracts = {**file["sets"][0]["contracts"], "USDG": checksum(network.usdg)}
    description = {"chainId": network.chain_id, "rpc": network.rpc, "contracts": contracts, "network": file}
    description["operated"] = network.operated
    return description | ({"accounts": network.as_file()["accounts"]} if network.practice else {})


class NetworkDescriptionSerializer(CamelCaseSerializer):
    chain_id = serializers.IntegerField()
    rpc = serializers.CharField(help_text="A public RPC URL, or empty.")
    contracts = serializers.DictField(
        child=AddressField(), help_text="The active set's, and both tokens, by name."
    )
    network = serializers.DictField(help_text="A file for `up --network`, to watch this network.")
    operated = serializers.BooleanField(help_text="Whether this portal is its brain, or only watches.")
    accounts = serializers.DictField(
        child=AddressField(),
        required=False,
        help_text="On the practice network: unlocked and funded, by role.",
    )


class NetworkView(APIView):
    """The chain, its node and the contracts' addresses."""

    @extend_schema(responses=NetworkDescriptionSerializer)
    def get(self, request: Request) -> Response:
        return Response(describe_network(current_network()))


class TotalsSerializer(CamelCaseSerializer):
    tasks = serializers.IntegerField()
    tasks_under_way = serializers.IntegerField()
    tasks_paid = serializers.IntegerField()
    tasks_refunded = serializers.IntegerField()
    decisions = serializers.IntegerField()
    paid = BigIntField(help_text="USDG paid to workers.")
    escrow = BigIntField()
    fees = BigIntField()


class NetworkTotals(APIView):
    """Counts and sums over every contract set."""

    @extend_schema(tags=["network"], responses=TotalsSerializer)
    def get(self, request: Request) -> Response:
        return Response(TotalsSerializer(network_totals()).data)


class HitSerializer(CamelCaseSerializer):
    kind = serializers.CharField()
    name = serializers.CharField(source="label")
    title = OptionalTextField(help_text="As its list gives it. It may hold a stranger's words.")
    detail = OptionalTextField()
    page = serializers.CharField(source="url", help_text="The same path under `/api/v1` gives it as JSON.")


class HitsSerializer(CamelCaseSerializer):
    next = OptionalTextField(help_text="Searches further back. A page may be empty and still have one.")
    results = HitSerializer(many=True)


class Search(APIView):
    """Tasks, workers, proposals, changes and decisions, newest first. Delivered work is never searched."""

    @extend_schema(
        responses=HitsSerializer,
        parameters=[
            OpenApiParameter(name, required=name == "q", description=text)
            for name, text in _SEARCH_PARAMETERS.items()
        ],
    )
    def get(self, request: Request) -> Response:
        query = checked_query(request, {name: {} for name in _SEARCH_PARAMETERS}, required=["q"])
        cursor = query.get("cursor", "")
        if cursor and not (cursor.isdecimal() and len(cursor) <= 18):
            raise NotFound(NO_SUCH_CURSOR)
        try:
            found = search(query["q"], int(cursor) if cursor else None)
        except QueryError as error:
            raise Conflict({"q": str(error)}) from error
        following = None if found.older is None else next_url(request, str(found.older))
        return Response(HitsSerializer({"next": following, "results": found.hits}).data)
