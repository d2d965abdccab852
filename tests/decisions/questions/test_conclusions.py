import json

import pytest

from decisions.documents.evidence import Evidence
from decisions.jev import size
from decisions.questions.change import kept_by_code
from decisions.questions.hire import Offer, hire_question
from decisions.questions.question import Opinion
from decisions.questions.work import room_for_result
from tests.support.records import (
    BRIEF,
    CALL,
    HOUSE_PRICES,
    WORKER,
    a_change,
    a_grade,
    a_hire,
    a_ruling,
    an_application,
    record_of,
    reply_to,
)


def concluded(question, script, **opinions):
    conclusion = question.conclude(reply_to(question, script), **opinions)
    return conclusion.answer, conclusion.yes, conclusion.confidence_bps


def test_a_hire_needs_two_options():
    with pytest.raises(ValueError, match="not 1"):
        hire_question(BRIEF, 1, [Offer("gpt", 1)], house_task=False, as_of_block=1)


@pytest.mark.parametrize(
    ("probabilities", "bps"),
    [([0.2] * 5, 0), ([1, 0, 0, 0, 0], 10_000), ([0.32, *[0.17] * 4], 1_500), ([0.197] * 5, 0)],
)
def test_a_hires_confidence_corrects_for_the_number_of_options(probabilities, bps):
    assert concluded(a_hire(), probabilities) == ("claude", None, bps)


def test_a_hires_record_publishes_the_order_the_block_and_who_was_left_out():
    record = json.loads(record_of(a_hire(excluded={WORKER: "It posted this task."})).payload)
    assert (record["optionOrder"], record["asOfBlock"]) == (list(HOUSE_PRICES), 12)
    assert record["excluded"] == {"0x5aAeb6053F3E94C9b9A09f33669435E7Ef1BeAed": "It posted this task."}


@pytest.mark.parametrize(
    ("probabilities", "expected"),
    [
        ([0.2, 0.71, 0.09], ("accept", True, 8_000)),
        ([0.5, 0.29, 0.21], ("accept", True, 5_000)),
        ([0.51, 0.29, 0.2], ("reject", False, 5_100)),
        ([0, 0.51, 0.51], ("accept", True, 10_000)),
    ],
)
def test_a_grade_adds_up_the_paid_levels_and_accepts_from_a_half(probabilities, expected):
    assert concluded(a_grade(), probabilities) == expected


def test_a_grades_record_keeps_jevs_own_confidence_beside_the_one_that_counts():
    record = json.loads(record_of(a_grade(), [0.03, 0.21, 0.76]).payload)
    names = ("kind", "subject", "model", "confidence", "scoreConfidence", "jevPaid", "passFrom")
    assert [record[name] for name in names] == ["grade", "7", "jev-1.14.0", 0.97, 0.59, 0.97, 1]


@pytest.mark.parametrize(
    ("build", "kind", "yes", "no"),
    [
        (a_ruling, "ruling", "pay", "refund"),
        (a_change, "change", "adopt", "keep"),
        (an_application, "change", "allow", "refuse"),
    ],
)
def test_a_yes_or_no_has_the_probability_of_the_chosen_answer(build, kind, yes, no):
    assert concluded(build(), [0.69, 0.3]) == (yes, True, 6_900)
    assert concluded(build(), [0.3, 0.69]) == (no, False, 6_900)
    record = json.loads(record_of(build(), [0.8, 0.2]).payload)
    assert (record["kind"], record["confidence"], record["choiceConfidence"]) == (kind, 0.8, 0.6)


@pytest.mark.parametrize("test", ["checks", "shape", "key"])
@pytest.mark.parametrize(("build", "yes", "no"), [(a_grade, "2", "reject"), (a_ruling, "pay", "refund")])
def test_work_that_fails_a_test_is_refused_whatever_any_judge_says(test, build, yes, no):
    question = build(Evidence(**{test: "failed"}))
    agreeing = Opinion("other", reply_to(question, yes).answers["decision"].probabilities)
    assert concluded(question, yes) == concluded(question, yes, second=agreeing) == (no, False, 10_000)
    assert json.loads(record_of(question, yes).payload)[test] == "failed"
    assert concluded(build(Evidence(**{test: "passed"})), yes)[1] is True


def test_a_second_grader_counts_by_the_median_and_a_shadow_not_at_all():
    other = Opinion("other", {"pay": 1_001, "refund": 8_999})
    assert concluded(a_ruling(), [0.8, 0.2], second=other) == ("refund", False, 5_499)
    assert concluded(a_ruling(), [0.8, 0.2], shadow=other) == ("pay", True, 8_000)


def test_code_keeps_the_setting_only_when_the_call_itself_is_long():
    kept = kept_by_code(a_change(CALL | {"data": "0x" + "00" * 50_000}))
    assert (kept.answer, kept.yes, kept.confidence_bps, kept.fields["decidedBy"]) == (
        "keep",
        False,
        10_000,
        "code",
    )
    assert kept_by_code(a_change()) is None


def test_prose_as_long_as_the_room_for_a_result_fits():
    result = ("The sum of the two numbers, worked out by hand, is four. " * 2_000)[: room_for_result(BRIEF)]
    assert size.fits(a_ruling(result=result).request)
    assert not size.fits(a_ruling(result=result * 2).request)
