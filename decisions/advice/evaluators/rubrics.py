"""Validating and saving an evaluator's rubric, and validating the samples that it is run on."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from django.db import transaction

from decisions.advice.cascade.answers import Backend, Policy
from decisions.advice.errors import InvalidField, refuse_unknown_keys
from decisions.canonical import canonical_text
from decisions.jev.basis_points import CERTAIN, from_bps, to_bps
from decisions.models.evaluators import Evaluator, Snapshot
from decisions.text import storable

Kind = Evaluator.Kind

MAX_ITEMS = 50
MAX_ITEM = 1_000
MAX_INSTRUCTIONS = 2_000
KINDS_WITH_ITEMS = (Kind.CHECKLIST, Kind.BEHAVIOUR)

MAX_BYTES = 1_000_000
MAX_CLAIMS = 100
MAX_CLAIM = 2_000
PARTS = ["input", "output", "evidence", "trace", "claims"]

_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")


@dataclass(frozen=True)
class Rubric:
    """An evaluator's validated configuration: what is checked, and by which judge."""

    kind: Kind
    policy: Policy
    # A checklist's checks, or the steps of a behaviour in order.
    items: tuple[str, ...] = ()
    instructions: str = ""
    pass_mark_bps: int = CERTAIN

    @classmethod
    def default(cls, kind: Kind) -> "Rubric":
        """The rubric that a new evaluator starts from.

        Jev is opt-in wherever the operator writes the questions, since nobody has measured it on them.
        """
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
        refuse_unknown_keys("config", config, list(fields))
        fields |= {key: value for key, value in config.items() if value is not None}
        if type(fields["pass_mark"]) not in (int, float) or not 0 < fields["pass_mark"] <= 1:
            raise InvalidField("config.pass_mark", "The pass mark must be a number above 0 and at most 1.")
        instructions = _text(
            "config.instructions", "The instructions", fields["instructions"], MAX_INSTRUCTIONS
        )
        if instructions and self.kind is Kind.GROUNDING:
            raise InvalidField(
                "config.instructions", "Grounding asks fixed questions, and takes no instructions."
            )
        return replace(
            self,
            policy=self.policy.changed(fields["decision"], "config.decision"),
            items=self._items(fields["items"]),
            instructions=instructions,
            pass_mark_bps=max(1, to_bps(fields["pass_mark"])),
        )

    def _items(self, given: object) -> tuple[str, ...]:
        if not isinstance(given, list | tuple):
            raise InvalidField("config.items", "The items must be a list of texts.")
        items = tuple(filter(None, (_text("config.items", "Each item", item, MAX_ITEM) for item in given)))
        if self.kind not in KINDS_WITH_ITEMS and items:
            raise InvalidField(
                "config.items", f"{self.kind.label} takes no items: it checks the output's claims."
            )
        if self.kind in KINDS_WITH_ITEMS and not 1 <= len(items) <= MAX_ITEMS:
            raise InvalidField("config.items", f"Give 1 to {MAX_ITEMS} items, not {len(items):,}.")
        if self.kind is Kind.CHECKLIST and len(set(items)) < len(items):
            raise InvalidField("config.items", "Two items are the same.")
        return items


def _text(field: str, name: str, value: object, limit: int) -> str:
    if not isinstance(value, str) or len(value) > limit:
        raise InvalidField(field, f"{name} must be text of at most {limit:,} characters.")
    return storable(value).strip()


@dataclass(frozen=True)
class ScoringSample:
    """What an evaluator is run on."""

    # `input`, `output`, `evidence` and `trace`, each any JSON. Empty ones are left out.
    parts: Mapping[str, Any]
    # Given only when the output's claims are known already.
    claims: tuple[str, ...] | None
    text: str

    @classmethod
    def read(cls, kind: Kind, given: object) -> "ScoringSample":
        if not isinstance(given, Mapping):
            raise InvalidField("sample", "The sample must be an object.")
        refuse_unknown_keys("sample", given, PARTS)
        parts = {name: value for name, value in given.items() if value not in (None, "", [], {})}
        try:
            text = canonical_text(parts)
        except (ValueError, RecursionError):
            raise InvalidField(
                "sample", "The sample holds a number or a nesting that JSON cannot keep."
            ) from None
        if len(text.encode()) > MAX_BYTES:
            raise InvalidField("sample", f"The sample is larger than the limit of {MAX_BYTES:,} bytes.")
        about_claims = kind in (Kind.CLAIMS, Kind.GROUNDING)
        alternative = "claims" if about_claims else "trace"
        if "output" not in parts and alternative not in parts:
            raise InvalidField("sample.output", f"Give the output to judge, or its {alternative}.")
        if "claims" not in parts:
            return cls(parts, None, text)
        claims = claim_list(parts.pop("claims"))
        if claims is None or not about_claims:
            raise InvalidField(
                "sample.claims",
                f"Claims are a list of at most {MAX_CLAIMS} texts of up to {MAX_CLAIM:,} characters, "
                "for claim scoring and grounding only.",
            )
        return cls(parts, claims, text)

    def only(self, *names: str) -> dict[str, Any]:
        return {name: self.parts[name] for name in names if name in self.parts}


def claim_list(given: object) -> tuple[str, ...] | None:
    """The distinct claims, or None if this is no list of claims within the limits."""
    if not isinstance(given, list) or len(given) > MAX_CLAIMS:
        return None
    if not all(isinstance(claim, str) and len(claim) <= MAX_CLAIM for claim in given):
        return None
    return tuple(dict.fromkeys(storable(claim).strip() for claim in given if claim.strip()))


@transaction.atomic
def upsert_evaluator(fields: Mapping[str, Any]) -> Snapshot:
    """The snapshot of the evaluator called `name`, which is new if anything changed. Raises `InvalidField`.

    Whatever is left out keeps its value. The policy may come as `decision_policy` or as `config.decision`.
    """
    refuse_unknown_keys("", fields, ["name", "kind", "config", "decision_policy"])
    name, config = fields.get("name"), fields.get("config")
    if not isinstance(name, str) or not _NAME.fullmatch(name := name.strip().lower()):
        raise InvalidField("name", "The name must be 1 to 64 letters, digits, hyphens or underscores.")
    if not isinstance(config, Mapping | None):
        raise InvalidField("config", "The config must be an object.")
    evaluator = _locked(name, str(fields.get("kind") or "").strip().lower())
    current = evaluator.snapshot if evaluator.version else None
    before = (
        Rubric.stored(evaluator.kind, current.config) if current else Rubric.default(Kind(evaluator.kind))
    )
    after = _edited(before, config or {}, fields.get("decision_policy"))
    if current and after == before:
        return current
    evaluator.version += 1
    evaluator.save(update_fields=["version"])
    return evaluator.snapshots.create(version=evaluator.version, config=after.as_json())


def _locked(name: str, kind: str) -> Evaluator:
    evaluator, _ = Evaluator.objects.select_for_update().get_or_create(
        name=name, defaults={"kind": kind if kind in Kind.values else ""}
    )
    if not evaluator.kind:
        raise InvalidField("kind", f"The kind must be one of {', '.join(Kind.values)}.")
    if kind not in ("", evaluator.kind):
        raise InvalidField(
            "kind", f"{name} is of the kind {evaluator.kind}. Use a new name for another kind."
        )
    return evaluator


def _edited(rubric: Rubric, config: Mapping[str, Any], policy: object) -> Rubric:
    rubric = rubric.changed(config)
    if policy is None:
        return rubric
    rubric = replace(rubric, policy=rubric.policy.changed(policy))
    if rubric.changed(config) != rubric:
        raise InvalidField("decision_policy", "decision_policy and config.decision disagree. Give only one.")
    return rubric
