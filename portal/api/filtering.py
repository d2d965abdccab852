"""The pages' filters as query parameters."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from django.db.models import QuerySet
from rest_framework.exceptions import ValidationError
from rest_framework.filters import BaseFilterBackend
from rest_framework.request import Request

from portal.api.forms import Json, check, cleaned, field_schema

if TYPE_CHECKING:
    from rest_framework.views import APIView


def checked_query(request: Request, properties: dict[str, Json], required: Sequence[str] = ()) -> Json:
    """Refuses a parameter that is misspelt or given twice. Ignoring it would answer another question."""
    for name, values in request.query_params.lists():
        if len(values) > 1:
            raise ValidationError({name: "Give this once."})
    query = request.query_params.dict()
    check({"properties": properties, "required": required}, query)
    return query


class StrictFilters(BaseFilterBackend):
    def filter_queryset(self, request: Request, queryset: QuerySet[Any], view: "APIView") -> Any:
        paging = getattr(getattr(view, "paginator", None), "parameters", ())
        checked_query(request, _schemas(view) | {name: {} for name in paging})
        if not (filterset_class := getattr(view, "filterset_class", None)):
            return queryset
        filters = filterset_class(request.query_params, queryset, request=request)
        cleaned(filters.form)
        return filters.qs

    def get_schema_operation_parameters(self, view: "APIView") -> list[Json]:
        return [
            {"name": name, "in": "query", "description": schema.pop("description"), "schema": schema}
            for name, schema in _schemas(view).items()
        ]


def _schemas(view: "APIView") -> dict[str, Json]:
    filters = getattr(getattr(view, "filterset_class", None), "base_filters", {})
    # The API names a contract set in the path, by its board.
    return {name: field_schema(each.field) for name, each in filters.items() if name != "set"}
