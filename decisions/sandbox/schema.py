"""A brief's JSON Schema. Runs only in the sandbox's process, since a pattern can take for ever."""

import json
from fractions import Fraction
from typing import Any

import jsonschema
import referencing
import referencing.jsonschema
from jsonschema.protocols import Validator
from jsonschema_specifications import REGISTRY as META_SCHEMAS
from referencing.exceptions import Unresolvable

from decisions.documents.json_object import refuse_constant


def defect(source: str) -> str:
    """Why the schema cannot be used, or the empty string."""
    try:
        _validator(source)
    except jsonschema.SchemaError as error:
        return error.message
    except Unresolvable as error:
        return f"{error.ref} is not inside the schema, and nothing is fetched"
    except Exception as error:
        return str(error) or type(error).__name__
    return ""


def accepts(source: str, text: str) -> bool:
    try:
        return _validator(source).is_valid(_load(text))
    except Exception:
        # Both texts come from outside, and a bad one fails in many ways. None of them is a pass.
        return False


def _load(text: str) -> Any:
    return json.loads(text, parse_constant=refuse_constant)


def _validator(source: str) -> Validator:
    schema = _load(source)
    if not isinstance(schema, dict | bool):
        raise ValueError("it is not a JSON object")
    dialect: Any = jsonschema.validators.validator_for(schema, default=jsonschema.Draft202012Validator)
    dialect.check_schema(schema)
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
