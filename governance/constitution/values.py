"""A setting's value: as a person reads it, as they type it, and as a request spells it."""

import re
from collections.abc import Callable
from contextlib import suppress
from enum import StrEnum
from typing import Any

from governance.chain import units
from governance.chain.identifiers import HOUSE_MODEL_NAMES, house_model_id
from governance.chain.units import UnitError

_ANSWERS = {
    **dict.fromkeys(("yes", "y", "true", "on", "1"), True),
    **dict.fromkeys(("no", "n", "false", "off", "0"), False),
}


class Unit(StrEnum):
    PERCENT = "percent"
    DURATION = "duration"
    USDG = "USDG"
    COUNT = "count"
    ADDRESS = "address"
    YES_NO = "yes/no"
    MODEL = "model id"

    @property
    def is_number(self) -> bool:
        return self in (Unit.PERCENT, Unit.DURATION, Unit.USDG, Unit.COUNT)

    def show(self, value: Any) -> str:
        """Exact, with whole addresses. `parse` reads it back, so it also serves to fill a form."""
        return _FORMS[self][0](value)

    def parse(self, typed: str) -> Any:
        """Raises UnitError, with a sentence for the person who typed it."""
        if not typed.strip():
            raise UnitError("Fill this in.")
        return _FORMS[self][1](typed)

    def read(self, stored: object) -> Any:
        """A value from the node, the mirror or a record's `live`. None if it is in no form that we know."""
        if self is Unit.YES_NO:
            return stored if isinstance(stored, bool) else None
        if self.is_number:
            return int(str(stored)) if re.fullmatch("[0-9]{1,78}", str(stored)) else None
        with suppress(UnitError):
            return self.parse(stored) if isinstance(stored, str) else None
        return None


def _parse_yes_no(typed: str) -> bool:
    answer = _ANSWERS.get(typed.strip().lower())
    if answer is None:
        raise UnitError("Answer yes or no.")
    return answer


def _parse_model(typed: str) -> str:
    name = typed.strip().lower()
    if re.fullmatch("0x[0-9a-f]{64}", name):
        return name
    # Any other name would hash to a valid id, so a typo would register a model that nobody can hire.
    if house_model_id(name) not in HOUSE_MODEL_NAMES:
        raise UnitError(f"Give one of {', '.join(HOUSE_MODEL_NAMES.values())}, or 0x and 64 hex digits.")
    return house_model_id(name)


def _parse_duration(typed: str) -> int:
    return 0 if typed.strip() == "0" else units.parse_duration(typed)


def parse_calldata(typed: str) -> bytes:
    """Pasted calldata, which may be wrapped over several lines."""
    digits = "".join(typed.split()).lower().removeprefix("0x")
    if not re.fullmatch("[0-9a-f]*", digits):
        raise UnitError("Calldata is 0x followed by hex digits.")
    if len(digits) % 2:
        raise UnitError("This calldata has an odd number of digits, so part of it is missing.")
    if len(digits) < 8:
        raise UnitError("Calldata needs at least the 8 digits that name its function.")
    return bytes.fromhex(digits)


_FORMS: dict[Unit, tuple[Callable[[Any], str], Callable[[str], Any]]] = {
    Unit.PERCENT: (units.percent, units.parse_percent),
    Unit.DURATION: (units.duration, _parse_duration),
    Unit.USDG: (units.usdg, units.parse_usdg),
    Unit.COUNT: (str, lambda typed: units.parse_amount(typed, 0)),
    Unit.ADDRESS: (units.checksum, units.parse_address),
    Unit.YES_NO: (lambda value: "yes" if value else "no", _parse_yes_no),
    Unit.MODEL: (lambda model: HOUSE_MODEL_NAMES.get(model) or model, _parse_model),
}
