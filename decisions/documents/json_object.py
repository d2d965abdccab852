"""Strict JSON: the object that a brief or a proposal is written as, and any value in a result or a key."""

import json
from collections.abc import Callable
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


def load(text: str, number: Callable[[str], Any] | None = None) -> Any:
    """One JSON value, with `number` as the type of its numbers. A name given twice is a `ValueError` too."""
    try:
        return json.loads(
            text,
            parse_float=number,
            parse_int=number,
            parse_constant=refuse_constant,
            object_pairs_hook=_unique,
        )
    except (RecursionError, ArithmeticError):
        raise ValueError("it is nested too deeply, or holds a number too large") from None


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(fields := dict(pairs)) < len(pairs):
        raise ValueError("an object gives one name twice")
    return fields
