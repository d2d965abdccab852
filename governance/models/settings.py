"""Each set's live settings, and the network's totals."""

from collections.abc import Mapping
from typing import Any

from django.db import models

from governance.chain.abi import BOARD, BONDS, EXECUTOR, GATE, LOG, STAKING
from governance.chain.network import current_network
from governance.models.fields import Uint256Field
from governance.models.sets import InSet

SETTING_EVENTS: dict[tuple[str, str], dict[str, str]] = {
    (LOG, "BrainSet"): {},
    (LOG, "OwnerSet"): {"owner": "admin"},
    (BOARD, "ConfigSet"): {},
    (BOARD, "AppealConfigSet"): {"config": "appealConfig"},
    (BOARD, "FeeSet"): {},
    (BOARD, "PausedSet"): {},
    (STAKING, "ConfigSet"): {},
    (BONDS, "ConfigSet"): {},
    (EXECUTOR, "ParametersSet"): {},
    (EXECUTOR, "GuardianSet"): {},
    (EXECUTOR, "ConstitutionSet"): {"hash": "constitution", "replaced": ""},
    (GATE, "WatcherSet"): {},
}
"""The events that announce settings. An argument has its setting's name, or is renamed or dropped here."""


def announced(contract: str, event: str, args: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that an event gives."""
    if (renamed := SETTING_EVENTS.get((contract, event))) is None:
        return {}
    return {setting: value for name, value in args.items() if (setting := renamed.get(name, name))}


class Settings(InSet, models.Model):
    """One contract set's live settings.

    `values` is keyed by getter name, as in `values["config"]["gradeWindow"]` and `values["timelock"]`.

    The seats are `brain`, `admin`, `guardian`, `safe` and `watcher`. `cleared` holds the position and time of
    the last `clearVeto` on each `<target>:<selector>`. On an old set, a key may be missing.

    Our own release adds `constitution`, `pauses` (see `governance.chain.pauses`), and `voided`: the first and
    last number of each run of void decisions.
    """

    set_number = models.PositiveSmallIntegerField(primary_key=True)
    values = models.JSONField(default=dict)

    class Meta:
        verbose_name_plural = "settings"

    def __str__(self) -> str:
        return f"Settings of set {self.set_number}"

    @classmethod
    def of(cls, set_number: int | None = None) -> dict[str, Any]:
        """The values of that set, or of the active one."""
        row = cls.objects.filter(set_number=set_number or len(current_network().sets)).first()
        return row.values if row else {}


def is_void(values: Mapping[str, Any], decision_number: int) -> bool:
    return any(first <= decision_number <= last for first, last in values.get("voided", ()))


class Total(models.Model):
    """A running sum over every task: `status:<n>` counts them, and `escrow`, `paid` and `fees` are USDG."""

    name = models.CharField(max_length=16, primary_key=True)
    value = Uint256Field(default=0)

    def __str__(self) -> str:
        return f"{self.name}: {self.value:,}"
