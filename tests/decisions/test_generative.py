import json

import pytest

from decisions.documents.brief import Brief
from decisions.documents.evidence import Evidence
from decisions.generative import LONGEST_REASON, ask_grader
from decisions.jev.client import ask
from decisions.questions.work import grade_question, ruling_question
from decisions.records.publishing import build_record, withheld_view
from decisions.records.verification import verify_record
from tests.support.chat import asked, fails

BRIEF = Brief("Greet", "Say hello.", ("good", "bad"), 0)
GRADE = grade_question(BRIEF, "Hello")


def grader(reason="It quotes MARKER.", **probabilities):
    return {"reason": reason, "probabilities": probabilities}


def record(question, role="second"):
    conclusion = question.conclude(ask(question.request), **{role: ask_grader(question).opinion})
    payload = build_record(question, conclusion, 1).payload
    assert verify_record(payload, ours=True).verdict == "match"
    assert b"MARKER" not in withheld_view(payload)
    return json.loads(payload)


def test_shadow_is_recorded_and_has_no_say(jev, chat):
    jev.answer([0.2, 0.8])
    chat.script(grader(**{"0": 1, "1": 0}))
    written = record(GRADE, "shadow")
    assert (written["answer"], written["confidence"], written["shadow"]["paid"]) == ("accept", 0.8, 0)
    assert "second" not in written


def test_acting_grader_counts_by_the_median_and_its_reason_is_in_the_whole_record(jev, chat):
    jev.answer([0.23, 0.77])
    chat.script(grader(**{"0": 0, "1": 1}))
    written = record(GRADE)
    assert (written["confidence"], written["panel"]["rule"]) == (0.885, "median")
    assert written["second"] == {"model": "scripted-chat-1", "paid": 1, **grader(**{"0": 0, "1": 1})}
    assert asked(chat.requests[0]) == {
        "state": jev.states[0],
        "question": {"instructions": GRADE.instructions, "options": {"0": "bad", "1": "good"}},
    }


@pytest.mark.parametrize(
    ("given", "kept"), [(None, ""), ("\0\ud800" * 5_000, "\ufffd" * LONGEST_REASON)], ids=["none", "junk"]
)
def test_an_odd_reason_does_not_cost_the_opinion(chat, given, kept):
    chat.script(grader(given, **{"0": 0, "1": 1}))
    opinion = ask_grader(GRADE).opinion
    assert (opinion.probabilities["1"], opinion.reason) == (10_000, kept)


def test_acting_grader_can_turn_a_ruling(jev, chat):
    jev.answer({"pay": 0.6, "refund": 0.4})
    chat.script(grader(pay=0, refund=1))
    written = record(ruling_question(BRIEF, "Hello", by_poster=True, accepted=True))
    assert (written["answer"], written["confidence"]) == ("refund", 0.7)


@pytest.mark.parametrize(
    "reply", [fails(401), "Looks fine", grader(**{"0": 1, "1": 1}), grader(good=1, bad=0)]
)
def test_jev_decides_alone_when_the_grader_is_missing(jev, chat, settings, reply):
    jev.answer([0.2, 0.8])
    chat.always = reply
    written = record(GRADE)
    assert (written["answer"], written["confidence"]) == ("accept", 0.8)
    assert written["panel"]["degraded"] == {"bar": 0.5, "missing": [settings.CHAT_JUDGE_MODEL]}
    assert ask_grader(GRADE).problem


def test_two_judges_cannot_pay_work_that_failed_its_checks(jev, chat):
    chat.script(grader(**{"0": 0, "1": 1}))
    assert record(grade_question(BRIEF, "Hello", Evidence(checks="failed")))["answer"] == "reject"
