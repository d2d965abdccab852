"""How several judges' paid probabilities in a record become one."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations, islice

from decisions.questions import confidence
from decisions.records.reader import Member, Panel, Record

MAX_MEMBERS = 32
_MAX_SEATINGS = 256


def members_with_a_say(record: Record) -> tuple[Member, ...]:
    return record.others if record.jev_is_missing else (record.first, *record.others)


def members_paid(record: Record, paid_options: Sequence[str]) -> list[tuple[str, int]] | None:
    """The model and paid probability of each judge with a say. None if one's probabilities cannot give it."""
    members = members_with_a_say(record)
    if not 0 < len(members) <= MAX_MEMBERS:
        return None
    if any(member.probabilities.keys() != record.options.keys() for member in members):
        return None
    return [
        (member.model, confidence.paid_probability(member.probabilities, paid_options)) for member in members
    ]


def rule_of(record: Record) -> str:
    return record.panel.rule if record.panel else "lower-of"


def rule_value(record: Record, rule: str, paid: Sequence[int]) -> int | None:
    """None for an unknown rule, and for weights that do not cover the judges."""
    if rule in confidence.UNWEIGHTED_RULES:
        return confidence.UNWEIGHTED_RULES[rule](paid)
    if rule != "weighted" or record.panel is None:
        return None
    stated = record.panel.rules.get(rule, 0)
    values = [
        confidence.weighted(paid, weights) for weights in _seatings(record, record.panel) if any(weights)
    ]
    return min(values, key=lambda value: abs(value - stated), default=None)


def bar_of(record: Record) -> int:
    if record.panel and record.panel.missing:
        return confidence.DEGRADED_BAR if record.panel.bar_bps is None else record.panel.bar_bps
    return confidence.EVEN


def _seatings(record: Record, panel: Panel) -> Iterator[list[Fraction]]:
    """The weights of those who answered.

    Jev has the first slot and the second judge the next, present or not. A later judge that is missing keeps
    its slot too, but the record does not say which that was, so each possibility is given.
    """
    empty_slots = len(panel.weights) - 2 - len(panel.judges)
    if not 0 <= empty_slots <= len(panel.missing) or len(panel.weights) > MAX_MEMBERS:
        return
    weights = [Fraction(str(weight)) for weight in panel.weights]
    fixed = ([] if record.jev_is_missing else weights[:1]) + (weights[1:2] if record.second else [])
    for later in islice(combinations(weights[2:], len(panel.judges)), _MAX_SEATINGS):
        yield [*fixed, *later]
