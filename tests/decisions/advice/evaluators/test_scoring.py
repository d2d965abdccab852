import pytest

from decisions.advice.errors import InvalidField
from decisions.advice.evaluators.rubrics import upsert_evaluator
from decisions.advice.evaluators.scoring import run_evaluator
from decisions.models.evaluators import Score
from tests.support.chat import asked, fails, resolves

pytestmark = pytest.mark.django_db

SAMPLE = {"input": "Where is it?", "output": "In Paris, since 1889, and blue.", "evidence": "It is in Paris."}
CLAIMS = {"claims": ["It is in Paris.", "It dates from 1889.", "It is blue."]}
INSUFFICIENT = "insufficient_evidence"


def evaluator(kind, items=(), backend="jev", **config):
    config |= {"items": list(items), "decision": {"backend": backend}}
    return upsert_evaluator({"name": kind, "kind": kind, "config": config})


def sure(jev, **choices):
    for name, choice in choices.items():
        jev.answer({choice: 1}, name=name)


def counts(score):
    return [item["counts"] for item in score.details["items"]]


def test_checklist_leaves_out_what_does_not_apply(typesafe):
    sure(typesafe, check_1="pass", check_2="fail", check_3="not_applicable")
    score = run_evaluator(evaluator("checklist", "abc"), SAMPLE)
    assert (score.outcome, score.value_bps) == ("failed", 5000)
    assert score.details["summary"] == "1 of 2 passed, 1 excluded."
    assert score.details["items"][0]["explanation"] == "Jev chose pass."


def test_checklist_falls_back_on_insufficient_evidence_however_sure(jev, chat):
    sure(jev, check_1="pass", check_2=INSUFFICIENT)
    chat.always = resolves("pass")
    score = run_evaluator(evaluator("checklist", "ab"), SAMPLE)
    assert (score.outcome, score.value_bps) == ("passed", 10_000)
    assert list(asked(chat.requests[0])["questions"]) == ["check_2"]
    assert score.details["_decision"]["fallback_reasons"] == {"check_2": INSUFFICIENT}
    assert [item["confidence_bps"] for item in score.details["items"]] == [10_000, None]


def test_insufficient_evidence_is_neither_a_pass_nor_not_applicable(chat):
    chat.always = resolves({"check_1": "pass", "check_2": INSUFFICIENT})
    score = run_evaluator(evaluator("checklist", "ab", "generative"), SAMPLE)
    assert (score.outcome, score.value_bps, counts(score)) == ("unjudged", None, ["passed", "unjudged"])


@pytest.mark.parametrize(("first", "mark", "outcome"), [("fail", 1, "failed"), ("pass", 0.5, "passed")])
def test_outcome_stands_when_the_unjudged_items_could_not_change_it(jev, first, mark, outcome):
    sure(jev, check_1=first, check_2=INSUFFICIENT)
    assert run_evaluator(evaluator("checklist", "ab", pass_mark=mark), SAMPLE).outcome == outcome


@pytest.mark.parametrize(
    ("kind", "value", "last"), [("grounding", 5000, "excluded"), ("claims", 3333, "failed")]
)
def test_unsupported_claim_is_outside_grounding_but_fails_claim_scoring(jev, chat, kind, value, last):
    chat.script(CLAIMS)
    sure(jev, claim_1="supported", claim_2="contradicted", claim_3=INSUFFICIENT)
    score = run_evaluator(evaluator(kind), SAMPLE)
    assert (score.value_bps, counts(score)) == (value, ["passed", "failed", last])
    assert len(chat.requests) == 1


def test_grounding_with_no_evidence_either_way_does_not_pass(jev):
    jev.answer({INSUFFICIENT: 1})
    score = run_evaluator(evaluator("grounding"), SAMPLE | CLAIMS)
    assert (score.outcome, score.value_bps, score.complete) == ("unjudged", None, True)


def test_output_is_never_evidence_for_its_own_claims(jev):
    run_evaluator(evaluator("grounding"), SAMPLE | CLAIMS)
    assert set(jev.states[0]) == {"input", "evidence", "claims"}
    assert "Paris" not in str(jev.requests[0]["questions"])


def test_claim_fallback_reuses_the_extracted_claims_and_all_costs_count(typesafe, chat):
    chat.script(CLAIMS, resolves("supported"))
    sure(typesafe, claim_1="supported", claim_3="supported")
    score = run_evaluator(evaluator("claims"), SAMPLE)
    _, fallback = map(asked, chat.requests)
    assert list(fallback["questions"]) == ["claim_2"]
    assert fallback["state"]["claims"]["claim_2"] == "It dates from 1889."
    assert (score.outcome, score.cost_nano_usd) == ("passed", 2_004_200)


def test_claim_that_could_not_be_verified_stays_unjudged_until_a_later_run_fills_the_gap(jev, chat):
    chat.script(CLAIMS, fails(400), resolves("supported"))
    sure(jev, claim_1="supported", claim_3="supported")
    snapshot = evaluator("claims")
    first = run_evaluator(snapshot, SAMPLE)
    assert (first.outcome, counts(first)) == ("unjudged", ["passed", "unjudged", "passed"])
    assert run_evaluator(snapshot, SAMPLE).outcome == "passed"
    assert (len(jev.requests), len(chat.requests)) == (1, 3)
    assert Score.objects.get(pk=first.pk).outcome == "unjudged"


def test_claims_that_cannot_be_listed_leave_the_score_unjudged_and_say_why(jev):
    score = run_evaluator(evaluator("grounding"), SAMPLE)
    assert (score.outcome, score.complete, jev.requests) == ("unjudged", False, [])
    assert "No generative model is configured" in score.details["summary"]


def test_failed_step_gets_a_causal_review_of_the_whole_trace_even_when_jev_is_sure(jev, chat):
    sure(jev, step_1="pass", step_2="fail")
    chat.script({"step_2": "It refunded before the lookup returned."})
    turn = {"trace": [{"tool": "lookup"}, {"tool": "refund"}]}
    score = run_evaluator(evaluator("behaviour", ["Look up", "Confirm"]), turn)
    assert asked(chat.requests[0]) == {
        "state": turn,
        "steps": {"step_1": "Look up", "step_2": "Confirm"},
        "failed": ["step_2"],
    }
    assert [item["review"] for item in score.details["items"]] == [
        "",
        "It refunded before the lookup returned.",
    ]
    assert (score.outcome, score.complete) == ("failed", True)


def test_passed_steps_need_no_review_and_a_missing_review_is_admitted(jev):
    snapshot = evaluator("behaviour", ["Look up"])
    sure(jev, step_1="pass")
    assert run_evaluator(snapshot, {"output": "a"}).complete
    sure(jev, step_1="fail")
    score = run_evaluator(snapshot, {"output": "b"})
    assert (score.outcome, score.complete) == ("failed", False)
    assert "not reviewed" in score.details["summary"]


def test_policy_is_part_of_the_identity_and_history_is_never_rescored(jev, chat):
    sure(jev, check_1="pass")
    chat.always = resolves("fail")
    old = evaluator("checklist", "a")
    first = run_evaluator(old, SAMPLE)
    second = run_evaluator(evaluator("checklist", "a", "generative"), SAMPLE)
    assert (first.outcome, second.outcome) == ("passed", "failed")
    assert first.identity != second.identity
    again = run_evaluator(old, SAMPLE)
    assert (again.pk, again.details["_decision"]["policy"]["backend"]) == (first.pk, "jev")
    assert (len(jev.requests), len(chat.requests)) == (1, 1)


def test_another_generative_model_is_another_verdict(chat, settings):
    chat.always = resolves("pass")
    snapshot = evaluator("checklist", "a", "generative")
    first = run_evaluator(snapshot, SAMPLE)
    settings.CHAT_JUDGE_MODEL = "other"
    assert run_evaluator(snapshot, SAMPLE).identity != first.identity
    assert chat.requests[1]["model"] == "other"


def test_text_that_databases_refuse_is_still_scored(chat):
    chat.script({"claims": ["a\x00\ud800"]}, resolves("supported", "b\x00\ud800"))
    assert (
        run_evaluator(evaluator("claims", backend="generative"), {"output": "\x00\ud800"}).outcome == "passed"
    )


@pytest.mark.parametrize(
    "sample",
    ["text", {}, {"answer": "a"}, {"output": "a" * 1_000_000}, {"output": float("nan")}, {"claims": "a"}],
)
def test_bad_sample_is_refused_before_anyone_is_asked(jev, sample):
    with pytest.raises(InvalidField):
        run_evaluator(evaluator("grounding"), sample)
    assert jev.requests == []
