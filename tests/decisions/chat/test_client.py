import socket

import pytest

from decisions.calls import Cause
from decisions.chat.client import complete, other_provider, providers
from decisions.chat.completions import ChatTool
from tests.support.chat import Response, calls, fails, hangs, says

HELLO = [{"role": "user", "content": "Hello"}]


def test_reply_has_its_text_served_model_usage_and_cost(chat, settings):
    chat.script(says("Hi", cost=0.000123))
    reply = complete(HELLO)
    assert (reply.text, reply.model, reply.cost_nano_usd) == ("Hi", "scripted-chat-1", 123_000)
    assert (reply.input_tokens, reply.output_tokens, reply.cut_off) == (100, 10, False)
    assert chat.requests == [{"model": settings.CHAT_JUDGE_MODEL, "messages": HELLO}]


@pytest.mark.parametrize(("reported", "cost"), [(0, 0), (None, None), (-1, None), ("free", None)])
def test_reported_zero_is_zero_and_missing_cost_is_unknown(chat, reported, cost):
    chat.script(says("Hi", cost=reported))
    assert complete(HELLO).cost_nano_usd == cost


def test_chat_url_wins_and_never_receives_the_openrouter_key(chat, other_chat, settings):
    settings.CHAT_API_KEY = ""
    chat.always, other_chat.always = "From CHAT_URL", "From OpenRouter"
    assert complete(HELLO).text == "From CHAT_URL"
    assert "authorization" not in chat.headers[0]
    assert complete(HELLO, provider=other_provider()).text == "From OpenRouter"
    assert other_chat.headers[0]["authorization"] == "Bearer openrouter-key"
    assert "openrouter-key" not in repr(providers())


def test_redirect_is_not_followed(chat, other_chat):
    chat.script(Response("", 307, {"location": other_chat.url + "/chat/completions"}))
    assert complete(HELLO).cause is Cause.OUR_REQUEST
    assert other_chat.requests == []


@pytest.mark.parametrize("ending", ["/", "/chat/completions"])
def test_url_may_be_given_in_full_or_with_a_slash(chat, settings, ending):
    settings.CHAT_URL += ending
    chat.script("Hi")
    assert complete(HELLO).text == "Hi"


def test_with_no_provider_nothing_is_sent_and_the_failure_names_the_settings():
    failure = complete(HELLO)
    assert (failure.cause, failure.cost_nano_usd) == (Cause.NO_JUDGE, 0)
    assert "CHAT_URL" in failure.message


@pytest.mark.parametrize(
    ("response", "cause", "cost"),
    [
        (fails(401, "MARKER"), Cause.KEY, 0),
        (fails(402, "MARKER"), Cause.KEY, 0),
        (fails(403, "flagged: MARKER"), Cause.OUR_REQUEST, 0),
        (fails(400, "MARKER exceeds the maximum context length"), Cause.TOO_LONG, 0),
        (fails(422, "MARKER"), Cause.OUR_REQUEST, 0),
        (fails(429, "MARKER"), Cause.LOAD, 0),
        (fails(502, "MARKER"), Cause.LOAD, None),
        (fails(200, "MARKER"), Cause.LOAD, None),
        (says("MARKER", finish="error"), Cause.LOAD, 1_000_000),
        (Response("<html>MARKER"), Cause.INVALID_ANSWER, None),
        (Response({"choices": "MARKER"}), Cause.INVALID_ANSWER, None),
        (says(" "), Cause.INVALID_ANSWER, 1_000_000),
    ],
)
def test_remote_fault_is_typed_and_never_quoted(chat, response, cause, cost):
    chat.script(response)
    failure = complete(HELLO)
    assert (failure.cause, failure.cost_nano_usd) == (cause, cost)
    assert "MARKER" not in failure.message + repr(failure)


def test_closed_port_costs_nothing(settings):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        settings.CHAT_URL = f"http://127.0.0.1:{unused.getsockname()[1]}"
        failure = complete(HELLO)
    assert (failure.cause, failure.cost_nano_usd) == (Cause.LOAD, 0)


def test_reply_that_trickles_runs_out_of_budget_at_an_unknown_cost(chat):
    chat.script(hangs())
    failure = complete(HELLO, budget=0.3)
    assert (failure.cause, failure.timed_out, failure.cost_nano_usd) == (Cause.LOAD, True, None)
    assert failure.elapsed_ms >= 300


def test_only_an_unavailable_provider_is_tried_again(chat):
    chat.script(fails(429), "Hi", fails(400), "never asked")
    assert complete(HELLO, tries=3).cost_nano_usd == 1_000_000
    assert complete(HELLO, tries=3).cause is Cause.OUR_REQUEST
    assert len(chat.requests) == 3


@pytest.mark.parametrize(
    ("text", "value"),
    [('{"a": 1}', {"a": 1}), ('```json\n{"a": 1}\n```\n', {"a": 1}), ('So {"a": 1}', None), ("[1]", None)],
)
def test_json_is_the_whole_reply_or_one_fence(chat, text, value):
    chat.script(text)
    assert complete(HELLO, schema={"type": "object"}).json() == value
    assert chat.requests[0]["response_format"]["json_schema"]["schema"] == {"type": "object"}


def test_tool_call_goes_round(chat):
    chat.script(calls("add", {"a": 1}), "Two", calls("add", "{broken"))
    tools = [ChatTool("add", "Adds one", {"type": "object"})]
    first = complete(HELLO, tools=tools)
    [call] = first.tool_calls
    assert (call.name, call.arguments) == ("add", {"a": 1})
    assert complete([*HELLO, first.turn, call.answered(2)], tools=tools).text == "Two"
    assert chat.requests[1]["messages"][1]["tool_calls"][0]["id"] == "call-add"
    assert chat.requests[1]["messages"][2] == {"role": "tool", "tool_call_id": "call-add", "content": "2"}
    assert complete(HELLO, tools=tools).tool_calls[0].arguments is None


def test_lone_surrogate_is_sent_as_a_replacement_character(chat):
    chat.script(says("Hi", finish="length"))
    assert complete([{"role": "user", "content": "\ud800"}]).cut_off
    assert chat.requests[0]["messages"][0]["content"] == "\ufffd"
