"""Each setting's values over time, in words and as a plot."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from governance.archive.setting_history import SetBy, SettingValue, setting_history, setting_name
from governance.chain import units
from governance.chain.identifiers import ZERO_ADDRESS
from governance.constitution import catalogue
from governance.constitution.catalogue import Unit
from portal.presenters.plots import Plot, compact, day_of, step_plot

_SETTERS = (
    *(catalogue.SET_FEE, catalogue.SET_CONFIG, catalogue.SET_APPEAL_CONFIG),
    *(catalogue.SET_PARAMETERS, catalogue.SET_PAUSED),
)
_BRAIN, _HASH = "BRAIN", "hash"
SETTINGS: dict[str, tuple[str, str]] = {
    **{setting_name(field.name): (field.label, field.unit) for each in _SETTERS for field in each.fields},
    "minStake": ("Minimum stake", _BRAIN),
    "cooldown": ("Wait to unstake", Unit.DURATION),
    "slashBps": ("Share of a stake that is slashed", Unit.PERCENT),
    "bond": ("Proposal bond", _BRAIN),
    "decideWithin": ("Time to decide a proposal", Unit.DURATION),
    **{seat: (seat.capitalize(), Unit.ADDRESS) for seat in ("brain", "admin", "guardian", "safe", "watcher")},
    "constitution": ("Constitution", _HASH),
}
"""Every setting that has a history, with its label and its unit."""


def _short_duration(seconds: int) -> str:
    size, unit = next(
        each for each in ((units.DAY, "d"), (units.HOUR, "h"), (60, "min"), (1, "s")) if not seconds % each[0]
    )
    return f"{compact(seconds // size)} {unit}" if seconds else "0"


_TICKS: dict[str, Callable[[int], str]] = {
    Unit.PERCENT: units.percent,
    Unit.DURATION: _short_duration,
    Unit.USDG: lambda amount: compact(amount / units.USDG),
    Unit.COUNT: compact,
    _BRAIN: lambda amount: compact(amount / units.BRAIN),
}


def _show(unit: str, value: Any) -> str:
    if value == ZERO_ADDRESS:
        return "nobody"
    if isinstance(unit, Unit):
        return unit.show(value)
    return units.brain(value) if unit == _BRAIN else str(value)


@dataclass(frozen=True)
class ValuePresenter:
    setting: str
    held: SettingValue
    shown: str

    @property
    def is_address(self) -> bool:
        return SETTINGS[self.setting][1] == Unit.ADDRESS and self.held.value != ZERO_ADDRESS

    @property
    def exact(self) -> Any:
        """As `/api/v1/settings/` gives it."""
        value = self.held.value
        if SETTINGS[self.setting][1] == Unit.ADDRESS:
            return units.checksum(value)
        return value if isinstance(value, bool) else str(value)

    @property
    def cause(self) -> str:
        match self.held.set_by:
            case SetBy.CHANGE:
                return str(self.held.change)
            case SetBy.DEPLOYMENT:
                return "The deployment"
            case SetBy.LAPSE:
                return "The watcher's pause lapsed"
        return "The guardian" if self.setting == "paused" else "A direct call, with no timelock"


@dataclass(frozen=True)
class SettingPresenter:
    name: str
    label: str
    unit: str
    # Oldest first, and never empty.
    values: list[ValuePresenter]
    now: int

    @property
    def current(self) -> ValuePresenter:
        return self.values[-1]

    @property
    def times_changed(self) -> int:
        return len(self.values) - 1

    @property
    def plot(self) -> Plot | None:
        """Only a number that has changed has one."""
        if self.unit not in _TICKS or not self.times_changed:
            return None
        first = next((each.held.since for each in self.values if each.held.since), self.now)
        points = [
            (since := each.held.since or first, each.held.value, f"{each.shown} from {day_of(since)}")
            for each in self.values
        ]
        description = f"{self.label} over time. Latest: {'; '.join(title for *_, title in points[-10:])}."
        return step_plot(description, points, self.now, _TICKS[self.unit], is_time=self.unit == Unit.DURATION)


def present_settings(set_number: int, now: int) -> dict[str, SettingPresenter]:
    """By name, the settings that are known of the set."""
    history = setting_history(set_number, now)
    return {
        name: SettingPresenter(
            name, label, unit, [ValuePresenter(name, each, _show(unit, each.value)) for each in held], now
        )
        for name, (label, unit) in SETTINGS.items()
        if (held := history.get(name))
    }
