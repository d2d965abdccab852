"""The one review of a call. The preview, the brain, the guardian and the practice judge all go by it."""

from dataclasses import dataclass
from typing import Any

from governance.chain.identifiers import ZERO_ADDRESS
from governance.chain.units import checksum, usdg
from governance.constitution import catalogue
from governance.constitution.catalogue import Field
from governance.constitution.decoding import DecodedCall
from governance.constitution.differences import Difference, differences
from governance.constitution.floors import Floor, Floors
from governance.constitution.live import Live
from governance.constitution.titles import title
from governance.constitution.values import Unit


@dataclass(frozen=True)
class FloorCheck:
    met: bool
    sentence: str
    field: Field | None = None


@dataclass(frozen=True)
class Review:
    """No text here is the proposer's own, so all of it may go into an alert unquoted."""

    call: DecodedCall
    title: str
    fields: tuple[Difference, ...]
    floors: tuple[FloorCheck, ...]
    # Why the contract would revert, as far as the call and `live` tell. A simulation can find more.
    refusals: tuple[str, ...] = ()
    moves_funds: bool = False
    changes_who_is_paid: bool = False
    addresses: tuple[str, ...] = ()

    @property
    def breaches(self) -> tuple[str, ...]:
        return tuple(check.sentence for check in self.floors if not check.met)

    @property
    def keeps_floors(self) -> bool:
        """False also for a call that is undecodable, or that no change may make."""
        return not self.breaches

    @property
    def changed(self) -> tuple[Difference, ...]:
        return tuple(field for field in self.fields if field.changed)

    @property
    def changed_settings(self) -> tuple[Difference, ...]:
        """Without a payment, or the worker or model that the call names."""
        return tuple(each for each in self.changed if each.field.is_setting)

    @property
    def compared(self) -> tuple[Difference, ...]:
        """The changed fields that have a known value before. A payment has none."""
        return tuple(field for field in self.changed if field.old is not None)

    @property
    def unchanged(self) -> tuple[Difference, ...]:
        return tuple(field for field in self.fields if not field.changed)


def review(call: DecodedCall, live: Live | None, floors: Floors) -> Review:
    setter = call.setter
    if setter is None:
        return _forbidden(call)
    fields = differences(call, live)
    checks = [_check(floor, call.values[floor.field.name]) for floor in floors.on(setter)]
    if setter is catalogue.SET_MODEL:
        met = call.values["account"] != ZERO_ADDRESS
        sentence = "The model has an account." if met else "The model's account must not be the zero address."
        checks.append(FloorCheck(met, sentence, setter.field("account")))
    addresses = [field for field in fields if field.field.unit is Unit.ADDRESS]
    return Review(
        call=call,
        title=title(call, fields, breached={check.field for check in checks if not check.met}),
        fields=fields,
        floors=tuple(checks),
        refusals=setter.refusals(call.values) + _shortfall(call, live),
        moves_funds=setter is catalogue.TRANSFER,
        changes_who_is_paid=any(field.changed and field.field.is_setting for field in addresses),
        addresses=tuple(field.new for field in addresses),
    )


def _check(floor: Floor, value: Any) -> FloorCheck:
    met = floor.holds(value)
    verdict = "keeps to" if met else "breaches"
    sentence = f"The {floor.field.noun} of {floor.field.unit.show(value)} {verdict} the floor: {floor.bound}."
    return FloorCheck(met, sentence, floor.field)


def _shortfall(call: DecodedCall, live: Live | None) -> tuple[str, ...]:
    treasury = Unit.USDG.read((live or {}).get("treasury"))
    if call.setter is catalogue.TRANSFER and treasury is not None and treasury < call.values["amount"]:
        return (f"The treasury holds only {usdg(treasury)}.",)
    return ()


def _forbidden(call: DecodedCall) -> Review:
    if call.function is None:
        breach = "The call does not decode exactly against its target, so nobody can tell what it does."
        heading = f"Make an unknown call to {checksum(call.target)}"
        return Review(call, heading, (), (FloorCheck(False, breach),), addresses=(call.target,))
    what = f"{call.name} on {call.function.contract}"
    pairs = zip(call.function.inputs, call.args, strict=True)
    named = tuple(value for param, value in pairs if param.type == "address")
    heading = f"Call {what}" + (f", naming {' and '.join(map(checksum, named))}" if named else "")
    breach = f"The constitution lets no change call {what}."
    return Review(call, heading, (), (FloorCheck(False, breach),), addresses=named)
