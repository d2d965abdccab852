"""The reference page, drawn from the OpenAPI document so that the two cannot differ."""

from dataclasses import dataclass
from functools import cache
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.views.decorators.http import require_safe

from portal.api.policies import document
from portal.api.queries import DEFAULT_LIMIT, MAX_LIMIT

Json = dict[str, Any]


@dataclass(frozen=True)
class Type:
    """Reads as its words, followed by a link to its shape if it has one."""

    words: str
    shape: str = ""
    nullable: bool = False


@dataclass(frozen=True)
class DocumentedField:
    name: str
    type: Type
    required: bool
    description: str
    choices: list[str]
    examples: list[str]


@dataclass(frozen=True)
class Operation:
    id: str
    method: str
    path: str
    description: str
    parameters: list[DocumentedField]
    body: list[DocumentedField]
    returns: Type
    returned: list[DocumentedField]
    in_any_set: bool
    needs_token: bool


def _resolved(schema: Json) -> Json:
    shapes: dict[str, Json] = document()["components"]["schemas"]
    return shapes[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema


def _type(schema: Json) -> Type:
    if choices := schema.get("oneOf") or schema.get("allOf"):
        first = _type(choices[0])
        return Type(first.words, first.shape, nullable={"type": "null"} in choices)
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        if name.startswith("Paginated"):
            return Type("a page of", _type(_resolved(schema)["properties"]["results"]).shape)
        return Type("", name)
    kinds = schema.get("type", "any JSON")
    kind, *others = kinds if isinstance(kinds, list) else [kinds]
    if kind == "array":
        item = _type(schema.get("items", {}))
        return Type(f"list of {item.words}".strip(), item.shape, bool(others))
    return Type(str(schema.get("format", kind) if kind == "string" else kind), nullable=bool(others))


def _member(name: str, schema: Json, required: bool, description: str = "") -> DocumentedField:
    choices = [str(each) for each in schema.get("items", schema).get("enum", []) if each not in (None, "")]
    words = description or schema.get("description", "")
    # A form's label often only repeats its field's name.
    words = "" if words.lower() == name else words
    return DocumentedField(name, _type(schema), required, words, choices, schema.get("examples", []))


def _members(schema: Json, prefix: str = "") -> list[DocumentedField]:
    """A shape's fields. Those of a nested object with no name of its own follow it, as `questions[].name`."""
    shape = _resolved(schema.get("oneOf", [schema])[0])
    required = shape.get("required", [])
    members = []
    for name, each in shape.get("properties", {}).items():
        members.append(_member(prefix + name, each, name in required))
        members += _unnamed_members(each, f"{prefix}{name}{'[]' if 'items' in each else ''}.")
    return members


def _unnamed_members(schema: Json, prefix: str = "") -> list[DocumentedField]:
    """The fields of an object, or of a list's objects, that the page has no shape to link to for."""
    item = schema.get("items", schema)
    return _members(item, prefix) if "properties" in item else []


def _operation(path: str, method: str, operation: Json) -> Operation:
    success = next(response for status, response in operation["responses"].items() if status.startswith("2"))
    media, content = next(iter(success.get("content", {"nothing": {}}).items()))
    body: Json = next(iter(operation.get("requestBody", {}).get("content", {}).values()), {})
    return Operation(
        id=operation["operationId"],
        method=method.upper(),
        path=path,
        description=operation.get("description", ""),
        parameters=[
            _member(each["name"], each["schema"], each.get("required", False), each.get("description", ""))
            for each in operation.get("parameters", [])
        ],
        body=_members(body.get("schema", {})),
        returns=_type(content["schema"]) if media == "application/json" else Type(media),
        returned=_unnamed_members(content.get("schema", {})),
        in_any_set=path.replace("/api/v1/", "/api/v1/sets/{board}/") in document()["paths"],
        needs_token="401" in operation["responses"],
    )


@cache
def _contents() -> dict[str, Any]:
    """Rendered once, since it is long and the same for every reader."""
    topics: dict[str, list[Operation]] = {}
    for path, methods in document()["paths"].items():
        if not path.startswith("/api/v1/sets/{board}/"):
            for method, operation in methods.items():
                topics.setdefault(operation["tags"][0], []).append(_operation(path, method, operation))
    shapes = {
        name: {"description": shape.get("description", ""), "members": _members(shape)}
        for name, shape in document()["components"]["schemas"].items()
        if not name.startswith("Paginated")
    }
    return {
        "topics": list(topics),
        "cards": render_to_string("api/cards.html", {"topics": topics, "shapes": shapes}),
    }


@require_safe
def reference(request: HttpRequest) -> HttpResponse:
    limits = {"page": DEFAULT_LIMIT, "largest_page": MAX_LIMIT, "reads": settings.RATE_LIMITS["read"]}
    example = f"curl '{settings.PORTAL_URL}/api/v1/decisions/?stage=grade&limit=5'"
    return render(request, "api/reference.html", {**_contents(), "limits": limits, "example": example})
