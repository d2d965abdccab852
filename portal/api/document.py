"""The published OpenAPI document, and holding a request's JSON body to it."""

import re
from collections.abc import Mapping
from functools import cache
from itertools import islice
from typing import IO, Any

from jsonschema import Draft202012Validator
from rest_framework.exceptions import ValidationError

from portal.api.policies import BoundedJsonParser

MOST_MISFITS = 100


@cache
def document() -> dict[str, Any]:
    # The generator imports DRF's views, which import this module for its parser.
    from drf_spectacular.generators import SchemaGenerator

    return dict(SchemaGenerator().get_schema(public=True))


@cache
def _validator(route: str, method: str) -> Draft202012Validator:
    path = "/" + re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", route)
    body = document()["paths"].get(path, {}).get(method.lower(), {}).get("requestBody", {})
    schema = body.get("content", {}).get("application/json", {}).get("schema", {})
    return Draft202012Validator(schema | {"components": document()["components"]})


class CheckedJsonParser(BoundedJsonParser):
    """Refuses a value of the wrong type, which a serializer would turn into the right one unasked.

    Any other misfit is left to the endpoint, which has better words for it.
    """

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        body = super().parse(stream)
        request = (parser_context or {})["request"]
        validator = _validator(request.resolver_match.route, request.method)
        misfits = list(islice(validator.iter_errors(body), MOST_MISFITS))
        wrong = {
            ".".join(map(str, each.absolute_path)): f"This must be a JSON {_either(each.validator_value)}."
            for each in misfits
            if each.validator == "type" and each.absolute_path
        }
        if wrong:
            raise ValidationError(wrong)
        request.body_fits_schema = not misfits
        return body


def _either(types: Any) -> str:
    return types if isinstance(types, str) else " or ".join(types)
