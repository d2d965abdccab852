"""What is true of every answer under /api/v1/: its ETag, who may cache it, and which sites may read it."""

from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils.cache import (
    get_conditional_response,
    patch_cache_control,
    patch_vary_headers,
    set_response_etag,
)
from rest_framework.exceptions import APIException, NotFound, ParseError

from portal.api.errors import TooLarge, error_response

View = Callable[[HttpRequest], HttpResponse]

PREFIX = "/api/v1/"
# Preparing a transaction needs no account and sends nothing, although its input comes by POST.
POSTED_READS = f"{PREFIX}transactions/"


def finish_api_responses(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponse:
        if not request.path.startswith(PREFIX):
            return get_response(request)
        reads = ["GET", "HEAD", *["POST"] * request.path.startswith(POSTED_READS)]
        if request.method == "OPTIONS" and "Access-Control-Request-Method" in request.headers:
            return _preflight(reads)
        response = _cacheable(request, _in_error_shape(get_response(request)))
        if request.method in reads:
            # Browsers refuse `*` to a request that carries cookies, so other sites see only the public view.
            response["Access-Control-Allow-Origin"] = "*"
            response["Access-Control-Expose-Headers"] = "ETag, Retry-After"
        return response

    return middleware


def _preflight(methods: list[str]) -> HttpResponse:
    headers = {
        "Access-Control-Allow-Origin": "*",
        "Access-Control-Allow-Methods": ", ".join(methods),
        "Access-Control-Allow-Headers": "Content-Type, If-None-Match",
        "Access-Control-Max-Age": "86400",
    }
    return HttpResponse(status=204, headers=headers)


def _in_error_shape(response: HttpResponse) -> HttpResponse:
    """Django answers with a page when no route matches, a view fails, or a request never reaches one."""
    if response.status_code < 400 or not response.get("Content-Type", "").startswith("text/html"):
        return response
    error = {
        400: ParseError("The request is malformed, or names a host that the portal is not at."),
        404: NotFound(f"There is no such endpoint. {PREFIX}schema/ lists them."),
        413: TooLarge("The request is too large."),
        500: APIException("The fault is in the portal, and has been logged.", "server_error"),
    }.get(response.status_code)
    if error is None:
        return response
    response.content = error_response(error).content
    response["Content-Type"] = "application/json"
    response["Content-Length"] = len(response.content)
    return response


def _cacheable(request: HttpRequest, response: HttpResponse) -> HttpResponse:
    """The ETag is a hash of the body that this very reader gets, so two views of a thing never share one."""
    patch_vary_headers(response, ["Cookie", "Authorization"])
    if request.method not in ("GET", "HEAD") or response.status_code != 200:
        patch_cache_control(response, no_store=True)
        return response
    patch_cache_control(response, no_cache=True)
    if settings.SESSION_COOKIE_NAME in request.COOKIES or "Authorization" in request.headers:
        patch_cache_control(response, private=True)
    set_response_etag(response)
    return get_conditional_response(request, etag=response.get("ETag"), response=response) or response
