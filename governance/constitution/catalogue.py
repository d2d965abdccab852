"""Every function that a change may call: its fields, their units, and the bounds that the contract sets."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from governance.chain import units
from governance.chain.abi import BOARD, EXECUTOR, INTERFACES, REGISTRY
from governance.chain.identifiers import HOUSE_MODEL_NAMES, ZERO_ADDRESS, house_model_id, worker_address
from governance.chain.units import DAY, HOUR, UnitError

_ANSWERS = {
    **dict.fromkeys(("yes", "y", "true", "on", "1"), True),
    **dict.fromkeys(("no", "n", "false", "off", "0"), False),
}


class Unit(StrEnum):
    """A kind of value: how a person reads and types it, and how a request spells it."""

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


Values = Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Field:
    """One argument of a setter, with the bounds that the contract puts on it."""

    name: str
    noun: str
    unit: Unit
    bits: int = 256
    least: int = 0
    most: int | None = None
    # False for what a call is about, such as the worker, and for a payment: neither has a value before.
    is_setting: bool = True

    @property
    def label(self) -> str:
        return self.noun[0].upper() + self.noun[1:]

    def refusal(self, value: Any) -> str:
        """Why the contract would not take this value, or nothing."""
        if not self.unit.is_number:
            return ""
        most = 2**self.bits - 1 if self.most is None else self.most
        if value < self.least:
            return f"The contract needs the {self.noun} to be at least {self.unit.show(self.least)}."
        if value > most:
            return f"The contract needs the {self.noun} to be at most {self.unit.show(most)}."
        return ""

    def parse(self, typed: str) -> Any:
        """The value that a person typed. Raises UnitError, with a sentence for them."""
        value = self.unit.parse(typed)
        if refusal := self.refusal(value):
            raise UnitError(refusal)
        return value


@dataclass(frozen=True, eq=False)
class Setter:
    """A function that a change may call."""

    contract: str
    name: str
    label: str
    fields: tuple[Field, ...]
    # The key of `live` that holds these fields together. Without one, each has a getter of its own name.
    group: str = ""
    # What the contract demands of several fields at once: a test, and the sentence for failing it.
    demands: tuple[tuple[Callable[[Values], bool], str], ...] = ()

    @property
    def selector(self) -> str:
        return INTERFACES[self.contract].functions[self.name].selector

    @property
    def event(self) -> str | None:
        """The event that announces its new values. None for a function that is no `set…`."""
        return f"{self.name.removeprefix('set')}Set" if self.name.startswith("set") else None

    def field(self, name: str) -> Field:
        return next(field for field in self.fields if field.name == name)

    def refusals(self, values: Values) -> tuple[str, ...]:
        """Each reason why the contract would revert on these values, whatever its state."""
        alone = (field.refusal(values[field.name]) for field in self.fields)
        together = (sentence for holds, sentence in self.demands if not holds(values))
        return (*filter(None, alone), *together)


SET_CONFIG = Setter(
    BOARD,
    "setConfig",
    "Task rules",
    (
        Field("hireThresholdBps", "hire threshold", Unit.PERCENT, most=10_000),
        Field("gradeThresholdBps", "grade threshold", Unit.PERCENT, most=10_000),
        Field("ruleThresholdBps", "ruling threshold", Unit.PERCENT, most=10_000),
        Field("minDuration", "shortest task duration", Unit.DURATION, least=1, most=30 * DAY),
        Field("maxDuration", "longest task duration", Unit.DURATION, least=1, most=30 * DAY),
        Field("gradeWindow", "grade window", Unit.DURATION, least=1, most=7 * DAY),
        Field("disputeWindow", "dispute window", Unit.DURATION, least=1, most=7 * DAY),
        Field("ruleWindow", "ruling window", Unit.DURATION, least=1, most=7 * DAY),
        Field("minBounty", "minimum bounty", Unit.USDG, bits=128, least=1),
    ),
    group="config",
    demands=(
        (
            lambda new: new["minDuration"] < new["maxDuration"],
            "The contract needs the shortest task duration to be below the longest.",
        ),
    ),
)
SET_APPEAL_CONFIG = Setter(
    BOARD,
    "setAppealConfig",
    "Appeal terms",
    (
        Field("window", "appeal window", Unit.DURATION, most=7 * DAY),
        Field("bondBps", "appeal bond", Unit.PERCENT, most=10_000),
    ),
    group="appealConfig",
    demands=(
        (
            lambda new: new["bondBps"] > 0 or new["window"] == 0,
            "The contract needs an appeal bond above 0% while there is an appeal window.",
        ),
    ),
)
SET_FEE = Setter(
    BOARD,
    "setFee",
    "Fee",
    (Field("feeBps", "fee", Unit.PERCENT, most=1_000), Field("feeRouter", "fee recipient", Unit.ADDRESS)),
    demands=(
        (
            lambda new: new["feeBps"] == 0 or new["feeRouter"] != ZERO_ADDRESS,
            "The contract needs a recipient for a fee.",
        ),
    ),
)
SET_PAUSED = Setter(BOARD, "setPaused", "Pause", (Field("paused", "board is paused", Unit.YES_NO),))
SET_WORKER_ALLOWED = Setter(
    BOARD,
    "setWorkerAllowed",
    "A worker's permission",
    (
        Field("account", "worker", Unit.ADDRESS, is_setting=False),
        Field("allowed", "allowed to take tasks", Unit.YES_NO),
    ),
    group="worker",
    demands=((lambda new: new["account"] != ZERO_ADDRESS, "The contract needs the worker's address."),),
)
SET_MODEL = Setter(
    REGISTRY,
    "setModel",
    "A house model",
    (
        Field("id", "model", Unit.MODEL, is_setting=False),
        Field("account", "model's account", Unit.ADDRESS),
        Field("price", "price per task", Unit.USDG, bits=128),
        Field("active", "can be hired", Unit.YES_NO),
    ),
    group="model",
    demands=(
        (lambda new: new["account"] != ZERO_ADDRESS, "The contract needs an account for the model."),
        (
            lambda new: worker_address(new["id"]) is None,
            "The contract keeps ids shaped like an address for staked workers.",
        ),
    ),
)
SET_PARAMETERS = Setter(
    EXECUTOR,
    "setParameters",
    "Changes and house tasks",
    (
        Field("changeThresholdBps", "change threshold", Unit.PERCENT, least=5_000, most=10_000),
        Field("timelock", "timelock", Unit.DURATION, least=HOUR, most=30 * DAY),
        Field("houseTasksPerDay", "number of house tasks a day", Unit.COUNT, bits=32),
        Field("maxHouseBounty", "largest house bounty", Unit.USDG, bits=128),
        Field("houseSpendPerDay", "daily house spend", Unit.USDG, bits=128),
    ),
    demands=(
        (
            lambda new: new["maxHouseBounty"] <= new["houseSpendPerDay"],
            "The contract needs the largest house bounty to be at most the daily house spend.",
        ),
    ),
)
TRANSFER = Setter(
    EXECUTOR,
    "transfer",
    "A payment from the treasury",
    (
        Field("to", "recipient", Unit.ADDRESS, is_setting=False),
        Field("amount", "treasury transfer", Unit.USDG, is_setting=False),
    ),
    demands=((lambda new: new["to"] != ZERO_ADDRESS, "The contract needs a recipient."),),
)

SETTERS = {
    setter.name: setter
    for setter in (
        *(SET_CONFIG, SET_APPEAL_CONFIG, SET_FEE, SET_PAUSED, SET_WORKER_ALLOWED),
        *(SET_MODEL, SET_PARAMETERS, TRANSFER),
    )
}
