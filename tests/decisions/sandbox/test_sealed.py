"""Sealed tests and keys decide, stay secret, and are shown only to a ruling on a refusal by them alone."""

import json

import msgspec
import pytest

from decisions.documents.evidence import Evidence, Execution
from decisions.documents.fences import fenced
from decisions.documents.seals import SealError, seal_key, seal_tests
from decisions.questions import wording
from decisions.questions.work import grade_question, ruling_question
from decisions.sandbox import limits
from decisions.sandbox.defects import sealed_defect
from decisions.sandbox.examine import find, try_result

TESTS = {
    "python": (
        "assert double(7001) == 14002",
        "assert double(2) == 4",
        "def test_last():\n    assert double(7002) == 14004",
    ),
    "javascript": (
        "assert.equal(double(7001), 14002);",
        "assert(double(2) === 4);",
        "{\n  assert(double(7002) === 14004);\n}",
    ),
}
WORK = {
    "python": "def double(n):\n    print(n)\n    return %s",
    "javascript": "function double(n) { console.log(n); return %s; }",
}


@pytest.fixture
def sealed_run(brief_with):
    def run(answer, language="python", public=True):
        sealed = seal_tests("\n".join(TESTS[language]), language)
        brief = brief_with(f"{language} checks", TESTS[language][1] if public else "", sealed.block)
        text = fenced(language, WORK[language] % answer)
        return brief, text, find(brief, text, [sealed.text])

    return run


@pytest.mark.parametrize("public", [True, False])
@pytest.mark.parametrize("language", TESTS)
def test_work_that_only_fits_the_examples_is_refused_and_nothing_sealed_is_shown(
    language, public, sealed_run
):
    brief, text, findings = sealed_run("4", language, public)
    assert [test.source for test in findings.failed_tests] == [TESTS[language][0], TESTS[language][2]]
    assert findings.evidence.refused_by_sealed_alone
    assert try_result(brief, text) is None
    grade = grade_question(brief, text, findings.evidence)
    assert grade.refused
    assert grade.instructions.endswith(f"{wording.LOADED} {wording.SEALED_TESTS}")
    shown = f"{findings.evidence} {findings.reason} {grade.request.as_json()} {grade.fields}"
    assert "7001" not in shown.replace(brief.tests_seal.sha256, "")
    right = sealed_run("2 * n", language, public)[2]
    assert (right.evidence.sealed, right.evidence.refused, right.failed_tests) == ("passed", False, ())


@pytest.mark.parametrize(("answer", "shown"), [("4", True), ("5", False)])
def test_jev_rules_on_the_failed_tests_only_when_nothing_else_refused_the_work(answer, shown, sealed_run):
    brief, text, findings = sealed_run(answer)
    ruling = ruling_question(
        brief, text, findings.evidence, by_poster=False, accepted=False, failed_tests=findings.failed_tests
    )
    assert ("double(7001)" in ruling.request.as_json()["state"]) is shown
    assert ruling.instructions.endswith(wording.UNSEALED) is shown
    assert ruling.refused is not shown


def test_the_sealed_test_that_never_ends_is_the_one_that_failed(sealed_run, monkeypatch):
    monkeypatch.setattr(limits, "SECONDS", 1)
    [failed] = sealed_run("4 if n == 2 else __import__('time').sleep(600)")[2].failed_tests
    assert (failed.source, failed.error) == (TESTS["python"][0], "Stopped after 1 seconds.")


def test_a_missed_key_is_shown_to_a_ruling_without_its_salt(brief_with):
    sealed = seal_key('{"total": 118.50}')
    brief = brief_with(more=sealed.block)
    evidence = find(brief, '{"total": 118}', [sealed.text]).evidence
    assert grade_question(brief, "", evidence).refused
    answer = brief.key_seal.open(sealed.text)
    ruling = ruling_question(brief, "", evidence, by_poster=False, accepted=False, sealed_answer=answer)
    state = ruling.request.as_json()["state"]
    assert json.loads(state)["unsealed"] == {"expectedAnswer": '{"total": 118.50}'}
    assert json.loads(sealed.text)["salt"] not in state
    assert not ruling.refused
    assert "not one JSON value" in try_result(brief, "About 118.")


def test_a_house_keys_outcome_reaches_a_ruling_and_still_decides_it(brief_with):
    evidence = find(brief_with(), "41", exact_key="42").evidence
    ruling = ruling_question(
        brief_with(), "41", evidence, by_poster=False, accepted=False, sealed_answer="42"
    )
    assert json.loads(ruling.request.as_json()["state"])["houseKey"] == "failed"
    assert ruling.refused


def test_sealed_material_is_tried_like_a_brief(brief_with):
    empty, sound, key = seal_tests("assert True", "python"), seal_tests("assert f()", "python"), seal_key("1")
    assert "pass with no work" in sealed_defect(brief_with(more=empty.block), [empty.text])
    assert sealed_defect(brief_with(more=sound.block), [sound.text]) is None
    assert "does not fit" in sealed_defect(
        brief_with("json schema", '{"type": "string"}', key.block), [key.text]
    )
    with pytest.raises(SealError, match="differs"):
        sealed_defect(brief_with(more=sound.block), [empty.text])


def test_evidence_from_the_first_version_reads_and_is_asked_about_as_it_was(brief_with):
    run = '{"outcome":"passed","output":"","error":null,"checks":"passed"}'
    stored = f'{{"execution":{run},"checks":"passed","shape":null,"key":null}}'
    evidence = msgspec.json.decode(stored, type=Evidence)
    assert evidence == Evidence(Execution("passed", checks="passed"), checks="passed")
    grade = grade_question(brief_with(), "x", evidence)
    assert grade.instructions.endswith(wording.CHECKS)
    assert grade.fields == {"passFrom": 1, "checks": "passed"}
