"""The JSON object that a brief, a proposal and an application are each written as."""

import json
from typing import Any, NoReturn


class NotAnObject(ValueError):
    """The message completes a sentence about the document, as in "is not UTF-8 text"."""


def refuse_constant(name: str) -> NoReturn:
    """For `json.loads`, which would otherwise take NaN and Infinity."""
    raise ValueError(f"{name} is not JSON")


_DECODER = json.JSONDecoder(parse_constant=refuse_constant)


def parse(raw: bytes) -> dict[str, Any]:
    try:
        value = _DECODER.decode(raw.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise NotAnObject("is not UTF-8 text") from None
    except json.JSONDecodeError as error:
        raise NotAnObject(f"is not JSON (line {error.lineno}, column {error.colno})") from None
    except ValueError:
        raise NotAnObject("holds a number that cannot be read") from None
    except RecursionError:
        raise NotAnObject("is nested too deeply") from None
    if not isinstance(value, dict):
        raise NotAnObject("is not a JSON object")
    return value


def encode(fields: dict[str, Any]) -> bytes:
    return json.dumps(fields, ensure_ascii=False, separators=(",", ":")).encode()
