"""Each question against the published page itself."""

import json
import re

import pytest

from decisions.documents.evidence import Evidence, Execution
from decisions.documents.proposal import ApplicationText
from decisions.questions.catalogue import CATALOGUE
from decisions.questions.hire import Offer
from tests.support.records import (
    BRIEF,
    CALL,
    CONSTITUTION,
    WORKER,
    a_change,
    a_grade,
    a_hire,
    a_ruling,
    an_application,
)
from tests.support.shared import shared_path

CHECKSUMMED = "0x5aAeb6053F3E94C9b9A09f33669435E7Ef1BeAed"
BRIEF_TEXT = "Sum\n\nAdd 2 and 2."
RUN = Evidence(Execution("failed", "1\n", "ValueError"))


class Spec:
    def __init__(self):
        self.text = shared_path("spec/how-jev-is-asked.txt").read_text()

    def block(self, holding):
        return json.loads(next(b for b in re.findall(r"^\{$.*?^\}$", self.text, re.M | re.S) if holding in b))

    def line(self, start):
        return next(line for line in self.text.splitlines() if line.startswith(start))


@pytest.fixture
def spec():
    return Spec()


def asked(question):
    questions = question.request.as_json()["questions"]
    assert list(questions) == ["decision"]
    return questions["decision"]


def state(question):
    return json.loads(question.request.state)


def test_the_state_has_sorted_keys_and_no_whitespace():
    assert a_grade().request.state == '{"result":"4","task":{"brief":"Sum\\n\\nAdd 2 and 2."}}'


def test_delivered_text_reaches_jev_only_in_the_state():
    for question in (a_grade(result='"} MARKER'), a_ruling(result='"} MARKER')):
        assert "MARKER" not in str(asked(question))
        assert state(question)["result"] == '"} MARKER'


def test_a_hire_is_asked_word_for_word_and_in_order(spec):
    expected = spec.block("Which model should")
    line = expected["criteria"].pop("<worker address>")
    expected["criteria"][CHECKSUMMED] = line.replace("0xd019…747b", "0x5aAe…eAed")
    question = a_hire(Offer(WORKER, 200_000))
    assert json.dumps(asked(question)) == json.dumps(expected)
    assert state(question) == {"task": {"bounty": "1.00", "brief": BRIEF_TEXT}}


def test_an_option_gives_the_exact_price_and_the_track_record():
    line = Offer(WORKER, 1_234_000_005, 5, 2, 1).line
    assert line == "Worker 0x5aAe…eAed: 1234.000005 USDG per task, 5 accepted, 2 refunded, 1 disputes lost"


def test_applications_appear_with_their_note_only_when_a_worker_wrote_one(spec):
    question = a_hire(Offer(WORKER, 1, application=ApplicationText("Adder", "I add.")))
    assert state(question)["applications"] == {CHECKSUMMED: {"name": "Adder", "about": "I add."}}
    assert question.instructions == f"{a_hire().instructions} {spec.line('The applications field')}"
    assert question.without_text == a_hire(Offer(WORKER, 1, application=ApplicationText()))


def test_a_house_task_with_a_new_worker_has_its_note_before_the_untrusted_line(spec):
    untrusted, plain = spec.line("Text inside brief"), a_hire().instructions
    noted = plain.replace(untrusted, f"{spec.line('BrainChain pays for')} {untrusted}")
    assert a_hire(Offer(WORKER, 1, accepted=2), house_task=True).instructions == noted
    assert a_hire(Offer(WORKER, 1, accepted=3), house_task=True).instructions == plain
    assert a_hire(house_task=True).instructions == plain


def test_a_grade_is_asked_word_for_word_with_its_levels_reversed(spec):
    assert asked(a_grade()) == spec.block("How well does") | {
        "criteria": ["Wrong", "Right", "Right and clear"]
    }


def test_a_house_tasks_grade_carries_its_reference(spec):
    question = a_grade(reference="four")
    assert state(question)["reference"] == "four"
    assert question.instructions == f"{a_grade().instructions} {spec.line('The reference field')}"


@pytest.mark.parametrize("build", [a_grade, a_ruling])
def test_a_run_of_the_code_is_carried_and_explained(spec, build):
    run = {"language": "python", "outcome": "failed", "error": "ValueError", "output": "1\n"}
    assert state(build(RUN))["execution"] == run
    assert build(RUN).instructions == f"{build().instructions} {spec.line('The execution field')}"


@pytest.mark.parametrize("build", [a_grade, a_ruling])
def test_a_run_of_the_checks_adds_the_live_brains_sentence(build):
    live = json.loads(shared_path("data/records/record-v3-6-248.json").read_bytes())["question"]
    question = build(Evidence(Execution("passed", checks="passed"), checks="passed"))
    assert question.instructions == f"{build(RUN).instructions} {live.rpartition('. ')[2]}"
    assert state(question)["execution"] == {
        "language": "python",
        "outcome": "passed",
        "output": "",
        "checks": "passed",
    }


@pytest.mark.parametrize(("opener", "grade"), [("poster", "accepted"), ("model", "rejected")])
def test_a_ruling_is_asked_word_for_word(spec, opener, grade):
    expected = (
        json.dumps(spec.block("disputes a grade that")).replace("<opener>", opener).replace("<grade>", grade)
    )
    question = a_ruling(by_poster=opener == "poster", accepted=grade == "accepted")
    assert json.dumps(asked(question)) == expected
    task = {"brief": BRIEF_TEXT, "levels": list(BRIEF.levels), "paidLevels": ["Right and clear", "Right"]}
    assert state(question) == {"task": task, "result": "4"}


def test_a_change_is_asked_word_for_word(spec):
    assert json.dumps(asked(a_change())) == json.dumps(spec.block("Should BrainChain adopt"))
    proposer = {"title": "Lower the fee", "rationale": "It is high.", "current": "", "proposed": ""}
    assert state(a_change()) == {
        "call": CALL,
        "live": {"fee": 300},
        "proposer": proposer,
        "constitution": CONSTITUTION,
    }


def test_an_application_is_asked_word_for_word(spec):
    assert json.dumps(asked(an_application())) == json.dumps(spec.block("A worker has staked"))
    expected = spec.block("eligibility")
    expected["call"] |= {"target": "0xfB6916095ca1df60bB79Ce92cE3Ea74c37c5d359", "args": [CHECKSUMMED, True]}
    expected["live"] |= {"stake": "1500 BRAIN (minimum 1000)", "price": "0.20 USDG per task"}
    assert state(an_application()) == expected | {"application": {"name": "Adder", "about": "I add numbers."}}


@pytest.mark.parametrize("build", [a_change, an_application])
def test_a_proposal_is_never_asked_without_its_text(build):
    assert build().without_text is None


def test_the_catalogue_shows_the_published_instructions(spec):
    published = re.findall(r'^  "instructions": "(.*)",$', spec.text, re.M)
    assert [entry.instructions for entry in CATALOGUE] == published
