"""Compares a result with an exact answer key, forgiving what is only formatting. Pure."""

import json
from decimal import Decimal
from typing import Any

from decisions.documents.fences import fences
from decisions.documents.json_object import refuse_constant


def matches(key: str, text: str) -> bool:
    """Whether the text, or the only fenced block in it, is the key.

    A JSON key is compared by value, so spacing, key order and `1.50` for `1.5` do not matter. Any other key
    is compared word by word.
    """
    blocks = list(fences(text))
    answer = blocks[0].body if len(blocks) == 1 else text.removeprefix("\ufeff")
    try:
        expected = _load(key)
    except ValueError:
        return answer.split() == key.split()
    try:
        return _same(expected, _load(answer))
    except (ValueError, ArithmeticError, RecursionError):
        return False


def _load(text: str) -> Any:
    return json.loads(
        text,
        parse_float=Decimal,
        parse_int=Decimal,
        parse_constant=refuse_constant,
        object_pairs_hook=_unique,
    )


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(fields := dict(pairs)) < len(pairs):
        raise ValueError("two answers under one name")
    return fields


def _same(expected: Any, given: Any) -> bool:
    if type(expected) is not type(given):
        return False
    if isinstance(expected, dict):
        return expected.keys() == given.keys() and all(_same(expected[k], given[k]) for k in expected)
    if isinstance(expected, list):
        return len(expected) == len(given) and all(map(_same, expected, given))
    return bool(expected == given)
