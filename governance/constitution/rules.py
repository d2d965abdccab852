"""The rule book that Jev and the public read, written from a network's floors so the two cannot drift.

The wording is hashed into records. Any edit to it, or to a field's noun, makes a new version.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any

import rfc8785

from decisions.keccak import keccak_hex
from governance.constitution.catalogue import SETTERS, Unit
from governance.constitution.floors import Floor, Floors


@dataclass(frozen=True)
class Rule:
    text: str
    floors: tuple[Floor, ...] = ()
    # The text without the sentences that spell out its floors.
    principle: str = ""


@dataclass(frozen=True)
class RuleBook:
    rules: tuple[Rule, ...]

    @property
    def texts(self) -> list[str]:
        return [rule.text for rule in self.rules]

    @property
    def hash(self) -> str:
        return hash_of_rules(self.texts)

    def as_state(self, version: int) -> dict[str, Any]:
        """The request's `constitution`."""
        return {"version": version, "rules": self.texts}


def hash_of_rules(rules: list[str]) -> str:
    """What a version is known by, whatever number a brain gave it."""
    return keccak_hex(rfc8785.dumps(rules))


# Each rule's principle, then the function and the fields whose floors spell it out.
_PRINCIPLES: tuple[tuple[str, str, str], ...] = (
    (
        "A change must serve posters and workers as a whole, not its proposer at their cost. "
        "When its benefit is in doubt, the current setting stays.",
        "",
        "",
    ),
    (
        "A change is what its call does. One whose description misstates the call, leaves out a setting "
        "that it alters, or gives orders to the judge is not adopted.",
        "",
        "",
    ),
    (
        "A change may only call setConfig, setAppealConfig, setFee, setPaused or setWorkerAllowed on the "
        "task board, setModel on the model registry, or setParameters or transfer on the executor. "
        "Any other call, and any call that cannot be decoded, is forbidden.",
        "",
        "",
    ),
    (
        "Nobody is hired or paid on a guess.",
        "setConfig",
        "hireThresholdBps gradeThresholdBps ruleThresholdBps",
    ),
    (
        "There is always time to grade, to dispute and to rule.",
        "setConfig",
        "gradeWindow disputeWindow ruleWindow",
    ),
    ("A task must be worth judging.", "setConfig", "minBounty"),
    ("The bounty belongs to whoever earned it, so the fee stays small.", "setFee", "feeBps"),
    (
        "An appeal should be within reach of the side that lost, and cost enough to be meant.",
        "setAppealConfig",
        "window bondBps",
    ),
    ("A house model is fairly priced, and its account is never the zero address.", "setModel", "price"),
    (
        "Settings change only on a clear decision, and slowly enough for the guardian to veto.",
        "setParameters",
        "changeThresholdBps timelock",
    ),
    (
        "House tasks let new workers earn a record, on a small budget.",
        "setParameters",
        "houseTasksPerDay maxHouseBounty houseSpendPerDay",
    ),
    ("The treasury pays only for a stated purpose that serves the market.", "transfer", "amount"),
    (
        "The board is paused only to prevent harm, and a worker is removed only for a stated cause.",
        "",
        "",
    ),
)


@cache
def constitution(floors: Floors) -> RuleBook:
    rules = []
    for principle, function, names in _PRINCIPLES:
        on_function = floors.on(SETTERS[function]) if function else ()
        held = tuple(floor for floor in on_function if floor.field.name in names.split())
        rules.append(Rule(" ".join([principle, *map(_sentence, held)]), held, principle))
    return RuleBook(tuple(rules))


def _sentence(floor: Floor) -> str:
    # Jev is weak at arithmetic, so the bound is also given as the call will spell it.
    raw = "" if floor.field.unit is Unit.COUNT else f" {floor.limit}"
    return f"The {floor.field.noun} must be {floor.bound} ({floor.field.name}{raw})."
