"""The OpenAPI document. Every operation lists the refusals that it can give."""

from functools import cache
from typing import Any

from django.http import HttpRequest, JsonResponse
from django.views.decorators.http import require_safe
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.utils import Direction
from rest_framework import serializers

from portal.api.fields import Output

READ_REFUSALS = {
    400: "A parameter is wrong.",
    403: "This needs an account that may see it.",
    404: "There is no such thing.",
    429: "Too many requests. `Retry-After` says how long to wait.",
}
WRITE_REFUSALS = READ_REFUSALS | {
    400: "The body or a parameter is wrong.",
    409: "It cannot be done as things stand.",
    413: "The body is too large.",
    415: "The body is not in a format that is read here.",
    503: "A service that this needs does not answer.",
}


class Error(Output):
    error = serializers.CharField(help_text="What is wrong, in words.")
    code = serializers.CharField(help_text="Its kind, such as `invalid`, `not_found` or `throttled`.")
    # `fields` is taken on a serializer, until its class has been built.
    fields = serializers.DictField(  # type: ignore[assignment]
        child=serializers.ListField(child=serializers.CharField()),
        help_text="The same by field or parameter.",
    )


class Schema(AutoSchema):
    def _get_response_bodies(self, direction: Direction = "response") -> dict[str, Any]:
        responses: dict[str, Any] = super()._get_response_bodies(direction)
        content = {"application/json": {"schema": self.resolve_serializer(Error, direction).ref}}
        for status, meaning in (READ_REFUSALS if self.method == "GET" else WRITE_REFUSALS).items():
            responses.setdefault(str(status), {"description": meaning, "content": content})
        if self.method == "GET":
            responses["304"] = {"description": "Unchanged since the ETag in `If-None-Match`."}
        return responses


@cache
def document() -> dict[str, Any]:
    # The generator imports DRF's views, which import this module for its `Schema`.
    from drf_spectacular.generators import SchemaGenerator

    return dict(SchemaGenerator().get_schema(public=True))  # type: ignore[no-untyped-call]


@require_safe
def schema(request: HttpRequest) -> JsonResponse:
    return JsonResponse(document())
