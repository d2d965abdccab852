"""Each value that a set's settings have had, read from the events that announced them."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from django.db.models import OuterRef, QuerySet, Subquery

from governance.models import Change, ContractSet, Decision, Event
from governance.models.settings import SETTING_EVENTS, announced

# A change's `Executed` comes within this many logs of the event that its call makes.
LOGS_TO_EXECUTED = 2
# Within their struct, the appeal's terms have names that say too little alone.
_RENAMED = {"window": "appealWindow", "bondBps": "appealBondBps"}


class SetBy(StrEnum):
    DEPLOYMENT = "deployment"
    CHANGE = "change"
    DIRECT_CALL = "direct-call"
    LAPSE = "lapse"


@dataclass(frozen=True)
class SettingValue:
    """A value that a setting took. With no event, the contracts began with it and never announced it."""

    value: Any
    set_by: SetBy
    since: int | None = None
    event: Event | None = None
    change: Change | None = None


def setting_name(field: str) -> str:
    """The name under which a setter's field has its history."""
    return _RENAMED.get(field, field)


def _flat(settings: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in settings.items():
        if isinstance(value, dict):
            yield from _flat(value)
        else:
            yield setting_name(name), value


def _setting_events(set_number: int) -> QuerySet[Event]:
    """Each with `ran`: the `about` of the change that ran just after it, if one did."""
    executed = Event.objects.filter(
        id__gt=OuterRef("id"),
        id__lte=OuterRef("id") + LOGS_TO_EXECUTED,
        transaction_hash=OuterRef("transaction_hash"),
        name="Executed",
    )
    names = {name for _, name in SETTING_EVENTS} | {"PauseLapses"}
    events = Event.objects.filter(about=f"settings:{set_number}", name__in=names)
    return events.annotate(ran=Subquery(executed.order_by("id").values("about")[:1])).order_by("id")


def setting_history(set_number: int, now: int) -> dict[str, list[SettingValue]]:
    """By setting, oldest first. An event that repeats a setting's value adds nothing."""
    initial = ContractSet.objects.filter(pk=set_number).values_list("initial_settings", flat=True).first()
    history: dict[str, list[SettingValue]] = defaultdict(list)
    for name, value in _flat(initial or {}):
        history[name].append(SettingValue(value, SetBy.DEPLOYMENT))
    events = list(_setting_events(set_number))
    ran = {event.id: int(about.partition(":")[2]) for event in events if (about := vars(event)["ran"])}
    changes = Change.objects.only("target").in_bulk(ran.values())
    lapses_at, has_begun = None, _first_use(set_number)

    def lapse_by(moment: int) -> None:
        if lapses_at and lapses_at <= moment and history["paused"][-1].value:
            history["paused"].append(SettingValue(False, SetBy.LAPSE, lapses_at))

    for event in events:
        if event.name in ("PausedSet", "PauseLapses"):
            lapse_by(event.timestamp)
            lapses_at = event.args.get("at")
        change = changes.get(ran.get(event.id, 0))
        if change and change.target != event.contracts.addresses[event.contract]:
            change = None
        for name, value in _flat(announced(event.contract, event.name, event.args)):
            if history[name] and history[name][-1].value == value:
                continue
            is_first = not history[name] and event.id < has_begun and name != "paused"
            set_by = SetBy.CHANGE if change else SetBy.DEPLOYMENT if is_first else SetBy.DIRECT_CALL
            history[name].append(SettingValue(value, set_by, event.timestamp, event, change))
    lapse_by(now)
    return dict(history)


def _first_use(set_number: int) -> float:
    """The position of the set's first decision. A setting first announced after it was not deployed so."""
    first = Decision.objects.in_set(set_number).values_list("first_event", flat=True).first()
    return first or math.inf
