"""Compares a result with an answer key: a house task's, or one that a poster sealed."""

from decimal import Decimal
from typing import Any

from decisions.documents import json_object, result
from decisions.documents.evidence import KeyLevel
from decisions.documents.fences import fences
from decisions.documents.seals import KeySeal


def matches(key: str, text: str) -> bool:
    """Whether the text, or the only fenced block in it, is a house task's key.

    A JSON key is compared by value, so spacing, key order and `1.50` for `1.5` do not matter. Any other key
    is compared word by word.
    """
    blocks = list(fences(text))
    answer = blocks[0].body if len(blocks) == 1 else text.removeprefix("\ufeff")
    try:
        json_object.load(key, Decimal)
    except ValueError:
        return answer.split() == key.split()
    return _agree(key, answer)


def level(seal: KeySeal, answer: str, text: str) -> KeyLevel:
    """BrainChain's comparison of the result with a sealed key's answer, which is JSON."""
    given = result.unwrapped(text)
    if _agree(answer, given):
        return "exact"
    return "tolerance" if seal.match == "fields" and _agree(answer, given, seal) else "none"


def _agree(expected: str, given: str, seal: KeySeal | None = None) -> bool:
    tolerance = seal.tolerance if seal and isinstance(seal.tolerance, Decimal) else Decimal()
    try:
        return _same(json_object.load(expected, Decimal), json_object.load(given, Decimal), seal, tolerance)
    except (ValueError, ArithmeticError, RecursionError):
        return False


def _same(expected: Any, given: Any, seal: KeySeal | None, tolerance: Decimal) -> bool:
    """With no seal, exactly the same. A field with no tolerance of its own has that of the field it is in."""
    if type(expected) is not type(given):
        return False
    if isinstance(expected, dict):
        by_field = seal.tolerance if seal and isinstance(seal.tolerance, dict) else {}
        return expected.keys() == given.keys() and all(
            _same(expected[name], given[name], seal, by_field.get(name, tolerance)) for name in expected
        )
    if isinstance(expected, list):
        pairs = zip(expected, given, strict=False)
        return len(expected) == len(given) and all(_same(*pair, seal, tolerance) for pair in pairs)
    if seal and isinstance(expected, str):
        return bool(expected.lower().split() == given.lower().split())
    if seal and isinstance(expected, Decimal):
        return bool(abs(expected - given) <= tolerance)
    return bool(expected == given)
