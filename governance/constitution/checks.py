"""Checks a call to a setter against a constitution's floors.

Some checks need more than the call. Those facts are `live["circumstances"]`, which the judge is shown too:

    successor            for a transfer: present if it moves the treasury to a later contract set
    exemptPayees         the addresses that need not be named, and what each is
    totalIn30Days        for a transfer: itself, those that are queued, and those that ran in 30 days
    lowestHouseBounty    for `setConfig`: of the live largest house bounty and any that are queued
    highestMinBounty     for `setParameters`: of the live minimum bounty and any that are queued

A check whose fact is missing is left out, so that nothing is vetoed on a guess.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from governance.chain.identifiers import ZERO_ADDRESS
from governance.chain.units import checksum, duration, usdg
from governance.constitution import catalogue
from governance.constitution.catalogue import Setter, Unit, Values
from governance.constitution.floors import (
    BOUNDABLE,
    LEAST_DURATION_SPAN,
    MARKET_BOUNDS,
    TRANSFERS_IN_PERIOD,
    Floor,
    FloorCheck,
    Floors,
)

Circumstances = Mapping[str, Any]

PAYEE_FIELDS = {
    catalogue.TRANSFER.name: catalogue.TRANSFER.field("to"),
    catalogue.SET_FEE.name: catalogue.SET_FEE.field("feeRouter"),
    catalogue.SET_MODEL.name: catalogue.SET_MODEL.field("account"),
}
TO_THE_SUCCESSOR = (
    "The recipient is the treasury of the contract set that succeeds this one. Moving the treasury there is "
    "exempt from the rules on payees and from every cap on transfers."
)


def check_floors(
    setter: Setter, values: Values, facts: Circumstances, floors: Floors
) -> Iterator[FloorCheck]:
    if setter is catalogue.TRANSFER and facts.get("successor"):
        yield FloorCheck(True, TO_THE_SUCCESSOR)
        return
    yield from (_bound(floor, values[floor.field.name]) for floor in floors.on(setter))
    if setter is catalogue.SET_MODEL:
        met = values["account"] != ZERO_ADDRESS
        sentence = "The model has an account." if met else "The model's account must not be the zero address."
        yield FloorCheck(met, sentence, setter.field("account"))
    if not floors.on_chain:
        return
    yield from _payee(setter, values, facts, floors)
    if setter is catalogue.TRANSFER:
        yield from _cap(values["amount"], facts, floors)
    if setter is catalogue.SET_PAUSED and values["paused"]:
        yield FloorCheck(False, "Only the guardian pauses the board.")
    yield from market_stoppers(setter, values, facts)


def _bound(floor: Floor, value: Any) -> FloorCheck:
    met = floor.holds(value)
    verdict = "keeps to" if met else "breaches"
    sentence = f"The {floor.field.noun} of {floor.field.unit.show(value)} {verdict} the floor: {floor.bound}."
    return FloorCheck(met, sentence, floor.field)


def _payee(setter: Setter, values: Values, facts: Circumstances, floors: Floors) -> Iterator[FloorCheck]:
    field, exempt = PAYEE_FIELDS.get(setter.name), facts.get("exemptPayees")
    if field is None or floors.payees is None or not isinstance(exempt, Mapping):
        return
    if values[field.name] == ZERO_ADDRESS:
        return  # no fee, or a call that fails another check
    address = checksum(values[field.name])
    if address in exempt:
        yield FloorCheck(True, f"The {field.noun} is {exempt[address]}.", field)
    elif any(payee.address == values[field.name] for payee in floors.payees):
        yield FloorCheck(True, f"The constitution names {address} as a payee.", field)
    else:
        yield FloorCheck(
            False, f"The {field.noun}, {address}, is no payee that the constitution names.", field
        )


def _cap(amount: int, facts: Circumstances, floors: Floors) -> Iterator[FloorCheck]:
    total = max(Unit.USDG.read(facts.get("totalIn30Days")) or 0, amount)
    for floor in floors.of(TRANSFERS_IN_PERIOD):
        met = floor.holds(total)
        yield FloorCheck(
            met,
            f"With {usdg(total - amount)} queued or sent in the 30 days before it, transfers come to "
            f"{usdg(total)}, which {'keeps to' if met else 'breaches'} the cap: {floor.bound}.",
        )


def market_stoppers(setter: Setter, values: Values, facts: Circumstances) -> Iterator[FloorCheck]:
    """Each way in which these values would stop hiring, changes or house tasks."""
    for floor in MARKET_BOUNDS:
        if (field := floor.field) in setter.fields and not floor.holds(values[field.name]):
            shown = f"The {field.noun} of {field.unit.show(values[field.name])}"
            yield FloorCheck(False, f"{shown} would stop the market. It must be {floor.bound}.", field)
    if setter is catalogue.SET_CONFIG:
        if values["maxDuration"] - values["minDuration"] < LEAST_DURATION_SPAN:
            yield FloorCheck(
                False,
                f"Task durations that span less than {duration(LEAST_DURATION_SPAN)} would stop the market.",
            )
        house = Unit.USDG.read(facts.get("lowestHouseBounty"))
        yield from _house_tasks(values["minBounty"], house, "min-bounty")
    if setter is catalogue.SET_PARAMETERS:
        least = Unit.USDG.read(facts.get("highestMinBounty"))
        yield from _house_tasks(least, values["maxHouseBounty"], "max-house-bounty")


def _house_tasks(least: int | None, house: int | None, name: str) -> Iterator[FloorCheck]:
    if least is not None and house is not None and least > house:
        yield FloorCheck(
            False,
            f"A minimum bounty of {usdg(least)} with a largest house bounty of {usdg(house)}, live or "
            "queued, would stop house tasks.",
            BOUNDABLE[name],
        )
