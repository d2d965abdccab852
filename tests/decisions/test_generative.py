import json

import pytest

from decisions.documents.brief import Brief
from decisions.documents.evidence import Evidence
from decisions.generative import second_grade
from decisions.jev.client import ask
from decisions.questions.hire import Offer, hire_question
from decisions.questions.work import grade_question, ruling_question
from decisions.records.publishing import build_record
from tests.support.chat import asked, fails

BRIEF = Brief("Greet", "Say hello.", ("good", "bad"), 0)
GRADE = grade_question(BRIEF, "Hello")


def grader(**probabilities):
    return {"reason": "It quotes MARKER.", "probabilities": probabilities}


def record(question):
    graded = second_grade(question)
    conclusion = question.conclude(ask(question.request), second=graded.second, shadow=graded.shadow)
    return json.loads(build_record(question, conclusion, 1).payload)


def test_by_default_jev_alone_grades(jev, chat):
    assert not {"second", "panel", "shadow"} & record(GRADE).keys()
    assert chat.requests == []


def test_shadow_is_recorded_and_has_no_say(jev, chat, settings):
    settings.SECOND_GRADER = "shadow"
    jev.answer([0.2, 0.8])
    chat.script(grader(**{"0": 1, "1": 0}))
    written = record(GRADE)
    assert (written["answer"], written["confidence"], written["shadow"]["paid"]) == ("accept", 0.8, 0)
    assert "second" not in written


def test_acting_grader_counts_by_the_median_and_its_words_stay_out_of_the_record(jev, chat, settings):
    settings.SECOND_GRADER = "act"
    jev.answer([0.23, 0.77])
    chat.script(grader(**{"0": 0, "1": 1}))
    written = record(GRADE)
    assert (written["confidence"], written["panel"]["rule"]) == (0.885, "median")
    assert written["second"] == {"model": "scripted-chat-1", "paid": 1, "probabilities": {"0": 0, "1": 1}}
    assert "MARKER" not in str(written)
    assert asked(chat.requests[0]) == {
        "state": jev.states[0],
        "question": {"instructions": GRADE.instructions, "options": {"0": "bad", "1": "good"}},
    }


def test_acting_grader_can_turn_a_ruling(jev, chat, settings):
    settings.SECOND_GRADER = "act"
    jev.answer({"pay": 0.6, "refund": 0.4})
    chat.script(grader(pay=0, refund=1))
    written = record(ruling_question(BRIEF, "Hello", by_poster=True, accepted=True))
    assert (written["answer"], written["confidence"]) == ("refund", 0.7)


@pytest.mark.parametrize(
    "reply", [fails(401), "Looks fine", grader(**{"0": 1, "1": 1}), grader(good=1, bad=0)]
)
def test_missing_grader_raises_the_bar(jev, chat, settings, reply):
    settings.SECOND_GRADER = "act"
    jev.answer([0.2, 0.8])
    chat.always = reply
    written = record(GRADE)
    assert written["answer"] == "reject"
    assert written["panel"]["degraded"] == {"bar": 0.9, "missing": [settings.CHAT_JUDGE_MODEL]}
    assert second_grade(GRADE).problem


def test_two_judges_cannot_pay_work_that_failed_its_checks(jev, chat, settings):
    settings.SECOND_GRADER = "act"
    chat.script(grader(**{"0": 0, "1": 1}))
    assert record(grade_question(BRIEF, "Hello", Evidence(checks="failed")))["answer"] == "reject"


def test_same_question_is_asked_afresh_as_an_appeal_needs(chat, settings):
    settings.SECOND_GRADER = "act"
    chat.script(grader(**{"0": 0, "1": 1}), grader(**{"0": 1, "1": 0}))
    assert [second_grade(GRADE).second.probabilities["1"] for _ in range(2)] == [10_000, 0]


def test_hire_has_no_second_grader(chat, settings):
    settings.SECOND_GRADER = "act"
    hire = hire_question(BRIEF, 1, [Offer("gpt", 1), Offer("grok", 1)], house_task=False, as_of_block=1)
    assert (second_grade(hire).opinion, chat.requests) == (None, [])
