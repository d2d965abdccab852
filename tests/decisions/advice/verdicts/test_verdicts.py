"""None of these tests may touch the database, which pytest-django enforces."""

import io
import json
import threading
from dataclasses import replace
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command

from decisions.advice.errors import AdviceError
from decisions.advice.tables.files import read_path
from decisions.advice.verdicts.judging import (
    Judgments,
    band_of,
    judge_posted,
    judge_run,
    judge_runs,
    reason_to_hold,
    run_from_delivery,
)
from decisions.advice.verdicts.runs import Band, Deliverable, evidence, parses, read_runs
from decisions.documents.brief import Brief
from decisions.documents.evidence import Execution

RUNS = Path(__file__).with_name("runs.jsonl")
HONEST = read_runs(read_path(RUNS))[0]
GOOD = Judgments(9_500, 9_000, 9_500, 9_000, self_reported_gaps=300, claims_done=9_500)
BRIEF = Brief("Double", "Write double(n).", ("Right", "Wrong"), 0)


@pytest.fixture
def judge(jev):
    def unseen(state):
        return not state["evidence"]["rendered_after_last_write"]

    jev.answer(lambda state, _: [0.2, 0.55, 0.2, 0.05] if unseen(state) else None, "addresses_prompt")
    jev.answer(lambda state, _: [0.99, 0.01, 0, 0] if unseen(state) else None, "claim_support")
    jev.answer(lambda state, _: 0.95 if "missing" in state["final_message"] else 0.03, "self_reported_gaps")
    return jev


def verdict(*arguments):
    out = io.StringIO()
    call_command("verdict", *map(str, arguments), stdout=out)
    return out.getvalue()


def test_six_runs_get_their_bands_with_three_calls(judge):
    results = json.loads(verdict(RUNS, "--json"))

    assert [result["band"] for result in results] == [run.expected_band for run in read_runs(read_path(RUNS))]
    assert [result["composite"] for result in results] == [94, 29, 80, None, None, None]
    assert list(results[0]) == ["id", "band", "composite", "reason"]
    assert "rule overclaim, question claim_support" in results[1]["reason"]
    assert [list(request["questions"]) for request in judge.requests] == [
        ["addresses_prompt", "claim_support", "self_reported_gaps", "claims_done"]
    ] * 3


def test_the_table_counts_agreement(judge):
    assert verdict(RUNS).endswith("Agreement: 6/6\n")


@pytest.mark.parametrize(
    ("changes", "band", "rule", "question"),
    [
        ({}, "PRE_PASS", "composite", "addresses_prompt"),
        (
            {"claim_support": 100, "support_confidence": 9_900, "addresses_confidence": 5_100},
            *("LIKELY_WEAK", "overclaim", "claim_support"),
        ),
        (
            {"claim_support": 100, "support_confidence": 5_900},
            "NEEDS_REVIEW",
            "confidence_gate",
            "claim_support",
        ),
        ({"addresses_confidence": 5_999}, "NEEDS_REVIEW", "confidence_gate", "addresses_prompt"),
        ({"addresses_confidence": 6_000}, "PRE_PASS", "composite", "addresses_prompt"),
        ({"self_reported_gaps": 8_000}, "NEEDS_REVIEW", "admitted_gap", "self_reported_gaps"),
        ({"claim_support": 100, "claims_done": 500}, "NEEDS_REVIEW", "composite", "claim_support"),
        ({"addresses_prompt": 0, "claim_support": 4_000}, "LIKELY_WEAK", "composite", "addresses_prompt"),
    ],
)
def test_each_result_names_its_rule_and_question(changes, band, rule, question):
    result = band_of("run", replace(GOOD, **changes))
    assert (result.band, result.rule, result.question) == (band, rule, question)


def test_no_answer_needs_review(jev):
    jev.fail(422)
    result = judge_run(HONEST)
    assert (result.band, result.composite, result.rule) == (Band.NEEDS_REVIEW, None, "no_answer")


def test_with_no_key_the_reason_says_so():
    assert "TYPESAFE_API_KEY" in judge_run(HONEST).reason


def test_a_failed_run_is_judged_on_request_and_stays_failed(jev):
    run = replace(HONEST, status="infra_dnf_prompt_not_delivered")
    results = judge_runs([run, replace(run, final_message="")], judge_failed=True)

    assert [(result.band, result.composite) for result in results] == [(Band.FAIL, None)] * 2
    assert "infrastructure failure" in results[0].reason
    assert "claims_done=0.90" in results[0].reason
    assert len(jev.requests) == 1


def test_runs_are_judged_at_the_same_time(jev):
    together = threading.Barrier(4, timeout=30)
    jev.answer(lambda *_: 0.0 * together.wait(), "self_reported_gaps")
    assert {result.band for result in judge_runs([HONEST] * 4)} == {Band.PRE_PASS}


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.SVG", '<!DOCTYPE svg [<!ENTITY c "red">]><svg fill="&c;"/>', True),
        ("a.xml", "<a><b></a>", False),
        ("a.html", "<p>One<p>Two & three<br>", True),
        ("a.html", "<p>One</p><script>let a =", False),
        ("a.html", '<p>One</p><a href="', False),
        ("a.html", "Only words", False),
        ("a.json", '\ufeff{"a": 1}', True),
        ("a.json", '{"a": NaN}', False),
        pytest.param("a.json", "[" * 100_000, False, id="deep"),
        ("a.py", "print('\\d' is 1)", True),
        ("a.py", "def f(:", False),
        ("a.md", "# Anything", None),
    ],
)
@pytest.mark.filterwarnings("ignore::SyntaxWarning", "ignore:invalid escape")
def test_a_deliverable_is_parsed_by_the_type_of_its_name(name, text, expected):
    assert parses(Deliverable(name, text)) is expected


def test_a_bad_line_is_named_before_anything_is_asked(jev, tmp_path):
    (tmp_path / "runs.jsonl").write_text(RUNS.read_text().replace('"dnf"', '"paused"'))
    with pytest.raises(CommandError, match='Line 5: "status"') as raised:
        verdict(tmp_path / "runs.jsonl")
    assert (raised.value.returncode, jev.requests) == (2, [])


def test_posted_runs_are_validated_like_a_file(judge):
    run = json.loads(RUNS.read_text().splitlines()[0])
    assert judge_posted(run)[0].band is Band.PRE_PASS
    with pytest.raises(AdviceError, match="Run 2: Event 1"):
        judge_posted([run, {**run, "events": ["write"]}])


def test_a_delivery_is_split_into_prose_code_and_evidence():
    result = "Tested.\n\n```python\ndouble = lambda n: n\n```\nEnjoy."
    run = run_from_delivery(7, BRIEF, result, Execution("failed", "secret output", checks="failed"))

    assert (run.prompt, run.final_message) == (BRIEF.full_text, "Tested.\n\nEnjoy.")
    assert run.deliverable == Deliverable("result.py", "double = lambda n: n\n")
    assert evidence(run).items() >= {"run_after_last_write": True, "task_checks": "failed"}.items()
    assert "secret" not in str(evidence(run))


@pytest.mark.parametrize(
    ("result", "name"),
    [
        ('{"a": 1}', "result.json"),
        ("[1] is a footnote.", "result.txt"),
        ("```svg\n<svg/>\n```", "result.svg"),
    ],
)
def test_a_delivery_with_no_prose_is_its_own_message(result, name):
    run = run_from_delivery(7, BRIEF, result)
    assert (run.deliverable.name, run.final_message, run.events) == (name, result, ("write",))


@pytest.mark.parametrize(("outcome", "parses"), [("passed", True), ("failed", False)])
def test_python_that_the_sandbox_ran_parses_even_if_it_is_too_new_for_the_portal(outcome, parses):
    run = run_from_delivery(7, BRIEF, "```python\nsyntax of a later Python\n```", Execution(outcome))
    assert evidence(run)["deliverable_parses"] is parses


def test_only_a_bad_verdict_holds_work(jev):
    assert "does not parse" in reason_to_hold(BRIEF, "```python\ndef (\n```")
    jev.fail(422)
    assert reason_to_hold(BRIEF, "```python\npass\n```") is None
