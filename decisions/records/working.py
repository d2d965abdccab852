"""A record's confidence, worked out afresh from its probabilities, step by step."""

from dataclasses import dataclass

from decisions.jev.basis_points import CERTAIN, divide
from decisions.questions import confidence
from decisions.questions.figures import percent
from decisions.questions.question import YES_AND_NO, Topic
from decisions.records import panel
from decisions.records.reader import Record

_TEST_NAMES = {"checks": "checks", "shape": "schema", "key": "answer key", "quotes": "check of quotations"}
_RULE_NAMES = {
    "lower-of": "The lowest of the judges counts",
    "majority": "What a majority of the judges reach counts",
    "median": "The median of the judges counts",
    "weighted": "The weighted mean of the judges counts",
}


@dataclass(frozen=True)
class Step:
    text: str
    bps: int
    # As in "21% + 76%". Empty for a number that is simply read.
    arithmetic: str = ""

    @property
    def value(self) -> str:
        return percent(self.bps)


@dataclass(frozen=True)
class Working:
    answer: str
    # The last step gives the confidence.
    steps: tuple[Step, ...]

    @property
    def confidence_bps(self) -> int:
        return self.steps[-1].bps


def work_out(record: Record, pass_from: int | None = None) -> Working | None:
    """None when the record lacks what it takes. `pass_from` comes from the brief, for an early grade."""
    topic = record.topic
    if topic is None or len(record.options) < 2:
        return None
    if record.by_code:
        return Working(
            "keep", (Step("The call is too long to ask about, so code keeps the setting", CERTAIN),)
        )
    if topic.judges_work and record.failed_tests:
        failed = name_tests(record.failed_tests)
        step = Step(f"The work failed its {failed}, so it is refused whatever a judge says", CERTAIN)
        return Working(topic.word(False), (step,))
    if topic is Topic.GRADE or (topic is not Topic.HIRE and (record.second or record.panel)):
        return _by_paid_probability(record, topic, paid_options(record, pass_from))
    if record.probabilities.keys() != record.options.keys() or record.answer not in record.options:
        return None
    if topic is Topic.HIRE:
        return _hire(record)
    step = Step(
        f"The confidence is the probability of “{record.answer}”", record.probabilities[record.answer]
    )
    return Working(record.answer, (step,))


def name_tests(tests: tuple[str, ...]) -> str:
    """As in `checks and schema`."""
    return " and ".join(_TEST_NAMES[name] for name in tests)


def paid_options(record: Record, pass_from: int | None = None) -> tuple[str, ...]:
    """The options that count towards a yes. Empty for a hire, and when the pass level is not known."""
    if record.topic is Topic.GRADE:
        lowest = record.pass_from if pass_from is None else pass_from
        levels = () if lowest is None else confidence.paid_levels(len(record.options), lowest)
    else:
        levels = YES_AND_NO.get(record.topic, ())[:1] if record.topic else ()
    return levels if set(levels) <= record.options.keys() else ()


def _hire(record: Record) -> Working:
    n, top = len(record.options), max(record.probabilities.values())
    steps = (
        Step("The probability of the most likely option", top),
        Step(f"An even split among {n} options", divide(CERTAIN, n), f"1/{n}"),
        Step(
            "The confidence is how far it is from an even split towards certainty",
            confidence.hire_confidence(record.probabilities),
            f"({percent(top)} - 1/{n}) / (1 - 1/{n})",
        ),
    )
    return Working(record.answer, steps)


def _by_paid_probability(record: Record, topic: Topic, options: tuple[str, ...]) -> Working | None:
    members = panel.members_paid(record, options) if options else None
    if members is None:
        return None
    if record.second or record.panel:
        rule = panel.rule_of(record)
        paid = panel.rule_value(record, rule, [bps for _, bps in members])
        if paid is None:
            return None
        steps = [Step(f"The probability of a yes, from {model}", bps) for model, bps in members]
        steps.append(Step(_RULE_NAMES[rule], paid))
    else:
        paid = members[0][1]
        terms = " + ".join(percent(record.probabilities[option]) for option in options)
        steps = [
            Step(
                "The probability that the work reaches a paid level", paid, terms if len(options) > 1 else ""
            )
        ]
    bar = panel.bar_of(record)
    yes, bps = confidence.yes_or_no(paid, bar)
    needed = percent(bar) + ("" if bar == confidence.EVEN else ", the bar while a judge is missing")
    side = "at least" if yes else "under"
    text = f"That is {side} {needed}, so the answer is “{topic.word(yes)}”, with confidence"
    steps.append(Step(text, bps, "" if yes else f"100% - {percent(paid)}"))
    return Working(topic.word(yes), tuple(steps))
