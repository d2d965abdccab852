"""Columns for the chain's types."""

from typing import TYPE_CHECKING, Any

from django.db import models
from django.db.backends.base.base import BaseDatabaseWrapper

if TYPE_CHECKING:
    _IntegerColumn = models.Field[int, int]
else:
    _IntegerColumn = models.Field

DIGITS = 78
LAST_TIME = 2**63 - 1
"""The latest time that a plain integer column holds. Only times that order work are clamped to it."""


class Uint256Field(_IntegerColumn):
    """An exact unsigned integer. SQLite rounds wide numbers, so there it is text, padded so that it sorts.

    It can be compared and ordered in SQL. Add such values in Python.
    """

    empty_strings_allowed = False

    def db_type(self, connection: BaseDatabaseWrapper) -> str:
        return "text" if connection.vendor == "sqlite" else f"numeric({DIGITS}, 0)"

    def from_db_value(self, value: Any, expression: Any, connection: BaseDatabaseWrapper) -> int | None:
        return self.to_python(value)

    def to_python(self, value: Any) -> int | None:
        return None if value is None else int(value)

    def get_db_prep_value(self, value: Any, connection: BaseDatabaseWrapper, prepared: bool = False) -> Any:
        if value is None:
            return None
        return f"{int(value):0{DIGITS}}" if connection.vendor == "sqlite" else int(value)


class SignedAmountField(Uint256Field):
    """An exact amount that may be negative, and so cannot be compared or ordered in SQL."""


def address_field(**options: Any) -> "models.CharField[str, str]":
    return models.CharField(max_length=42, **options)


def hash_field(**options: Any) -> "models.CharField[str, str]":
    return models.CharField(max_length=66, **options)


LOOSE: dict[str, Any] = {"on_delete": models.DO_NOTHING, "db_constraint": False, "db_index": False}
"""For a link between mirror rows, which are replaced in bulk and in any order."""
