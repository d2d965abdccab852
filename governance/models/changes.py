from collections.abc import Iterable, Mapping
from functools import reduce
from operator import or_
from typing import Any

from django.db import models

from governance.chain.units import DAY
from governance.models.decisions import Decision
from governance.models.fields import LOOSE, Uint256Field, address_field, hash_field
from governance.models.indexes import IndexPrefixes
from governance.models.proposals import Proposal
from governance.models.sets import Numbered
from governance.models.settings import Settings

GRACE_PERIOD = 14 * DAY
# In one query.
MOST_TERMS = 100
_RUN, _VETOED = models.Q(executed_at__isnull=False), models.Q(vetoed_at__isnull=False)
_UNENDED = models.Q(executed_at=None, vetoed_at=None)


class ChangeState(models.TextChoices):
    QUEUED = "queued"
    READY = "ready", "Ready to run"
    EXECUTED = "executed", "Run"
    VETOED = "vetoed"
    EXPIRED = "expired"


def _last_cleared(settings: Mapping[str, Any], function_key: str) -> tuple[int, int | None]:
    """The position and time of the admin's last `clearVeto` on that function."""
    event, at = settings.get("cleared", {}).get(function_key, (0, None))
    return event, at


class Change(Numbered):
    """A call behind the timelock. No event says that it expired, so its state depends on the time."""

    KIND = "change"
    # No column holds its state, so a list is a single run of the partial index for that state.
    INDEX_PREFIXES: IndexPrefixes = [{}]

    decision = models.ForeignKey(Decision, related_name="changes", **LOOSE)
    proposal = models.ForeignKey(Proposal, null=True, related_name="changes", **LOOSE)
    target = address_field()
    selector = models.CharField(max_length=10)
    data = models.BinaryField()
    queued_at = models.BigIntegerField()
    eta = Uint256Field()
    executed_at = models.BigIntegerField(null=True)
    vetoed_event = models.BigIntegerField(null=True)
    vetoed_at = models.BigIntegerField(null=True)
    # Known when the veto came through the gate.
    vetoed_by = address_field(blank=True)
    veto_reason = models.TextField(blank=True)
    subject = hash_field()

    class Meta:
        indexes = [
            models.Index(fields=["decision"], name="change_decision"),
            models.Index(fields=["proposal"], name="change_proposal"),
            models.Index(fields=["subject"], name="change_subject"),
            models.Index(fields=["selector", "id"], name="change_selector"),
            models.Index(fields=["eta"], condition=_UNENDED, name="change_due"),
            models.Index(fields=["id", "eta"], condition=_UNENDED, name="change_unended"),
            models.Index(fields=["selector", "id", "eta"], condition=_UNENDED, name="change_unended_call"),
            models.Index(fields=["id"], condition=_RUN, name="change_run"),
            models.Index(fields=["selector", "id"], condition=_RUN, name="change_run_call"),
            models.Index(fields=["id"], condition=_VETOED, name="change_vetoed"),
            models.Index(fields=["selector", "id"], condition=_VETOED, name="change_vetoed_call"),
            models.Index(
                fields=["selector", "target", "vetoed_event"], condition=_VETOED, name="change_shuts"
            ),
        ]

    @staticmethod
    def in_state(state: str, now: int) -> models.Q:
        if state in (ChangeState.EXECUTED, ChangeState.VETOED):
            return _RUN if state == ChangeState.EXECUTED else _VETOED
        if state == ChangeState.EXPIRED:
            return _UNENDED & models.Q(eta__lt=max(now - GRACE_PERIOD, 0))
        return Change.pending(now) & (
            models.Q(eta__gt=now) if state == ChangeState.QUEUED else models.Q(eta__lte=now)
        )

    @staticmethod
    def pending(now: int) -> models.Q:
        """Changes that may yet run, and can be vetoed."""
        return _UNENDED & models.Q(eta__gte=max(now - GRACE_PERIOD, 0))

    @property
    def expires_at(self) -> int:
        """The last second in which it can run."""
        return self.eta + GRACE_PERIOD

    @property
    def function_key(self) -> str:
        return f"{self.target}:{self.selector}"

    def state(self, now: int) -> ChangeState:
        if self.executed_at is not None:
            return ChangeState.EXECUTED
        if self.vetoed_at is not None:
            return ChangeState.VETOED
        if now > self.expires_at:
            return ChangeState.EXPIRED
        return ChangeState.READY if now >= self.eta else ChangeState.QUEUED

    def is_pending(self, now: int) -> bool:
        return self.state(now) in (ChangeState.QUEUED, ChangeState.READY)

    def shuts(self, target: str, data: bytes) -> bool:
        """Whether a veto of this change bars that call."""
        compared = 4 if self.contracts.shuts_functions else None
        return self.target == target and self.data[:compared] == data[:compared]

    def veto_stands(self, settings: Mapping[str, Any]) -> bool:
        """Whether it was vetoed, and the admin has not cleared that since."""
        return (self.vetoed_event or 0) > _last_cleared(settings, self.function_key)[0]

    def released_at(self, settings: Mapping[str, Any]) -> int | None:
        """When the admin last cleared a veto on its function, if that was after it was queued."""
        event, at = _last_cleared(settings, self.function_key)
        return at if event > self.first_event else None

    def keeper_runs_at(self, settings: Mapping[str, Any]) -> int:
        """Our keeper gives a released change a fresh timelock. Anyone else may run it from its eta."""
        released_at = self.released_at(settings)
        return self.eta if released_at is None else max(self.eta, released_at + int(settings["timelock"]))


def shutting_vetoes(set_number: int, function_keys: Iterable[str] | None = None) -> list[Change]:
    """The vetoed changes whose veto the admin has not cleared, oldest first, on those functions or on any.

    Cleared vetoes pile up for ever, so no row of theirs is read.
    """
    if function_keys is None:
        vetoed = Change.objects.filter(_VETOED).values_list("target", "selector").distinct()
        function_keys = map(":".join, vetoed)
    if not (functions := set(function_keys)):
        return []
    settings, standing = Settings.of(set_number), []
    for function in functions:
        target, selector = function.split(":")
        since = _last_cleared(settings, function)[0]
        standing.append(models.Q(_VETOED, selector=selector, target=target, vetoed_event__gt=since))
    found = (
        change
        for start in range(0, len(standing), MOST_TERMS)
        for change in Change.objects.filter(reduce(or_, standing[start : start + MOST_TERMS]))
    )
    return sorted((each for each in found if each.set_number == set_number), key=lambda each: each.id)


def veto_that_shuts(set_number: int, target: str, data: bytes) -> Change | None:
    """The vetoed change that keeps this call from being queued or run."""
    vetoes = shutting_vetoes(set_number, [f"{target}:0x{data[:4].hex()}"])
    return next((change for change in vetoes if change.shuts(target, data)), None)
