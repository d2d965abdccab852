import json

import pytest

from decisions.advice.cascade import asking
from decisions.advice.cascade.answers import AnswerSource, Backend, Fallback, Policy
from decisions.advice.cascade.asking import decide
from decisions.advice.errors import InvalidField
from decisions.jev.request import Choice, Noul, Request, Score
from tests.support.chat import asked, fails, resolves, says

pytestmark = pytest.mark.django_db

SURE, UNSURE = {"yes": 0.95, "no": 0.05}, {"yes": 0.94, "no": 0.06}
QUESTION = Choice("Is it so?", {"yes": "It is", "no": "It is not"})


def about(text="evidence", names="a"):
    return Request.about({"text": text}, dict.fromkeys(names, QUESTION))


def test_answer_at_the_minimum_is_kept_and_only_the_rest_falls_back(typesafe, chat):
    typesafe.answer(SURE, name="a")
    typesafe.answer(UNSURE, name="b")
    chat.always = resolves("no", "It is not stated.")
    batch = decide(about(names="ab"))
    kept, generated = batch.answers.values()
    assert (kept.source, kept.choice, kept.confidence_bps) == (AnswerSource.DECISION, "yes", 9000)
    assert kept.explanation == "Jev chose yes."
    assert (generated.source, generated.choice, generated.confidence_bps) == (
        AnswerSource.GENERATIVE,
        "no",
        None,
    )
    assert [list(asked(request)["questions"]) for request in chat.requests] == [["b"]]


def test_provenance_sets_kept_and_generated_answers_apart(typesafe, chat):
    typesafe.answer(SURE, name="a")
    typesafe.answer(UNSURE, name="b")
    typesafe.model = "jev-1.14.0-rev2"
    chat.always = resolves("no", "Not stated.")
    provenance = json.loads(json.dumps(decide(about(names="ab")).provenance()))
    assert typesafe.requests[0]["model"] == "jev-1.14.0"
    assert provenance["policy"] == {"backend": "jev", "min_confidence": 0.9, "model": "jev-1.14.0"}
    assert provenance["model"] == "jev-1.14.0-rev2"
    assert provenance["answers"]["a"] == {"choice": "yes", "confidence": 0.9, "probabilities": SURE}
    assert provenance["accepted"] == ["a"]
    assert provenance["generated"] == {
        "b": {"choice": "no", "reason": "Not stated.", "model": "scripted-chat-1"}
    }
    assert provenance["fallback_reasons"] == {"b": "low_confidence"}
    assert [usage["cost_nano_usd"] for usage in provenance["usage"]] == [4_200, 1_000_000]
    assert provenance["cost_nano_usd"] == 1_004_200


def test_another_endpoint_is_never_called_jev(jev):
    jev.answer(SURE)
    batch = decide(about())
    assert batch.answers["a"].explanation == "Custom endpoint (not known to be Jev) chose yes."
    assert batch.provenance()["from_jev"] is False


def test_generative_backend_never_asks_jev(jev, chat):
    chat.always = resolves("yes")
    answer = decide(about(), Policy(Backend.GENERATIVE)).answers["a"]
    assert (answer.source, answer.fallback, jev.requests) == (AnswerSource.GENERATIVE, None, [])


@pytest.mark.parametrize(
    "answers",
    [
        {},
        {"a": {"choice": "maybe", "confidence": 1, "probabilities": {"yes": 1, "no": 0}}},
        {"a": {"choice": "yes", "confidence": 1, "probabilities": {"yes": 1, "no": 0.5}}},
    ],
)
def test_invalid_reply_falls_back(jev, chat, answers):
    jev.fail(200, {"model": "jev-1.14.0", "answers": answers}, times=2)
    chat.always = resolves("no")
    answer = decide(about()).answers["a"]
    assert (answer.choice, answer.fallback) == ("no", Fallback.INVALID_RESPONSE)


def test_provider_error_falls_back(jev, chat):
    jev.fail(401)
    chat.always = resolves("no")
    assert decide(about()).answers["a"].fallback is Fallback.PROVIDER_ERROR


def test_without_shared_pacing_the_limit_is_not_bypassed(jev, chat, settings, tmp_path):
    settings.CACHE_URL = f"unix://{tmp_path}/no-redis.sock"
    chat.always = resolves("no")
    assert decide(about()).answers["a"].fallback is Fallback.NO_CAPACITY
    assert jev.requests == []


def test_oversized_evidence_goes_whole_to_the_generative_judge(jev, chat):
    chat.always = resolves("no")
    text = "word " * 30_000
    assert decide(about(text)).answers["a"].fallback is Fallback.OVERSIZED_EVIDENCE
    assert jev.requests == []
    assert asked(chat.requests[0])["state"] == {"text": text}


def test_with_no_generative_judge_the_rest_stays_unknown_and_says_why(jev):
    jev.answer(UNSURE)
    answer = decide(about()).answers["a"]
    assert (answer.source, answer.choice) == (AnswerSource.UNKNOWN, None)
    assert "not sure enough" in answer.explanation
    assert "No generative model is configured" in answer.explanation


def test_generated_answer_outside_the_options_is_unknown_and_spoils_no_other(chat):
    chat.always = resolves({"a": "maybe", "b": "no"})
    assert [answer.choice for answer in decide(about(names="ab")).answers.values()] == [None, "no"]


def test_cached_answers_cost_nothing_again(typesafe, chat):
    typesafe.answer(SURE, name="a")
    chat.always = resolves("no")
    first, again = decide(about(names="ab")), decide(about(names="ab"))
    assert (first.cost_nano_usd, again.cost_nano_usd) == (1_004_200, 0)
    assert again.provenance()["cached"] == ["a", "b"]
    assert again.provenance()["answers"] == first.provenance()["answers"]
    assert (len(typesafe.requests), len(chat.requests)) == (1, 1)


def test_cache_is_not_shared_between_evidence_or_releases_and_can_be_passed_by(jev):
    decide(about())
    decide(about("other evidence"))
    decide(about(), Policy(release="jev-1.13.0"))
    decide(about(), cached=False)
    assert len(jev.requests) == 4


def test_failure_is_not_cached(chat):
    chat.script(fails(400), resolves("yes"))
    assert [decide(about()).answers["a"].choice for _ in range(2)] == [None, "yes"]


def test_reported_zero_stays_zero_and_missing_cost_stays_unknown(typesafe, chat):
    typesafe.usage = {"input_tokens": 100, "cost": 0}
    chat.script(resolves("no", cost=0), resolves("no", cost=None))
    assert [decide(about(text)).cost_nano_usd for text in "xy"] == [0, None]


def test_latency_and_cost_include_an_attempt_that_timed_out(typesafe, chat, monkeypatch):
    monkeypatch.setattr(asking, "JEV_BUDGET_SECONDS", 0.3)
    typesafe.delay = 60
    chat.always = resolves("no")
    batch = decide(about())
    assert (batch.answers["a"].choice, batch.cost_nano_usd) == ("no", None)
    assert batch.latency_ms >= 250


def test_levels_and_yes_or_no_questions_are_resolved_too(jev, chat):
    jev.answer([0, 0.01, 0.99])
    jev.answer(0.02, name="sure")
    jev.answer(0.9, name="unsure")
    chat.script(says({"unsure": {"choice": "true", "reason": ""}}))
    questions = {"level": Score("How good?", ("bad", "fair", "good")), "sure": Noul("?"), "unsure": Noul("?")}
    answers = decide(Request.about({}, questions)).answers
    assert [answer.choice for answer in answers.values()] == ["2", "false", "true"]
    assert answers["unsure"].source is AnswerSource.GENERATIVE


def test_many_questions_reach_the_generative_judge_in_parts(chat):
    chat.always = resolves("yes")
    batch = decide(about(names=[f"q{number}" for number in range(90)]))
    assert [len(asked(request)["questions"]) for request in chat.requests] == [40, 40, 10]
    assert {answer.choice for answer in batch.answers.values()} == {"yes"}


@pytest.mark.parametrize(
    "given",
    [
        "jev",
        {"backend": "oracle"},
        {"min_confidence": 90},
        {"min_confidence": True},
        {"min_confidence": float("nan")},
        {"model": "jev-latest"},
        {"minimum": 0.5},
    ],
)
def test_malformed_policy_is_refused(given):
    with pytest.raises(InvalidField):
        Policy().changed(given)
