"""What a program needs to reach this network. Never `RPC_URL`, which may hold a key."""

from typing import Any

from django.http import HttpRequest, JsonResponse
from django.views.decorators.http import require_safe

from governance.chain.network import Network, current_network
from governance.chain.units import checksum


def describe_network(network: Network) -> dict[str, Any]:
    file = network.as_file()
    contracts = {**file["sets"][0]["contracts"], "USDG": checksum(network.usdg)}
    description = {"chainId": network.chain_id, "rpc": network.rpc, "contracts": contracts, "network": file}
    return description | ({"accounts": file["accounts"]} if network.practice else {})


@require_safe
def network_view(request: HttpRequest) -> JsonResponse:
    return JsonResponse(describe_network(current_network()))
