"""The one shape of a refusal: `{"error": a sentence, "code": a word, "fields": {name: a sentence}}`."""

from collections.abc import Iterator
from typing import Any

from django.conf import settings
from django.core.exceptions import PermissionDenied, RequestDataTooBig
from django.http import Http404, JsonResponse
from rest_framework import exceptions
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.settings import api_settings

from portal.web.lookup import NotReadYet


class Conflict(exceptions.APIException):
    """The request is well formed, but cannot be met as things stand."""

    status_code = 409
    default_code = "refused"


class TooLarge(exceptions.APIException):
    status_code = 413
    default_code = "too_large"


class Unavailable(exceptions.APIException):
    status_code = 503
    default_code = "unavailable"
    wait = 5


def error_response(error: exceptions.APIException) -> JsonResponse:
    fields: dict[str, str] = {}
    sentences = []
    for name, message in _messages(error.detail):
        sentences.append(f"{name}: {message}" if name else message)
        if name:
            fields[name] = f"{fields.get(name, '')} {message}".strip()
    code = getattr(error.detail, "code", error.default_code)
    body = {"error": " ".join(sentences), "code": code, "fields": fields}
    response = JsonResponse(body, status=error.status_code)
    if wait := getattr(error, "wait", None):
        response["Retry-After"] = str(wait)
    if challenge := getattr(error, "auth_header", None):
        response["WWW-Authenticate"] = challenge
    return response


def _messages(detail: Any, name: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(detail, dict):
        for key, inner in detail.items():
            is_whole = key in (api_settings.NON_FIELD_ERRORS_KEY, "__all__")
            yield from _messages(inner, name if is_whole else f"{name}.{key}".removeprefix("."))
    elif isinstance(detail, list):
        for index, inner in enumerate(detail):
            yield from _messages(inner, name if isinstance(inner, str) else f"{name}.{index}")
    else:
        yield name, str(detail)


def _fits_schema(request: Request, error: exceptions.ValidationError) -> bool:
    if request.method in SAFE_METHODS or any(
        name in request.query_params for name, _ in _messages(error.detail)
    ):
        return False
    if request.stream is None or request.content_type.startswith("multipart/"):
        # A form has no types to get wrong, and neither has an empty body.
        return all(code != "required" for _, code in _messages(error.get_codes()))
    return getattr(request, "body_fits_schema", False)


def handle(error: Exception, context: dict[str, Any]) -> JsonResponse | None:
    if isinstance(error, NotReadYet):
        error = Unavailable(str(error))
    elif isinstance(error, Http404):
        error = exceptions.NotFound(*error.args)
    elif isinstance(error, PermissionDenied):
        error = exceptions.PermissionDenied(*error.args)
    elif isinstance(error, RequestDataTooBig):
        error = TooLarge(f"This request may hold {settings.DATA_UPLOAD_MAX_MEMORY_SIZE:,} bytes.")
    elif isinstance(error, exceptions.ValidationError) and _fits_schema(context["request"], error):
        error = Conflict(error.detail)
    return error_response(error) if isinstance(error, exceptions.APIException) else None
