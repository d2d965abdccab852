"""Checking a request's input against the pages' forms, and filtering and paging a list."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from django import forms
from django.core.exceptions import ValidationError as DjangoValidationError
from django.db.models import QuerySet
from jsonschema import Draft202012Validator
from rest_framework import serializers
from rest_framework.exceptions import ErrorDetail, NotFound, ValidationError
from rest_framework.filters import BaseFilterBackend
from rest_framework.pagination import BasePagination
from rest_framework.request import Request
from rest_framework.response import Response

from governance.chain.units import parse_address, parse_brain, parse_usdg
from governance.models.indexes import first_rows
from portal.api.errors import Conflict
from portal.api.serializers import ADDRESS, Serializer, camel
from portal.web.paging import cursor_at, past_cursor

if TYPE_CHECKING:
    from rest_framework.views import APIView

Json = dict[str, Any]

# Answers give amounts in base units, so a bare number here could be meant either way.
_UNITS = {parse_usdg: "USDG", parse_brain: "BRAIN"}
DEFAULT_LIMIT = 50
MAX_LIMIT = 200
SEPARATOR = "~"
NO_SUCH_CURSOR = "No page has that cursor. Follow a page's `next`."


def field_schema(field: forms.Field) -> Json:
    described = {"description": ". ".join(str(each) for each in (field.label, field.help_text) if each)}
    parse = getattr(field, "parse", None)
    if isinstance(field, forms.ChoiceField):
        choices: Any = field.choices
        return described | {"type": "string", "enum": [str(value) for value, _ in choices if value != ""]}
    if isinstance(field, forms.BooleanField):
        return described | {"type": "boolean"}
    if isinstance(field, forms.IntegerField):
        return described | {"type": "integer"}
    if parse is parse_address:
        return described | ADDRESS
    if unit := _UNITS.get(parse):  # type: ignore[arg-type]
        # A JSON Schema's pattern takes no flags.
        any_case = "".join(f"[{letter}{letter.lower()}]" for letter in unit)
        return described | {"type": "string", "pattern": f"{any_case} *$", "examples": [f"1.5 {unit}"]}
    return described | {"type": "string"}


def check(schema: Json, given: object) -> None:
    """Raises a 400 unless what is given fits the schema of an object, and holds nothing else."""
    if not isinstance(given, dict):
        raise ValidationError("Send a JSON object.")
    missing = ErrorDetail("This is required.", "required")
    errors: dict[str, str] = {name: missing for name in schema.get("required", []) if name not in given}
    for name, value in given.items():
        if (expected := schema["properties"].get(name)) is None:
            raise ValidationError({name: f"This is not known here. Use {', '.join(schema['properties'])}."})
        if not Draft202012Validator(expected).is_valid(value):
            errors[name] = f"This must be {_in_words(expected)}."
    if errors:
        raise ValidationError(errors)


def _in_words(schema: Json) -> str:
    if "enum" in schema:
        return f"one of {', '.join(schema['enum'])}"
    if "examples" in schema:
        return f'written with its unit, as in "{schema["examples"][0]}"'
    return "0x and 40 hex digits" if schema.get("format") == "address" else f"a JSON {schema['type']}"


def cleaned(form: forms.BaseForm) -> Json:
    """Raises a 409 with the form's own messages, for input that fits the schema and still will not do."""
    if not form.is_valid():
        raise Conflict({camel(name): [*map(str, errors)] for name, errors in form.errors.items()})
    return form.cleaned_data


def checked_body(request: Request, shape: type[Serializer]) -> Json:
    """Refuses a field that the serializer does not have."""
    serializer = shape(data=request.data)
    serializer.is_valid(raise_exception=True)
    if strays := sorted(request.data.keys() - serializer.fields.keys()):
        raise ValidationError({strays[0][:40]: f"Use only {', '.join(serializer.fields)}."})
    return dict(serializer.validated_data)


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


def next_url(request: Request, cursor: str, parameter: str = "cursor") -> str:
    query = request.query_params.copy()
    query[parameter] = cursor
    return request.build_absolute_uri(f"{request.path}?{query.urlencode()}")


class CursorPages(BasePagination):
    parameters = ("cursor", "limit")
    following: str | None = None

    def paginate_queryset(
        self, queryset: QuerySet[Any], request: Request, view: "APIView | None" = None
    ) -> list[Any]:
        order = getattr(view, "ordering", ("-pk",))
        limit = page_limit(request)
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


def page_limit(request: Request) -> int:
    try:
        field = serializers.IntegerField(min_value=1, max_value=MAX_LIMIT)
        return int(field.run_validation(request.query_params.get("limit", DEFAULT_LIMIT)))
    except ValidationError as error:
        raise ValidationError({"limit": f"A page holds from 1 to {MAX_LIMIT} items."}) from error
