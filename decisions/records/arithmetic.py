"""Whether a record's answer and confidence follow from its probabilities."""

from collections.abc import Iterator

from decisions.jev.answers import SUM_TOLERANCE_BPS
from decisions.jev.basis_points import CERTAIN
from decisions.questions.confidence import EVEN
from decisions.questions.figures import percent
from decisions.questions.question import Topic
from decisions.records.derivation import (
    Derivation,
    bar_of,
    derive_confidence,
    members_paid,
    members_with_a_say,
    paid_options,
    rule_value,
)
from decisions.records.reader import ParsedRecord
from decisions.records.verdicts import Check, CheckStatus

# Another brain records the confidence that Jev reported for a hire, which is up to this far from the formula.
_HIRE_TOLERANCE_BPS = 200
# 1e-6 of a probability, and a little for binary floats.
_TOLERANCE_BPS = 0.010001
_CONFIDENCE = "confidence recomputed"


def checks(record: ParsedRecord, pass_from: int | None, *, ours: bool, outside_work: bool) -> Iterator[Check]:
    yield from _distribution(record)
    if None not in (pass_from, record.pass_from):
        yield Check.that(
            "pass level",
            pass_from == record.pass_from,
            "The lowest paid level is the brief's.",
            "The lowest paid level is not the brief's.",
        )
    slack = _slack(record, ours)
    if options := paid_options(record, pass_from):
        yield from _stated_values(record, options, slack)
    run = record.state.get("execution")
    if isinstance(run, dict) and "checks" in run:
        # A failed sealed test fails the record's `checks` too.
        expected = "failed" if record.state.get("sealedTests") == "failed" else run["checks"]
        yield Check.that(
            "checks run",
            record.tests.get("checks") == expected,
            "The record and the request agree on how the brief's checks went.",
            "The record and the request disagree on how the brief's checks went.",
        )
    is_early = not (ours or outside_work or record.panel or "scoreConfidence" in record.fields)
    if record.topic is Topic.GRADE and is_early:
        sentence = "This early grade's confidence is Jev's own, and does not follow from the probabilities."
        yield Check(_CONFIDENCE, CheckStatus.SKIP, sentence)
    elif record.topic is Topic.GRADE and not options and not record.failed_tests:
        yield Check(_CONFIDENCE, CheckStatus.SKIP, "Only the brief says which levels are paid.")
    else:
        yield _confidence(record, pass_from, slack)


def _distribution(record: ParsedRecord) -> Iterator[Check]:
    if record.jev_is_missing or record.by_code:
        for name in ("options", "sum", "top option"):
            yield Check(name, CheckStatus.SKIP, "Jev gave no probabilities.")
        return
    keyed = record.probabilities.keys() == record.options.keys()
    yield Check.that(
        "options",
        keyed,
        "The probabilities are keyed by the question's options.",
        "The probabilities are not numbers from 0 to 1 keyed by the question's options.",
    )
    if not keyed:
        return
    total = sum(record.probabilities.values())
    said = f"The probabilities add up to {percent(total)}"
    near = abs(total - CERTAIN) <= SUM_TOLERANCE_BPS
    yield Check.that("sum", near, f"{said}.", f"{said}, which is more than 2 points from 100%.")
    yield _top_option(record)


def _top_option(record: ParsedRecord) -> Check:
    name = "top option"
    if record.topic is Topic.GRADE:
        return Check(name, CheckStatus.SKIP, "A grade adds up the paid levels and chooses no option.")
    if record.topic is not Topic.HIRE and (record.second or record.panel):
        return Check(name, CheckStatus.SKIP, "Several judges decided.")
    if record.topic is Topic.RULING and record.tests:
        return Check(name, CheckStatus.SKIP, "Code tested the work, and can overrule the judge.")
    given = record.fields["probabilities"]
    top = given[record.answer] >= max(given.values()) - 1e-9
    return Check.that(
        name, top, "The answer is the most likely option.", "Another option is more likely than the answer."
    )


def _slack(record: ParsedRecord, ours: bool) -> float:
    """How far, in basis points, a stated value may be from the one recomputed."""
    if ours:
        return _TOLERANCE_BPS
    # Another brain rounds in binary floats, and only after adding, while each term here is rounded first.
    given = record.fields["probabilities"].values() if record.probabilities else ()
    unrounded = sum(abs(number * CERTAIN - round(number * CERTAIN)) > 1e-6 for number in given)
    return _TOLERANCE_BPS + unrounded + (1 if record.second or record.panel else 0)


def _stated_values(record: ParsedRecord, options: tuple[str, ...], slack: float) -> Iterator[Check]:
    """The paid probabilities and rule values that a record states beside the ones that count."""
    members = members_paid(record, options)
    if members is None:
        return
    paid = [bps for _, bps in members]
    stated = [member.paid_bps for member in members_with_a_say(record)]
    pairs = [(said, found) for said, found in zip(stated, paid, strict=True) if said is not None]
    if pairs:
        yield Check.that(
            "paid probability",
            all(abs(said - found) <= slack for said, found in pairs),
            "Each judge's paid probability follows from its probabilities.",
            "A judge's paid probability does not follow from its probabilities.",
        )
    if record.panel:
        values = [(said, rule_value(record, rule, paid)) for rule, said in record.panel.rules.items()]
        follows = all(found is None or abs(said - found) <= slack for said, found in values)
        yield Check.that(
            "panel",
            follows and bar_of(record) >= EVEN,
            "The value listed for each known rule follows from the judges' answers.",
            "The bar is below 50%."
            if follows
            else "A rule's value does not follow from the judges' answers.",
        )


def _confidence(record: ParsedRecord, pass_from: int | None, slack: float) -> Check:
    working = derive_confidence(record, pass_from)
    if working is None:
        return Check(
            _CONFIDENCE,
            CheckStatus.FAIL,
            "No confidence follows from these probabilities, rules and weights.",
        )
    answer = "" if record.topic is Topic.HIRE else f"“{working.answer}” with "
    found = f"Worked out afresh, it is {answer}{percent(working.confidence_bps)}"
    recorded = ("" if record.topic is Topic.HIRE else f"“{record.answer}” with ") + percent(
        record.confidence_bps or 0
    )
    return Check.that(
        _CONFIDENCE,
        _agrees(record, working, slack),
        f"{found}, which agrees with the record.",
        f"{found}, but the record says {recorded}.",
    )


def _agrees(record: ParsedRecord, working: Derivation, slack: float) -> bool:
    if record.topic is Topic.HIRE:
        return abs((record.confidence_bps or 0) - working.confidence_bps) <= _HIRE_TOLERANCE_BPS
    apart: float = abs(record.fields["confidence"] * CERTAIN - working.confidence_bps)
    return working.answer == record.answer and apart <= slack
