"""A brief's quality levels, as a row of a table gives them."""

import json
from contextlib import suppress
from typing import Any

from decisions.advice.datasets.files import Row
from decisions.documents.brief import BriefError


def levels_in(row: Row) -> list[Any]:
    """A JSON list, or one level on each line."""
    text = row.text("levels").strip()
    if not text.startswith("["):
        return [line.strip() for line in text.splitlines() if line.strip()]
    try:
        return list(json.loads(text))
    except (ValueError, RecursionError):
        raise BriefError('"levels" must be a JSON list, or one level a line.') from None


def pass_index_in(row: Row, default: str) -> int:
    given = row.first("pass", "pass_index", "passindex") or default
    # A spreadsheet may write a whole number with decimals or an exponent.
    with suppress(ValueError):
        if (number := float(given.replace(",", "."))).is_integer():
            return int(number)
    raise BriefError('"pass" must be the lowest paid level, counted from 0 for the best.')
