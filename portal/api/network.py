"""What a program needs to reach this network. Never `RPC_URL`, which may hold a key."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from governance.chain.network import Network, current_network
from governance.chain.units import checksum
from portal.api.fields import Address, Shape


def describe_network(network: Network) -> dict[str, Any]:
    file = network.for_watchers().as_file()
    contracts = {**file["sets"][0]["contracts"], "USDG": checksum(network.usdg)}
    description = {"chainId": network.chain_id, "rpc": network.rpc, "contracts": contracts, "network": file}
    return description | ({"accounts": network.as_file()["accounts"]} if network.practice else {})


class NetworkDescription(Shape):
    chain_id = serializers.IntegerField()
    rpc = serializers.CharField(help_text="A public RPC URL, or empty.")
    contracts = serializers.DictField(
        child=Address(), help_text="The active set's, and both tokens, by name."
    )
    network = serializers.DictField(help_text="A file for `up --network`, to watch this network.")
    accounts = serializers.DictField(
        child=Address(), required=False, help_text="On the practice network: unlocked and funded, by role."
    )


class NetworkView(APIView):
    """The chain, its node and the contracts' addresses."""

    @extend_schema(responses=NetworkDescription)
    def get(self, request: Request) -> Response:
        return Response(describe_network(current_network()))
