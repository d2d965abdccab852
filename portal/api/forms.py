"""The pages' forms as the API's input. A form is lenient, so its JSON Schema is checked first."""

from typing import Any

from django import forms
from jsonschema import Draft202012Validator
from rest_framework.exceptions import ErrorDetail, ValidationError

from governance.chain.units import parse_address, parse_brain, parse_usdg
from portal.api.errors import Conflict
from portal.api.fields import ADDRESS, camel

Json = dict[str, Any]

# Answers give amounts in base units, so a bare number here could be meant either way.
_UNITS = {parse_usdg: "USDG", parse_brain: "BRAIN"}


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
