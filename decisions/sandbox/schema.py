"""A brief's JSON Schema. Imported only by the sandbox's own processes, since a pattern can take for ever."""

import functools
from collections.abc import Callable
from fractions import Fraction
from types import SimpleNamespace
from typing import Any

import jsonschema
import referencing
import referencing.jsonschema
import regress
from jsonschema import _keywords, _legacy_keywords, _utils
from jsonschema.protocols import Validator
from jsonschema_specifications import REGISTRY as META_SCHEMAS
from referencing.exceptions import Unresolvable

from decisions.documents import json_object
from decisions.sandbox import limits
from decisions.text import well_formed

_RANGES = {
    "number": ("minimum", "maximum"),
    "integer": ("minimum", "maximum"),
    "string": ("minLength", "maxLength"),
    "array": ("minItems", "maxItems"),
}


@functools.lru_cache(maxsize=256)
def _pattern(source: str) -> regress.Regex:
    try:
        return regress.Regex(source, "u")
    except regress.RegressError:
        # Unicode mode refuses needless escapes such as `\-`, which people write all the time.
        return regress.Regex(source)


# The standard's patterns are ECMAScript's. jsonschema uses `re`, and has no setting for it.
for _module in (_keywords, _legacy_keywords, _utils):
    vars(_module)["re"] = SimpleNamespace(
        search=lambda source, text: _pattern(source).find(well_formed(text))
    )
_FORMATS = jsonschema.FormatChecker(formats=())
_FORMATS.checks("regex", regress.RegressError)(
    lambda source: not isinstance(source, str) or bool(_pattern(source))
)


def run(request: dict[str, Any], send: Callable[..., None]) -> None:
    """Report what is wrong with the schema or, if the request has a `text`, why that does not fit it."""
    try:
        validator = _validator(request["schema"])
        error = _misfit(validator, request["text"]) if "text" in request else _impossibility(validator.schema)
    except jsonschema.SchemaError as invalid:
        error = invalid.message
    except Unresolvable as reference:
        error = f"{reference.ref} is not inside the schema, and nothing is fetched"
    except Exception as other:
        # Both texts come from outside, and a bad one fails in many ways. None of them is a pass.
        error = str(other) or type(other).__name__
    send(finished=True, failure={"error": well_formed(error[: limits.ERROR_CHARACTERS])} if error else None)


def _misfit(validator: Validator, text: str) -> str:
    try:
        value = json_object.load(text)
    except ValueError as error:
        return f"it is not one JSON value and nothing else ({error})"
    misfit = next(validator.iter_errors(value), None)
    return f"at {misfit.json_path}, {misfit.message}" if misfit else ""


def _impossibility(schema: Any) -> str:
    """Why nothing could fit the schema, for the plain cases of that, or the empty string."""
    if not isinstance(schema, dict):
        return "nothing can fit it" if schema is False else ""
    if schema.get("not") in (True, {}) or schema.get("enum") == []:
        return "nothing can fit it"
    low, high = _RANGES.get(str(schema.get("type")), ("", ""))
    if low in schema and high in schema and schema[low] > schema[high]:
        return f"its {low} is above its {high}"
    parts = list(schema.get("allOf", ()))
    if schema.get("type") == "object" and "patternProperties" not in schema:
        others = schema.get("additionalProperties", True)
        for name in schema.get("required", ()):
            parts.append(schema.get("properties", {}).get(name, others))
            if parts[-1] is False:
                return f"it both requires and forbids {name!r}"
    return next(filter(None, map(_impossibility, parts)), "")


def _validator(source: str) -> Validator:
    schema = json_object.load(source)
    if not isinstance(schema, dict | bool):
        raise ValueError("it is not a JSON object")
    dialect: Any = jsonschema.validators.validator_for(schema, default=jsonschema.Draft202012Validator)
    dialect.check_schema(schema, format_checker=_FORMATS)
    specification = referencing.jsonschema.specification_with(dialect.ID_OF(dialect.META_SCHEMA) or "")
    root = specification.create_resource(schema)
    _resolve_references(root, META_SCHEMAS.resolver_with_root(root))
    exact = jsonschema.validators.extend(dialect, {"multipleOf": _multiple_of})
    # Without a registry of its own, jsonschema would fetch remote references.
    validator: Validator = exact(schema, registry=referencing.Registry())
    return validator


def _resolve_references(resource: referencing.Resource[Any], resolver: Any) -> None:
    if isinstance(resource.contents, dict):
        for keyword in resource.contents.keys() & {"$ref", "$dynamicRef"}:
            resolver.lookup(resource.contents[keyword])
    for child in resource.subresources():
        _resolve_references(child, resolver.in_subresource(child))


def _multiple_of(validator: Validator, step: float, value: Any, schema: Any) -> Any:
    # In binary floats 19.99 is no multiple of 0.01, which would refuse right prices.
    if validator.is_type(value, "number") and Fraction(str(value)) % Fraction(str(step)):
        yield jsonschema.ValidationError(f"not a multiple of {step}")
