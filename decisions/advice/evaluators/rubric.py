"""An evaluator's configuration, and the one place where it is checked."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from decisions.advice.cascade.policy import Backend, InvalidPolicy, Policy
from decisions.jev.basis_points import CERTAIN, from_bps, to_bps
from decisions.models.evaluators import Evaluator
from decisions.text import storable

Kind = Evaluator.Kind

MAX_ITEMS = 50
MAX_ITEM = 1_000
MAX_INSTRUCTIONS = 2_000
KINDS_WITH_ITEMS = (Kind.CHECKLIST, Kind.BEHAVIOUR)


class Refused(ValueError):
    """Bad input. `field` is its dotted path, such as `config.items`, or empty for the whole."""

    def __init__(self, field: str, message: str) -> None:
        super().__init__(message)
        self.field = field


@dataclass(frozen=True)
class Rubric:
    kind: Kind
    policy: Policy
    # A checklist's checks, or the steps of a behaviour in order.
    items: tuple[str, ...] = ()
    instructions: str = ""
    pass_mark_bps: int = CERTAIN

    @classmethod
    def default(cls, kind: Kind) -> "Rubric":
        """Jev is opt-in wherever the operator writes the questions, since nobody has measured it on them."""
        return cls(kind, Policy(Backend.JEV if kind is Kind.GROUNDING else Backend.GENERATIVE))

    @classmethod
    def stored(cls, kind: str, config: Mapping[str, Any]) -> "Rubric":
        return cls.default(Kind(kind)).changed(config)

    def as_json(self) -> dict[str, Any]:
        return {
            "items": list(self.items),
            "instructions": self.instructions,
            "pass_mark": from_bps(self.pass_mark_bps),
            "decision": self.policy.as_json(),
        }

    def changed(self, config: Mapping[str, Any]) -> "Rubric":
        """This rubric with the given keys of its JSON form replaced."""
        fields = self.as_json()
        refuse_strays("config", config, list(fields))
        fields |= {key: value for key, value in config.items() if value is not None}
        if type(fields["pass_mark"]) not in (int, float) or not 0 < fields["pass_mark"] <= 1:
            raise Refused("config.pass_mark", "The pass mark must be a number above 0 and at most 1.")
        instructions = _text(
            "config.instructions", "The instructions", fields["instructions"], MAX_INSTRUCTIONS
        )
        if instructions and self.kind is Kind.GROUNDING:
            raise Refused("config.instructions", "Grounding asks fixed questions, and takes no instructions.")
        return replace(
            self.with_policy("config.decision", fields["decision"]),
            items=self._items(fields["items"]),
            instructions=instructions,
            pass_mark_bps=max(1, to_bps(fields["pass_mark"])),
        )

    def with_policy(self, field: str, given: object) -> "Rubric":
        try:
            return replace(self, policy=self.policy.changed(given))
        except InvalidPolicy as error:
            raise Refused(f"{field}.{error.key}".rstrip("."), str(error)) from None

    def _items(self, given: object) -> tuple[str, ...]:
        if not isinstance(given, list | tuple):
            raise Refused("config.items", "The items must be a list of texts.")
        items = tuple(filter(None, (_text("config.items", "Each item", item, MAX_ITEM) for item in given)))
        if self.kind not in KINDS_WITH_ITEMS and items:
            raise Refused("config.items", f"{self.kind.label} takes no items: it checks the output's claims.")
        if self.kind in KINDS_WITH_ITEMS and not 1 <= len(items) <= MAX_ITEMS:
            raise Refused("config.items", f"Give 1 to {MAX_ITEMS} items, not {len(items):,}.")
        if self.kind is Kind.CHECKLIST and len(set(items)) < len(items):
            raise Refused("config.items", "Two items are the same.")
        return items


def refuse_strays(field: str, given: Mapping[str, Any], known: list[str]) -> None:
    """A misspelt key would otherwise leave its setting silently at the default."""
    for key in given:
        if key not in known:
            raise Refused(field, f"{str(key)[:40]!r} is not known here. Use {', '.join(known)}.")


def _text(field: str, name: str, value: object, limit: int) -> str:
    if not isinstance(value, str) or len(value) > limit:
        raise Refused(field, f"{name} must be text of at most {limit:,} characters.")
    return storable(value).strip()
