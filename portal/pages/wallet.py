"""Signing in and out, and the practice wallet, for `wallet.js`. A refusal is `{"error": sentence}`."""

from urllib.parse import urlsplit

from django.conf import settings
from django.contrib.auth import login, logout
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.middleware.csrf import get_token
from django.shortcuts import redirect
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from governance.chain.network import current_network
from governance.chain.reverts import Revert
from governance.chain.rpc import LOOPBACK, NodeError, current_node
from governance.chain.signing import RawCall
from governance.chain.units import UnitError, parse_address
from governance.constitution.catalogue import parse_calldata
from portal.accounts.sign_in import SignInRefused, challenge_for, user_who_signed
from portal.web.throttling import throttled


def refused(reason: object, status: int = 400) -> JsonResponse:
    return JsonResponse({"error": str(reason)}, status=status)


def _origin(request: HttpRequest) -> str:
    """A portal on this machine answers to several names. A public one signs in only under its own."""
    public = urlsplit(settings.PORTAL_URL)
    return f"{public.scheme}://{request.get_host() if public.hostname in LOOPBACK else public.netloc}"


@require_safe
@never_cache
def token(request: HttpRequest) -> HttpResponse:
    """A CSRF token, on request.

    Pages do not carry a CSRF token for the wallet, so that reading one sets no cookie.
    """
    return JsonResponse({"token": get_token(request)})


@require_POST
@throttled("sign-in")
def challenge(request: HttpRequest) -> HttpResponse:
    try:
        nonce, message = challenge_for(parse_address(request.POST.get("address", "")), _origin(request))
    except UnitError as error:
        return refused(error)
    return JsonResponse({"nonce": nonce, "message": message})


@require_POST
@throttled("sign-in")
def sign_in(request: HttpRequest) -> HttpResponse:
    nonce, signature = request.POST.get("nonce", ""), request.POST.get("signature", "")
    try:
        user = user_who_signed(nonce, signature, _origin(request))
    except SignInRefused as error:
        return refused(error, 403)
    except NodeError:
        return refused("The chain cannot be read, so a contract wallet cannot be checked. Try again.", 503)
    login(request, user)
    return JsonResponse({"address": user.address})


@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    logout(request)
    return redirect("/") if request.accepts("text/html") else JsonResponse({})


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
