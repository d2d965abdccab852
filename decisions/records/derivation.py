"""A record's confidence, derived step by step from its judges' probabilities."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations, islice

from decisions.jev.basis_points import CERTAIN, divide
from decisions.questions import confidence
from decisions.questions.figures import percent
from decisions.questions.question import YES_AND_NO, Topic
from decisions.records.reader import Panel, PanelMember, ParsedRecord

MAX_MEMBERS = 32
_MAX_SEATINGS = 256
_TEST_NAMES = {"checks": "checks", "shape": "schema", "key": "answer key", "quotes": "check of quotations"}
_RULE_NAMES = {
    "lower-of": "The lowest of the judges counts",
    "majority": "What a majority of the judges reach counts",
    "median": "The median of the judges counts",
    "weighted": "The weighted mean of the judges counts",
}


@dataclass(frozen=True)
class DerivationStep:
    """One line of a derivation, with the number that it comes to."""

    text: str
    bps: int
    # As in "21% + 76%". Empty for a number that is simply read.
    arithmetic: str = ""

    @property
    def value(self) -> str:
        return percent(self.bps)


@dataclass(frozen=True)
class Derivation:
    """The answer that a record's probabilities give, and the steps to its confidence."""

    answer: str
    # The last step gives the confidence.
    steps: tuple[DerivationStep, ...]

    @property
    def confidence_bps(self) -> int:
        return self.steps[-1].bps


def derive_confidence(record: ParsedRecord, pass_from: int | None = None) -> Derivation | None:
    """Work a record's confidence out again from its probabilities.

    None when the record lacks what it takes. `pass_from` comes from the brief, for an early grade.
    """
    topic = record.topic
    if topic is None or len(record.options) < 2:
        return None
    if record.by_code:
        return Derivation(
            "keep", (DerivationStep("The call is too long to ask about, so code keeps the setting", CERTAIN),)
        )
    if topic.judges_work and record.failed_tests:
        failed = name_tests(record.failed_tests)
        step = DerivationStep(
            f"The work failed its {failed}, so it is refused whatever a judge says", CERTAIN
        )
        return Derivation(topic.word(False), (step,))
    if topic is Topic.GRADE or (topic is not Topic.HIRE and (record.second or record.panel)):
        return _by_paid_probability(record, topic, paid_options(record, pass_from))
    if topic is Topic.RULING and record.tests and not _is_the_judges_choice(record):
        # On tested work BrainChain's brain goes by the probability of paying, and ours by the choice.
        return _by_paid_probability(record, topic, paid_options(record))
    if record.probabilities.keys() != record.options.keys() or record.answer not in record.options:
        return None
    if topic is Topic.HIRE:
        return _hire(record)
    step = DerivationStep(
        f"The confidence is the probability of “{record.answer}”", record.probabilities[record.answer]
    )
    return Derivation(record.answer, (step,))


def name_tests(tests: tuple[str, ...]) -> str:
    """As in `checks and schema`."""
    return " and ".join(_TEST_NAMES[name] for name in tests)


def paid_options(record: ParsedRecord, pass_from: int | None = None) -> tuple[str, ...]:
    """The options that count towards a yes. Empty for a hire, and when the pass level is not known."""
    if record.topic is Topic.GRADE:
        lowest = record.pass_from if pass_from is None else pass_from
        levels = () if lowest is None else confidence.paid_levels(len(record.options), lowest)
    else:
        levels = YES_AND_NO.get(record.topic, ())[:1] if record.topic else ()
    return levels if set(levels) <= record.options.keys() else ()


def _is_the_judges_choice(record: ParsedRecord) -> bool:
    top = max(record.probabilities.values(), default=None)
    return record.probabilities.get(record.answer) == top == record.confidence_bps


def _hire(record: ParsedRecord) -> Derivation:
    n, top = len(record.options), max(record.probabilities.values())
    steps = (
        DerivationStep("The probability of the most likely option", top),
        DerivationStep(f"An even split among {n} options", divide(CERTAIN, n), f"1/{n}"),
        DerivationStep(
            "The confidence is how far it is from an even split towards certainty",
            confidence.hire_confidence(record.probabilities),
            f"({percent(top)} - 1/{n}) / (1 - 1/{n})",
        ),
    )
    return Derivation(record.answer, steps)


def _by_paid_probability(record: ParsedRecord, topic: Topic, options: tuple[str, ...]) -> Derivation | None:
    members = members_paid(record, options) if options else None
    if members is None:
        return None
    if record.second or record.panel:
        rule = rule_of(record)
        paid = rule_value(record, rule, [bps for _, bps in members])
        if paid is None:
            return None
        steps = [DerivationStep(f"The probability of a yes, from {model}", bps) for model, bps in members]
        steps.append(DerivationStep(_RULE_NAMES[rule], paid))
    else:
        paid = members[0][1]
        terms = " + ".join(percent(record.probabilities[option]) for option in options)
        steps = [
            DerivationStep(
                "The probability that the work reaches a paid level", paid, terms if len(options) > 1 else ""
            )
        ]
    bar = bar_of(record)
    yes, bps = confidence.yes_or_no(paid, bar)
    needed = percent(bar) + ("" if bar == confidence.EVEN else ", the bar while a judge is missing")
    side = "at least" if yes else "under"
    text = f"That is {side} {needed}, so the answer is “{topic.word(yes)}”, with confidence"
    steps.append(DerivationStep(text, bps, "" if yes else f"100% - {percent(paid)}"))
    return Derivation(topic.word(yes), tuple(steps))


def members_with_a_say(record: ParsedRecord) -> tuple[PanelMember, ...]:
    return record.others if record.jev_is_missing else (record.first, *record.others)


def members_paid(record: ParsedRecord, paid_options: Sequence[str]) -> list[tuple[str, int]] | None:
    """The model and paid probability of each judge with a say. None if one's probabilities cannot give it."""
    members = members_with_a_say(record)
    if not 0 < len(members) <= MAX_MEMBERS:
        return None
    if any(member.probabilities.keys() != record.options.keys() for member in members):
        return None
    return [
        (member.model, confidence.paid_probability(member.probabilities, paid_options)) for member in members
    ]


def rule_of(record: ParsedRecord) -> str:
    return record.panel.rule if record.panel else "lower-of"


def rule_value(record: ParsedRecord, rule: str, paid: Sequence[int]) -> int | None:
    """The probability that a panel's rule gives.

    None for an unknown rule, and for weights that do not cover the judges.
    """
    if rule in confidence.UNWEIGHTED_RULES:
        return confidence.UNWEIGHTED_RULES[rule](paid)
    if rule != "weighted" or record.panel is None:
        return None
    stated = record.panel.rules.get(rule, 0)
    values = [
        confidence.weighted(paid, weights) for weights in _seatings(record, record.panel) if any(weights)
    ]
    return min(values, key=lambda value: abs(value - stated), default=None)


def bar_of(record: ParsedRecord) -> int:
    if record.panel and record.panel.missing:
        return confidence.DEGRADED_BAR if record.panel.bar_bps is None else record.panel.bar_bps
    return confidence.EVEN


def _seatings(record: ParsedRecord, panel: Panel) -> Iterator[list[Fraction]]:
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
