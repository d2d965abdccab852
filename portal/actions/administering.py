"""Changing the seats, voiding a replaced brain's decisions, and setting the terms of stakes and bonds."""

from collections.abc import Callable, Mapping
from typing import Any

from django import forms

from governance.chain.abi import BONDS, GATE, STAKING
from governance.chain.identifiers import ZERO_ADDRESS
from governance.chain.units import (
    brain,
    checksum,
    duration,
    moment,
    parse_address,
    parse_brain,
    parse_duration,
    parse_percent,
    percent,
)
from governance.models import Decision, Event, Worker
from portal.actions.plans import Action, Emits, Plan, Refusal, Situation, Step
from portal.actions.powers import Power, PowerForm, admin_of, guardian_of, seat_in
from portal.web.forms import UnitField

_DESK = "/guardian/"


class SeatForm(PowerForm):
    address = UnitField(parse_address, label="New address", help_text="Check every digit of it.")


class WatcherForm(PowerForm):
    address = UnitField(parse_address, label="New watcher", help_text="Empty means none.", required=False)

    def adapt(self) -> None:
        # Starting empty, the page would open one press away from removing the watcher.
        if (watcher := seat_in(self.situation).watcher) and watcher != ZERO_ADDRESS:
            self.initial.setdefault("address", checksum(watcher))


def _named(address: str) -> str:
    return checksum(address) if address and address != ZERO_ADDRESS else "nobody"


def _keep_apart(brain_key: str, guards: tuple[str, ...]) -> None:
    if brain_key in guards:
        raise Refusal("The brain's key must hold no other seat, since those are what hold it back.")


def _lacks_gas(address: str, situation: Situation) -> tuple[str, ...]:
    is_empty = situation.has_sender and not situation.node.balance(address)
    return ("That address has no gas money yet, and can send nothing without it.",) if is_empty else ()


def _replace_brain(cleaned: dict[str, Any], situation: Situation) -> Plan:
    new, old, seat = cleaned["address"], situation.settings.get("brain", ""), seat_in(situation)
    if new == old:
        raise Refusal("That address is the brain already.")
    _keep_apart(new, (seat.guardian, seat.watcher, admin_of(situation)))
    warnings = ["Nothing is decided until the portal is restarted with the new key in BRAIN_KEYSTORE."]
    if len(situation.network.sets) > 1:
        warnings.append("Each contract set has its own seat, and this replaces the key in only one.")
    then = ", unless you then void them" if situation.contracts.features.voiding else ""
    call = situation.contracts.log.call("setBrain", new)
    return Plan(
        f"{_named(new)} records every decision from then on, in place of {_named(old)}. The old key's "
        f"decisions stand{then}.",
        (Step(f"Make {_named(new)} the brain", call, Emits("BrainSet", {"brain": new})),),
        (*warnings, *_lacks_gas(new, situation)),
        ends_at=_DESK,
    )


class VoidForm(PowerForm):
    first = forms.IntegerField(
        label="First decision", help_text="The number of the first forgery.", min_value=1
    )


def _void_decisions(cleaned: dict[str, Any], situation: Situation) -> Plan:
    if not situation.contracts.features.voiding:
        raise Refusal("This contract set cannot void a decision.")
    first = Decision.find(situation.set_number, cleaned["first"])
    if first is None or first.is_void:
        raise Refusal(f"Decision {cleaned['first']} {'is void already' if first else 'does not exist'}.")
    seatings = Event.objects.filter(about=f"settings:{situation.set_number}", name="BrainSet").order_by("id")
    before = seatings.filter(id__lt=first.first_event).last()
    key = before.args["brain"] if before else ""
    replaced = next((it for it in seatings.filter(id__gt=first.first_event) if it.args["brain"] != key), None)
    if replaced is None:
        raise Refusal("The key that made that decision is still the brain. Replace it first.")
    of_the_key = Decision.objects.in_set(situation.set_number).filter(first_event__lt=replaced.id)
    last = of_the_key.latest("id").number
    numbers = f"decisions {first.number} to {last}" if last > first.number else f"decision {last}"
    call = situation.contracts.log.call("voidDecisions", first.number)
    return Plan(
        f"This voids {numbers}: all that {_named(key)} decided from {moment(first.recorded_at)} until it was "
        "replaced, honest or not. Unsettled tasks are decided again, and the changes can never run. What has "
        "settled stays settled.",
        (Step(f"Void {numbers}", call, Emits("DecisionsVoided", {"first": first.number})),),
        ("It cannot be undone.",),
        ends_at=first.get_absolute_url(),
    )


def _replace_guardian(cleaned: dict[str, Any], situation: Situation) -> Plan:
    new, contracts, seat = cleaned["address"], situation.contracts, seat_in(situation)
    if new == situation.settings.get("guardian"):
        raise Refusal("That address holds the guardian's seat already.")
    _keep_apart(situation.settings.get("brain", ""), (new,))
    warnings = []
    if seat.gate:
        warnings.append(
            "It takes the seat itself, in place of the gate. So the watcher can no longer veto or pause, and "
            f"reasons no longer go on chain. To undo that, seat the gate again: {_named(seat.gate.address)}."
        )
    if contracts.features.amendments:
        warnings.append("An amendment that has been approved and has not run needs approving again.")
    is_gate = new == contracts.addresses.get(GATE)
    who = f"The gate's Safe, {_named(situation.settings.get('safe', ''))}," if is_gate else _named(new)
    call = contracts.executor.call("setGuardian", new)
    return Plan(
        f"{who} vetoes and pauses from then on, in place of {_named(seat.guardian)}.",
        (Step(f"Make {_named(new)} the guardian", call, Emits("GuardianSet", {"guardian": new})),),
        tuple(warnings),
        ends_at=_DESK,
    )


def _name_watcher(cleaned: dict[str, Any], situation: Situation) -> Plan:
    new, seat = cleaned["address"] or ZERO_ADDRESS, seat_in(situation)
    if not seat.gate:
        raise Refusal("An address holds the guardian's seat, and not the gate, so there can be no watcher.")
    if new == (seat.watcher or ZERO_ADDRESS):
        raise Refusal(f"The watcher is {_named(new)} already.")
    _keep_apart(situation.settings.get("brain", ""), (new,))
    if new == ZERO_ADDRESS:
        warnings: tuple[str, ...] = ("Nothing will veto a breach or pause for a forgery by itself.",)
    else:
        restart = "It does nothing until the portal is restarted with its key in WATCHER_KEYSTORE."
        warnings = (restart, *_lacks_gas(new, situation))
    call = seat.gate.call("setWatcher", new)
    return Plan(
        f"The watcher, which can veto and pause alone, is {_named(new)} in place of {_named(seat.watcher)}.",
        (Step(f"Make {_named(new)} the watcher", call, Emits("WatcherSet", {"watcher": new})),),
        warnings,
        ends_at=_DESK,
    )


class TermsForm(PowerForm):
    """Its fields are the arguments of a contract's `setConfig`, and start at their present values."""

    CONTRACT: str
    TERMS: Mapping[str, tuple[str, Callable[[int], str]]]
    """By field, in the call's order: the setting's name, and how its value is written."""

    def adapt(self) -> None:
        for name, (setting, write) in self.TERMS.items():
            if setting in self.situation.settings:
                self.initial.setdefault(name, write(self.situation.settings[setting]))


class StakeTermsForm(TermsForm):
    CONTRACT = STAKING
    TERMS = {
        "min_stake": ("minStake", brain),
        "cooldown": ("cooldown", duration),
        "slash": ("slashBps", percent),
    }

    min_stake = UnitField(parse_brain, label="Minimum stake")
    cooldown = UnitField(parse_duration, label="Cooldown", help_text="From unstaking to withdrawing.")
    slash = UnitField(
        parse_percent, label="Slash", help_text="The share of a stake that a lost dispute burns."
    )


class BondTermsForm(TermsForm):
    CONTRACT = BONDS
    TERMS = {"bond": ("bond", brain), "decide_within": ("decideWithin", duration)}

    bond = UnitField(parse_brain, label="Bond", help_text="For a proposal or an application.")
    decide_within = UnitField(parse_duration, label="Time to decide")


def _set_terms(
    form: type[TermsForm],
    cleaned: dict[str, Any],
    situation: Situation,
    label: str,
    then: str,
    *warnings: str,
) -> Plan:
    if not situation.contracts.has(form.CONTRACT):
        raise Refusal(f"This contract set has no {form.CONTRACT}.")
    old, new = situation.settings, {setting: cleaned[name] for name, (setting, _) in form.TERMS.items()}
    changes = [
        f"{form.base_fields[name].label}: {write(new[setting])}"
        + (f", in place of {write(old[setting])}." if setting in old else ".")
        for name, (setting, write) in form.TERMS.items()
        if new[setting] != old.get(setting)
    ]
    if not changes:
        raise Refusal("These are the terms in force. Change one.")
    call = situation.contracts.contract(form.CONTRACT).call("setConfig", *new.values())
    return Plan(
        " ".join((*changes, then)), (Step(label, call, Emits("ConfigSet", new)),), warnings, ends_at=_DESK
    )


def _set_stake_terms(cleaned: dict[str, Any], situation: Situation) -> Plan:
    hireable = Worker.objects.filter(
        set_number=situation.set_number,
        house=False,
        allowed=True,
        staked__gte=situation.settings.get("minStake", 0),
    )
    warnings = []
    if short := hireable.filter(staked__lt=cleaned["min_stake"]).count():
        warnings.append(f"Allowed workers who cannot be hired until they stake more: {short:,}.")
    then = "This holds at once, for every worker and for disputes that are under way."
    return _set_terms(StakeTermsForm, cleaned, situation, "Set the terms of stakes", then, *warnings)


def _set_bond_terms(cleaned: dict[str, Any], situation: Situation) -> Plan:
    then = "Proposals that are open keep their own terms."
    return _set_terms(BondTermsForm, cleaned, situation, "Set the terms of bonds", then)


def _owner_of_staking(situation: Situation) -> str:
    """The admin, unless one of the two was handed over without the other."""
    if situation.has_sender and situation.contracts.has(STAKING):
        return str(situation.node.read(situation.contracts.staking.call("owner")))
    return admin_of(situation)


_SHARED: dict[str, Any] = {"page": "guardian/action.html", "previews": True}
_ADMINS: dict[str, Any] = {"intro": "Only the admin can do this. It has no timelock.", **_SHARED}
POWERS = (
    Power(
        Action("replace-brain", "Replace the brain", _replace_brain, SeatForm, dangerous=True, **_ADMINS),
        admin_of,
    ),
    Power(
        Action(
            "void-decisions",
            "Void a replaced brain's decisions",
            _void_decisions,
            VoidForm,
            dangerous=True,
            **_ADMINS,
        ),
        admin_of,
    ),
    Power(
        Action(
            "replace-guardian", "Replace the guardian", _replace_guardian, SeatForm, dangerous=True, **_ADMINS
        ),
        admin_of,
    ),
    Power(
        Action(
            "name-watcher",
            "Name the watcher",
            _name_watcher,
            WatcherForm,
            intro="Only the guardian can do this.",
            **_SHARED,
        ),
        guardian_of,
    ),
    Power(
        Action("set-stake-terms", "Set the terms of stakes", _set_stake_terms, StakeTermsForm, **_ADMINS),
        _owner_of_staking,
    ),
    Power(
        Action("set-bond-terms", "Set the terms of bonds", _set_bond_terms, BondTermsForm, **_ADMINS),
        admin_of,
    ),
)
ACTIONS = tuple(power.action for power in POWERS)
