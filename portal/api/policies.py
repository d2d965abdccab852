"""What every endpoint reads, writes and counts."""

from collections.abc import Iterable, Mapping
from io import BytesIO
from typing import IO, TYPE_CHECKING, Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig
from rest_framework.exceptions import ParseError
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.parsers import JSONParser
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from portal.api.errors import too_frequent
from portal.throttling import wait_for

if TYPE_CHECKING:
    from rest_framework.views import APIView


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
        body = stream.read(settings.DATA_UPLOAD_MAX_MEMORY_SIZE + 1)
        if len(body) > settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
            raise RequestDataTooBig
        try:
            # With no context it reads UTF-8, and not a codec of the client's choice.
            return super().parse(BytesIO(body))
        except RecursionError as error:
            raise ParseError("The JSON is nested too deeply.") from error


class ScopedThrottle(BaseThrottle):
    """Holds a view with a `throttle_scope` to that limit. `read` and `write` are counted by middleware."""

    def allow_request(self, request: Request, view: "APIView") -> bool:
        scope = getattr(view, "throttle_scope", None)
        if scope and (wait := wait_for(request._request, scope)):
            raise too_frequent(scope, wait)
        return True
