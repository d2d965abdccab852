"""The OpenAPI document. Every operation lists the refusals that it can give."""

from typing import Any

from django.http import HttpRequest, JsonResponse
from django.views.decorators.http import require_safe
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.plumbing import get_lib_doc_excludes
from drf_spectacular.utils import Direction
from rest_framework import serializers

from portal.api.policies import document
from portal.api.serializers import ADDRESS, CamelCaseSerializer

READ_REFUSALS = {
    400: "The request does not fit this schema.",
    403: "This needs an account that may see it.",
    404: "There is no such thing.",
    409: "The request fits this schema and is refused all the same, as for a wrong checksum.",
    429: "Too many requests. `Retry-After` says how long to wait.",
    503: "It may be in history that the mirror has yet to read. `Retry-After` says when to ask again.",
}
WRITE_REFUSALS = READ_REFUSALS | {
    413: "The body is too large.",
    415: "The body is not in a format that is read here.",
    503: "A service that this needs does not answer.",
}
_IN_PATHS: dict[str, dict[str, Any]] = {
    "board": {"schema": ADDRESS, "description": "The task board of a contract set."},
    "address": {"schema": ADDRESS},
}


class ErrorSerializer(CamelCaseSerializer):
    error = serializers.CharField(help_text="What is wrong, in words.")
    code = serializers.CharField(help_text="Its kind, such as `invalid`, `not_found` or `throttled`.")
    # `fields` is taken on a serializer, until its class has been built.
    fields = serializers.DictField(  # type: ignore[assignment]
        child=serializers.CharField(),
        help_text="The same by field or parameter.",
    )


def undocumented() -> list[type]:
    """Base classes whose docstrings are for us, and must not describe every shape and endpoint."""
    return [*get_lib_doc_excludes(), CamelCaseSerializer]


class Schema(AutoSchema):
    def get_operation_id(self) -> str:
        return super().get_operation_id().replace(".", "_")

    def _resolve_path_parameters(self, variables: list[str]) -> list[Any]:
        # Django reads `<name>` as `<str:name>`, where drf-spectacular would warn that it cannot tell.
        known = {name: {"schema": {"type": "string"}} for name in variables if f"<{name}>" in self.path_regex}
        known |= {name: _IN_PATHS[name] for name in variables if name in _IN_PATHS}
        others = super()._resolve_path_parameters([name for name in variables if name not in known])  # type: ignore[no-untyped-call]
        return [
            *({"name": name, "in": "path", "required": True, **each} for name, each in known.items()),
            *others,
        ]

    def _get_request_body(self, direction: Direction = "request") -> dict[str, Any] | None:
        body = super()._get_request_body(direction)  # type: ignore[no-untyped-call]
        # It finds this out for a serializer, and not for a schema that is given as it is.
        if body and isinstance(self.get_request_serializer(), dict):
            body["required"] = True
        return body  # type: ignore[no-any-return]

    def _get_response_bodies(self, direction: Direction = "response") -> dict[str, Any]:
        responses: dict[str, Any] = super()._get_response_bodies(direction)
        content = {"application/json": {"schema": self.resolve_serializer(ErrorSerializer, direction).ref}}
        for status, meaning in (READ_REFUSALS if self.method == "GET" else WRITE_REFUSALS).items():
            responses.setdefault(str(status), {"description": meaning, "content": content})
        if self.method == "GET":
            responses["304"] = {"description": "Unchanged since the ETag in `If-None-Match`."}
        return responses


@require_safe
def schema(request: HttpRequest) -> JsonResponse:
    return JsonResponse(document())
