"""Cursor paging. A view's `ordering` names columns that are never null and together unique."""

from typing import TYPE_CHECKING, Any

from django.core.exceptions import ValidationError as DjangoValidationError
from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework.exceptions import NotFound, ValidationError
from rest_framework.pagination import BasePagination
from rest_framework.request import Request
from rest_framework.response import Response

from governance.models.indexes import first_rows
from portal.pages.paging import cursor_at, past_cursor

if TYPE_CHECKING:
    from rest_framework.views import APIView

DEFAULT_LIMIT = 50
MAX_LIMIT = 200
SEPARATOR = "~"
NO_SUCH_CURSOR = "No page has that cursor. Follow a page's `next`."


def next_url(request: Request, cursor: str) -> str:
    query = request.query_params.copy()
    query["cursor"] = cursor
    return request.build_absolute_uri(f"{request.path}?{query.urlencode()}")


class CursorPages(BasePagination):
    parameters = ("cursor", "limit")
    following: str | None = None

    def paginate_queryset(
        self, queryset: QuerySet[Any], request: Request, view: "APIView | None" = None
    ) -> list[Any]:
        order = getattr(view, "ordering", ("-pk",))
        limit = _limit(request)
        if cursor := request.query_params.get("cursor"):
            try:
                queryset = past_cursor(queryset, order, cursor.split(SEPARATOR, len(order) - 1))
            except (DjangoValidationError, ValueError, OverflowError) as error:
                raise NotFound(NO_SUCH_CURSOR) from error
        rows = list(first_rows(queryset, order, limit + 1))
        if len(rows) > limit:
            self.following = next_url(request, SEPARATOR.join(cursor_at(rows[limit - 1], order)))
        return rows[:limit]

    def get_paginated_response(self, data: Any) -> Response:
        return Response({"next": self.following, "results": data})

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        link = {"type": ["string", "null"], "description": "The URL of the next page, or null on the last."}
        properties = {"next": link, "results": schema}
        return {"type": "object", "required": list(properties), "properties": properties}

    def get_schema_operation_parameters(self, view: "APIView") -> list[dict[str, Any]]:
        limit = {"type": "integer", "minimum": 1, "maximum": MAX_LIMIT, "default": DEFAULT_LIMIT}
        cursor = {"type": "string"}
        return [
            {"name": "limit", "in": "query", "description": "Items on a page.", "schema": limit},
            {"name": "cursor", "in": "query", "description": "From a page's `next`.", "schema": cursor},
        ]


def _limit(request: Request) -> int:
    try:
        field = serializers.IntegerField(min_value=1, max_value=MAX_LIMIT)
        return int(field.run_validation(request.query_params.get("limit", DEFAULT_LIMIT)))
    except ValidationError as error:
        raise ValidationError({"limit": f"A page holds from 1 to {MAX_LIMIT} items."}) from error
