"""Error pages. They use no context processor, so they render whatever else is broken."""

import logging

from django.conf import settings
from django.core.exceptions import DisallowedHost, RequestDataTooBig
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin

from portal.web.context import navigation
from portal.web.lookup import NotReadYet

logger = logging.getLogger(__name__)

_FOR_PROGRAMS = ("/api/v1/", "/health", "/results", "/sealed", "/records/", "/briefs/")


def error_page(request: HttpRequest, status: int, heading: str, explanation: str) -> HttpResponse:
    context = {"status": status, "heading": heading, "explanation": explanation, **navigation(request)}
    return HttpResponse(render_to_string("error.html", context), status=status)


def too_large(request: HttpRequest, limit: int) -> HttpResponse:
    remedy = f"This request may hold {limit:,} bytes. Go back and send less."
    return error_page(request, 413, "That is too much to send", remedy)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, RequestDataTooBig):
        return too_large(request, settings.DATA_UPLOAD_MAX_MEMORY_SIZE)
    if isinstance(exception, DisallowedHost):
        remedy = "It answers only at its public address, which its operator sets in PORTAL_URL."
        return error_page(request, 400, "The portal is not at this address", remedy)
    return error_page(request, 400, "That request made no sense", "Go back, check it and try again.")


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    reason = str(exception) or "Sign in with an account that may see this page."
    return error_page(request, 403, "You do not have access to this", reason)


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    remedy = "Nothing was changed. Go back, reload the page and send it again. Forms need cookies."
    return error_page(request, 403, "That form has expired", remedy)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, NotReadYet):
        response = error_page(request, 503, "Not read yet", str(exception))
        response["Retry-After"] = response["Refresh"] = str(exception.retry_after)
        return response
    advice = (
        "Check the address, or search for it. Something just sent to the chain can take a moment to appear."
    )
    return error_page(request, 404, "There is nothing here", advice)


def too_many_requests(request: HttpRequest, retry_after: int) -> HttpResponse:
    response = error_page(request, 429, "Too many requests", f"Wait {retry_after} s, then try again.")
    response["Retry-After"] = str(retry_after)
    return response


class DatabaseDown(MiddlewareMixin):
    """A full disk or a database that is away is no bug, and the same request will work later."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, OperationalError):
            return None
        logger.error("The database failed a request.", exc_info=error)
        advice = "The portal cannot use its database just now, so nothing was stored. Try again in a moment."
        if request.path.startswith(_FOR_PROGRAMS):
            response: HttpResponse = JsonResponse(
                {"error": advice, "code": "unavailable", "fields": {}}, status=503
            )
            response["Access-Control-Allow-Origin"] = "*"
        else:
            response = error_page(request, 503, "The portal is not available", advice)
        response["Retry-After"] = "5"
        return response


def server_error(request: HttpRequest) -> HttpResponse:
    advice = (
        "The fault is in the portal, and has been logged. Funds and decisions are on the chain, not here."
    )
    return error_page(request, 500, "Something went wrong", advice)
