"""How every endpoint parses, renders and is throttled. The `REST_FRAMEWORK` setting names these."""

import re
from collections.abc import Iterable, Mapping
from functools import cache
from itertools import islice
from typing import IO, TYPE_CHECKING, Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig
from jsonschema import Draft202012Validator
from rest_framework.exceptions import ParseError, Throttled, ValidationError
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.parsers import JSONParser
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from portal.web.throttling import declared_length, limit_message, wait_for

if TYPE_CHECKING:
    from rest_framework.views import APIView
MOST_MISFITS = 100


class AlwaysJson(DefaultContentNegotiation):
    """An address serves one format, whatever `Accept` says, so that one ETag is enough."""

    def select_renderer(
        self, request: Request, renderers: Iterable[BaseRenderer], format_suffix: str | None = None
    ) -> tuple[BaseRenderer, str]:
        renderer = next(iter(renderers))
        return renderer, renderer.media_type


class BoundedJsonParser(JSONParser):
    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        # The server has not received a longer body, so only its declared length tells.
        if (
            parser_context
            and declared_length(parser_context["request"]) > settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        ):
            raise RequestDataTooBig
        try:
            # With no context it reads UTF-8, and not a codec of the client's choice.
            return super().parse(stream)
        except RecursionError as error:
            raise ParseError("The JSON is nested too deeply.") from error


class ScopedThrottle(BaseThrottle):
    """Holds a view with a `throttle_scope` to that limit. `read` and `write` are counted by middleware."""

    def allow_request(self, request: Request, view: "APIView") -> bool:
        scope = getattr(view, "throttle_scope", None)
        if scope and (wait := wait_for(request._request, scope)):
            error = Throttled(detail=limit_message(scope, wait))
            error.wait = wait  # type: ignore[attr-defined]
            raise error
        return True


@cache
def document() -> dict[str, Any]:
    """The published OpenAPI document."""
    # The generator imports DRF's views, which import this module for its parser.
    from drf_spectacular.generators import SchemaGenerator

    return dict(SchemaGenerator().get_schema(public=True))


@cache
def _validator(route: str, method: str) -> Draft202012Validator:
    path = "/" + re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", route)
    body = document()["paths"].get(path, {}).get(method.lower(), {}).get("requestBody", {})
    schema = body.get("content", {}).get("application/json", {}).get("schema", {})
    return Draft202012Validator(schema | {"components": document()["components"]})


class CheckedJsonParser(BoundedJsonParser):
    """Refuses a value of the wrong type, which a serializer would turn into the right one unasked.

    Any other misfit is left to the endpoint, which has better words for it.
    """

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        body = super().parse(stream)
        request = (parser_context or {})["request"]
        validator = _validator(request.resolver_match.route, request.method)
        misfits = list(islice(validator.iter_errors(body), MOST_MISFITS))
        wrong = {
            ".".join(map(str, each.absolute_path)): f"This must be a JSON {_either(each.validator_value)}."
            for each in misfits
            if each.validator == "type" and each.absolute_path
        }
        if wrong:
            raise ValidationError(wrong)
        request.body_fits_schema = not misfits
        return body


def _either(types: Any) -> str:
    return types if isinstance(types, str) else " or ".join(types)
