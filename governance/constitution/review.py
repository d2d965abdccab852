"""The one review of a call: what it changes, whether it keeps to the floors, and its title.

The preview, the brain, the guardian and the practice judge all go by it.

`live` holds the settings before the call. It comes from the node, the mirror or a record's `state.live`:

    {"config": {...}, "appealConfig": {...}, "feeBps", "feeRouter", "paused", "changeThresholdBps",
     "timelock", "houseTasksPerDay", "maxHouseBounty", "houseSpendPerDay",
     "worker": {"allowed"}, "model": {"account", "price", "active"} or None, "treasury"}

`worker` and `model` are those that the call names, and `treasury` is the executor's USDG. Any key may be
missing, and a number may be a decimal string. For `circumstances`, see `checks.py`.
"""

from collections.abc import Container, Mapping
from dataclasses import dataclass
from typing import Any

from governance.chain.calls import Call
from governance.chain.network import Contracts, Network
from governance.chain.rpc import Node
from governance.chain.units import checksum, usdg
from governance.constitution import catalogue
from governance.constitution.catalogue import Field, Setter, Unit
from governance.constitution.checks import check_floors
from governance.constitution.decoding import DecodedCall, state_form
from governance.constitution.floors import FloorCheck, Floors
from governance.constitution.versions import Amendment

Live = Mapping[str, Any]
_AMEND = "Amend the constitution"
MISDIRECTED = {"note": "The target has no such function, so the call would not do what its name says."}


def current_values(setter: Setter, live: Live | None) -> dict[str, Any]:
    """The setter's fields that `live` has a value for, by name."""
    live = live or {}
    group = live.get(setter.group)
    source = group if isinstance(group, Mapping) else live
    found = {
        field.name: field.unit.read(source.get(field.name)) for field in setter.fields if field.is_setting
    }
    return {name: value for name, value in found.items() if value is not None}


def read_live(node: Node, network: Network, contracts: Contracts, call: DecodedCall) -> dict[str, Any]:
    """The request's `live`, with numbers and addresses in the forms that its `call` has."""
    if call.setter is catalogue.TRANSFER and contracts.features.known_getters:
        return _read(node, {"treasury": network.usdg_token.call("balanceOf", contracts.executor.address)})
    return read_overwritten(node, contracts, call)


def read_overwritten(node: Node, contracts: Contracts, call: DecodedCall) -> dict[str, Any]:
    """The part of `live` that the call would write over. It needs no network file."""
    setter = call.setter
    if call.is_misdirected:
        return MISDIRECTED.copy()
    # Sets before 3.5 lack some getters, and have shorter structs.
    if setter is None or setter is catalogue.TRANSFER or not contracts.features.known_getters:
        return {}
    contract = contracts.contract(setter.contract)
    if setter is catalogue.SET_WORKER_ALLOWED:
        return {"worker": {"allowed": node.read(contract.call("workerAllowed", call.values["account"]))}}
    if setter is catalogue.SET_MODEL:
        if call.values["id"] not in node.read(contract.call("ids")):
            return {"model": None}
        reads = {"model": contract.call("get", call.values["id"])}
    else:
        getters = [setter.group] if setter.group else [field.name for field in setter.fields]
        reads = {getter: contract.call(getter) for getter in getters}
    return _read(node, reads)


def _read(node: Node, reads: Mapping[str, Call]) -> dict[str, Any]:
    values = node.read_all(list(reads.values()))
    return {
        key: state_form(read.function.outputs[0], value)
        for (key, read), value in zip(reads.items(), values, strict=True)
    }


@dataclass(frozen=True)
class Difference:
    """One field of a call, before and after."""

    field: Field
    # None when it is not known, and for a field that is not a setting.
    old: Any
    new: Any

    @property
    def label(self) -> str:
        return self.field.label

    @property
    def before(self) -> str | None:
        return None if self.old is None else self.field.unit.show(self.old)

    @property
    def after(self) -> str:
        return self.field.unit.show(self.new)

    @property
    def changed(self) -> bool:
        """True unless the field is known to stay as it is, so that nothing is folded away on a guess."""
        return bool(self.old != self.new)


def differences(call: DecodedCall, live: Live | None) -> tuple[Difference, ...]:
    if call.setter is None:
        return ()
    current = current_values(call.setter, live)
    return tuple(
        Difference(field, current.get(field.name), call.values[field.name]) for field in call.setter.fields
    )


def undone(earlier: DecodedCall, later: DecodedCall, live: Live | None = None) -> tuple[Difference, ...]:
    """What `earlier` changes and `later` then overwrites, from the one's value to the other's.

    A setter writes all its fields, so a call that was drafted from today's values quietly puts back
    whatever is changed before it runs. Without `live`, every field on which they differ counts.
    """
    if earlier.setter is None or (earlier.target, earlier.setter) != (later.target, later.setter):
        return ()
    differing = [each for each in differences(earlier, live) if each.new != later.values[each.field.name]]
    if not all(each.field.is_setting for each in differing):
        return ()
    return tuple(
        Difference(each.field, each.new, later.values[each.field.name]) for each in differing if each.changed
    )


@dataclass(frozen=True)
class Review:
    """What a call does, and how it stands to the floors. No text is a proposer's, so none needs quoting."""

    call: DecodedCall
    title: str
    fields: tuple[Difference, ...]
    floors: tuple[FloorCheck, ...]
    # Why the contract would revert, as far as the call and `live` tell. A simulation can find more.
    refusals: tuple[str, ...] = ()
    moves_funds: bool = False
    changes_who_is_paid: bool = False
    addresses: tuple[str, ...] = ()
    # An amendment's texts, where they are known. The new one is its proposer's, and does need quoting.
    amendment: Amendment | None = None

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
    """Of an amendment this says only whether the set takes one. Its text is for `review_amendment`."""
    setter = call.setter
    if call.is_amendment and floors.on_chain:
        return Review(call, _AMEND, (), ())
    if setter is None:
        return _forbidden(call)
    fields = differences(call, live)
    facts = (live or {}).get("circumstances")
    checks = list(check_floors(setter, call.values, facts if isinstance(facts, Mapping) else {}, floors))
    addresses = [field for field in fields if field.field.unit is Unit.ADDRESS]
    return Review(
        call=call,
        title=_title(call, fields, breached={check.field for check in checks if not check.met}),
        fields=fields,
        floors=tuple(checks),
        refusals=setter.refusals(call.values) + _shortfall(call, live),
        moves_funds=setter is catalogue.TRANSFER,
        changes_who_is_paid=any(field.changed and field.field.is_setting for field in addresses),
        addresses=tuple(field.new for field in addresses),
    )


def review_amendment(call: DecodedCall, amendment: Amendment | None) -> Review:
    """`amendment` is None if the text that the call names has not been published."""
    if amendment is None:
        check = FloorCheck(False, "The amendment's text is not on chain, so nobody can tell what it does.")
    elif amendment.fault:
        check = FloorCheck(False, "The amendment's text is not a valid constitution.")
    else:
        check = FloorCheck(True, "The new text is a valid constitution.")
    lines = amendment.changes.summary if amendment and check.met else []
    more = f", and {len(lines) - 1} more" if lines[1:] else ""
    title = f"{_AMEND}. {lines[0]}{more}" if lines else _AMEND
    return Review(call, title, (), (check,), amendment=amendment)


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


_NAMED_IN_FULL = 2


def _title(call: DecodedCall, fields: tuple[Difference, ...], breached: Container[Field | None]) -> str:
    """For a call to a setter. It leads with what breaches a floor, then with who is paid."""
    after = {each.field.name: each.after for each in fields}
    changed = [each for each in fields if each.changed and each.field.is_setting]
    match call.setter:
        case catalogue.TRANSFER:
            return f"Send {after['amount']} from the treasury to {after['to']}"
        case catalogue.SET_PAUSED:
            return "Pause the task board" if call.values["paused"] else "Unpause the task board"
        case catalogue.SET_WORKER_ALLOWED if call.values["allowed"]:
            return f"Allow worker {after['account']} to take tasks"
        case catalogue.SET_WORKER_ALLOWED:
            return f"Stop worker {after['account']} from taking tasks"
    changed.sort(key=lambda each: (each.field not in breached, each.field.unit is not Unit.ADDRESS))
    phrases = [_phrase(each) for each in changed] or [f"call {call.name} and change nothing"]
    # "One more setting" would take as much room as the setting itself.
    if len(phrases) > _NAMED_IN_FULL + 1:
        phrases[_NAMED_IN_FULL:] = [f"set {len(phrases) - _NAMED_IN_FULL} more values"]
    line = " and ".join(filter(None, (", ".join(phrases[:-1]), phrases[-1])))
    return (
        f"Model {after['id']}: {line}" if call.setter is catalogue.SET_MODEL else line[0].upper() + line[1:]
    )


def _phrase(each: Difference) -> str:
    noun = each.field.noun
    if each.field.unit is Unit.YES_NO:
        return "let it be hired" if each.new else "stop hiring it"
    if each.old is None:
        return f"set the {noun} to {each.after}"
    if each.field.unit is Unit.ADDRESS:
        return f"change the {noun} to {each.after}"
    return f"{'raise' if each.new > each.old else 'lower'} the {noun} from {each.before} to {each.after}"
