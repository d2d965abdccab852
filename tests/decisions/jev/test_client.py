import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate

import pytest

from decisions.calls import Cause
from decisions.jev import endpoints
from decisions.jev.answers import NoulAnswer, Reply
from decisions.jev.client import ask
from decisions.jev.endpoints import PRACTICE_MODEL, configured_endpoint
from decisions.jev.request import Choice, Noul, Request, Score
from tests.support.shared import shared_lines

REQUEST = Request.about({"result": "MARKER"}, {"decision": Choice("Pick", {"z": "last", "a": "first"})})


def test_several_named_questions_get_typed_answers(jev):
    jev.answer({"z": 0.31, "a": 0.6899999999999999})
    jev.answer([0.1, 0.2, 0.7])
    jev.answer(0.69)
    questions = {**REQUEST.questions, "level": Score("Rate", ("bad", "fair", "good")), "sure": Noul("Is it?")}
    reply = ask(Request.about({}, questions))
    assert (reply.answers["decision"].choice, reply.answers["decision"].probabilities["a"]) == ("a", 6900)
    assert reply.answers["level"].probabilities == {"0": 1000, "1": 2000, "2": 7000}
    assert reply.answers["sure"] == NoulAnswer(6900)
    assert (reply.model, reply.attempts[0].request_id, reply.attempts[0].input_tokens) == (
        "jev-1.14.0",
        "req-1",
        100,
    )


def test_the_wire_holds_three_fields_and_the_options_in_the_callers_order(jev):
    ask(REQUEST)
    assert jev.requests == [{"model": "jev-latest", **REQUEST.as_json()}]
    assert list(jev.requests[0]["questions"]["decision"]["criteria"]) == ["z", "a"]


def test_lone_surrogates_are_sent_as_replacement_characters(jev):
    assert isinstance(ask(Request.about("a\ud800", {"q": Score("Rate", ("\udc00", "good"))})), Reply)
    assert jev.states == ["a\ufffd"]


def test_another_endpoint_wins_and_never_gets_the_other_keys(jev, settings):
    settings.TYPESAFE_API_KEY = settings.OPENROUTER_API_KEY = "secret"
    settings.JEV_API_KEY, settings.JEV_MODEL = "", "kev-4b"
    assert not ask(REQUEST).from_jev
    assert "authorization" not in jev.headers[0]
    assert jev.requests[0]["model"] == "kev-4b"


def test_typesafe_comes_before_openrouter_and_the_practice_judge_last(settings):
    assert ask(REQUEST).cause is Cause.NO_JUDGE
    settings.PRACTICE_JUDGE_URL = "http://127.0.0.1/v1/systemone"
    assert configured_endpoint().model == PRACTICE_MODEL
    settings.OPENROUTER_API_KEY = "second"
    assert configured_endpoint().model == "~typesafe/jev-latest"
    assert configured_endpoint("jev-1.13.0").model == "typesafe/jev-1.13"
    settings.TYPESAFE_API_KEY = "first"
    endpoint = configured_endpoint("jev-1.13.0")
    assert (endpoint.url, endpoint.key, endpoint.model) == (endpoints.TYPESAFE_URL, "first", "jev-1.13.0")
    assert "first" not in repr(endpoint)


def test_the_practice_judge_cannot_be_chosen_for_another_network(settings):
    settings.PRACTICE_JUDGE_URL, settings.NETWORK = "http://127.0.0.1/v1/systemone", "mainnet"
    assert configured_endpoint() is None


def test_typesafe_is_jev_and_costs_its_list_price(typesafe, settings):
    reply = ask(REQUEST)
    assert (reply.from_jev, reply.cost_nano_usd) == (True, 4200)
    assert typesafe.headers[0]["authorization"] == f"Bearer {settings.TYPESAFE_API_KEY}"


def test_cost_is_unknown_unless_it_was_reported_or_nothing_was_served(jev):
    assert ask(REQUEST).cost_nano_usd is None
    jev.usage["cost"] = 8.19e-6
    assert ask(REQUEST).cost_nano_usd == 8190
    jev.fail(429)
    assert ask(REQUEST).cost_nano_usd == 0


def test_a_timeout_is_load_at_an_unknown_cost(typesafe):
    typesafe.delay = 60
    failure = ask(REQUEST, budget=0.5, tries=3)
    assert (failure.cause, failure.cost_nano_usd, len(failure.attempts)) == (Cause.LOAD, None, 1)


def test_every_recorded_error_is_classified(jev):
    causes = []
    for error in shared_lines("data/jev-errors.jsonl"):
        jev.recover()
        jev.fail(error["status"], error["body"])
        causes.append(ask(REQUEST).cause)
    assert causes == [*["key"] * 3, "too_long", *["our_request"] * 5, "load", "too_long", "our_request"]


@pytest.mark.parametrize("status", [200, 302, 400, 401, 403, 413, 422, 500])
def test_an_error_never_echoes_the_input(jev, status):
    jev.fail(status, {"detail": [{"input": "MARKER"}], "answers": {"decision": {"choice": "MARKER"}}})
    assert "MARKER" not in repr(ask(REQUEST))


def test_load_and_invalid_answers_are_tried_again_and_every_attempt_is_kept(jev):
    jev.fail(529, headers={"retry-after-ms": "1", "retry-after": "600"})
    jev.fail(200, "not json")
    reply = ask(REQUEST, tries=5)
    assert [attempt.cause for attempt in reply.attempts] == [Cause.LOAD, Cause.INVALID_ANSWER, None]


def test_a_wait_past_the_budget_is_handed_to_the_caller(jev):
    jev.fail(429, headers={"retry-after": "600"})
    assert ask(REQUEST, tries=3).retry_after == 600
    jev.fail(503, headers={"retry-after": formatdate(time.time() + 600, usegmt=True)})
    assert 100 < ask(REQUEST).retry_after <= 600
    jev.fail(503, headers={"retry-after": "nan"})
    assert ask(REQUEST).retry_after is None


def test_a_refused_key_stops_all_asking_until_the_key_changes(jev, settings):
    jev.fail(402)
    assert [ask(REQUEST, tries=3).cause for _ in range(3)] == [Cause.KEY] * 3
    assert len(jev.requests) == 1
    settings.JEV_API_KEY += "-new"
    assert isinstance(ask(REQUEST), Reply)


def test_a_firewall_stops_only_its_own_request(jev):
    jev.fail(403, "<html>Blocked</html>")
    assert ask(REQUEST, tries=3).cause is Cause.FIREWALL
    assert isinstance(ask(REQUEST), Reply)


def test_hopelessly_long_text_is_neither_cut_nor_sent(jev):
    assert ask(Request.about("word " * 60_000, REQUEST.questions)).cause is Cause.TOO_LONG
    assert jev.requests == []


def test_a_malformed_key_is_reported_without_being_shown(jev, settings):
    settings.JEV_API_KEY = "sec\nret"
    failure = ask(REQUEST)
    assert (failure.cause, failure.message) == (Cause.OUR_REQUEST, "The judge's URL or key is malformed.")


def test_threads_each_get_their_own_answer(jev):
    jev.answer(lambda state, question: state / 100)
    with ThreadPoolExecutor(8) as threads:
        replies = threads.map(lambda n: ask(Request.about(n, {"q": Noul("Is it?")})), range(24))
    assert [reply.answers["q"].yes_bps for reply in replies] == list(range(0, 2400, 100))
