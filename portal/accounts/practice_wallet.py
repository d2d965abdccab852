"""The practice wallet's keys: the node's unlocked accounts, for the two requests that need one."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.http import require_POST

from governance.chain.network import current_network
from governance.chain.reverts import Revert
from governance.chain.rpc import NodeError, current_node
from governance.chain.signing import RawCall
from governance.chain.units import UnitError, parse_address
from governance.constitution.values import parse_calldata
from portal.accounts.views import refused


@require_POST
def practice_wallet(request: HttpRequest) -> HttpResponse:
    network, asked = current_network(), request.POST
    if not network.practice:
        return refused("The practice wallet works only on the practice network.", 403)
    try:
        account, data = parse_address(asked.get("from", "")), parse_calldata(asked.get("data", ""))
        if account not in network.accounts.values():
            return refused("That is not one of the practice accounts.", 403)
        match asked.get("method"):
            case "personal_sign":
                result = current_node().request("personal_sign", "0x" + data.hex(), account)
            case "eth_sendTransaction":
                call = RawCall(parse_address(asked.get("to", "")), data)
                result = current_node().send_unlocked(call, account)
            case _:
                return refused("The practice wallet only signs messages and sends transactions.")
    except (UnitError, Revert) as error:
        return refused(error)
    except NodeError as error:
        return refused(error, 503)
    return JsonResponse({"result": result})
