"""How providers differ. The stand-ins refuse in the words that users of each have reported."""

import json

import pytest

from decisions.calls import Cause
from decisions.chat.client import MAX_REQUESTS, THINKING_TOKENS, complete
from decisions.chat.completions import ChatTool
from tests.support.chat import calls, deepseek, fails, says

HELLO = [{"role": "user", "content": "Hello"}]
SCHEMA = {"type": "object", "required": ["verdict"]}
TOOLS = [ChatTool("add", "Adds one", {"type": "object"})]


def openai(thinking_tokens=0):
    def reply(request):
        if "max_tokens" in request:
            return fails(
                400,
                "Unsupported parameter: 'max_tokens' is not supported with this model. "
                "Use 'max_completion_tokens' instead.",
            )
        if request.get("temperature", 1) != 1:
            return fails(400, "Unsupported value: 'temperature' does not support 0 with this model.")
        limit = request["max_completion_tokens"]
        response = says("Hi") if limit > thinking_tokens else says("", finish="length")
        response.body["usage"]["completion_tokens_details"] = {
            "reasoning_tokens": min(limit, thinking_tokens)
        }
        return response

    return reply


def test_a_model_that_refuses_max_tokens_and_temperature_answers_within_the_same_limit(chat):
    chat.always = openai()
    reply = complete(HELLO, model="o4-mini", max_tokens=500, temperature=0)
    assert (reply.text, reply.cost_nano_usd) == ("Hi", 1_000_000)
    assert chat.requests[-1] == {"model": "o4-mini", "messages": HELLO, "max_completion_tokens": 500}


def test_thinking_that_uses_up_the_limit_gets_more_room_and_both_requests_are_billed(chat):
    chat.always = openai(thinking_tokens=2_000)
    reply = complete(HELLO, max_tokens=500)
    assert (reply.text, reply.cut_off, reply.cost_nano_usd) == ("Hi", False, 2_000_000)
    assert chat.requests[-1]["max_completion_tokens"] == 500 + THINKING_TOKENS


@pytest.mark.parametrize(
    "reply", [says("<think>Hmm", finish="length"), says(None, finish="length", reasoning_content="Hmm")]
)
def test_thinking_without_end_gets_more_room_only_once_and_is_named_as_the_cause(chat, reply):
    chat.always = reply
    assert "token limit" in complete(HELLO, max_tokens=500).message
    assert len(chat.requests) == 2


def test_a_long_answer_with_no_thinking_is_not_paid_for_twice(chat):
    chat.always = says("One, two", finish="length")
    assert complete(HELLO, max_tokens=2).cut_off
    assert len(chat.requests) == 1


def test_a_limit_above_the_models_own_gives_way_to_it(chat):
    chat.script(fails(400, "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]"), "Hi")
    assert complete(HELLO, max_tokens=16_000).text == "Hi"
    assert "max_tokens" not in chat.requests[1]


def test_a_provider_with_no_strict_schemas_is_given_the_schema_in_words(chat):
    chat.always = deepseek({"verdict": 1})
    assert complete(HELLO, schema=SCHEMA).json() == {"verdict": 1}
    assert chat.requests[1]["response_format"] == {"type": "json_object"}
    assert json.dumps(SCHEMA) in chat.requests[1]["messages"][0]["content"]


def test_a_refusal_that_no_other_form_avoids_is_a_failure(chat):
    chat.always = fails(400, "max_completion_tokens, temperature and response_format are all wrong")
    assert complete(HELLO, schema=SCHEMA, max_tokens=5, temperature=0).cause is Cause.OUR_REQUEST
    assert len(chat.requests) < MAX_REQUESTS


def test_thinking_and_its_signatures_go_back_with_the_tool_call(chat):
    response = calls("add", {"a": 1}, reasoning_content="Add.", reasoning_details=[{"data": "sealed"}])
    message = response.body["choices"][0]["message"]
    message["tool_calls"][0]["extra_content"] = {"google": {"thought_signature": "signed"}}
    chat.script(response)
    assert complete(HELLO, tools=TOOLS).turn == message | {"content": ""}


def test_a_conversation_continues_with_a_model_that_takes_no_thinking(chat):
    chat.script(fails(400, "property 'reasoning_content' is unsupported"), "Hi")
    earlier = {"role": "assistant", "content": "Yes"}
    assert complete([*HELLO, earlier | {"reasoning_content": "Hmm"}, *HELLO]).text == "Hi"
    assert chat.requests[1]["messages"][1] == earlier


@pytest.mark.parametrize(
    "content",
    [
        [{"type": "text", "text": '{"a":'}, {"type": "text", "text": " 1}"}],
        [
            {"type": "thinking", "thinking": [{"type": "text", "text": "{}"}]},
            {"type": "text", "text": '{"a": 1}'},
        ],
        '\n<think>Perhaps {"a": 2}.\n</think>\n\n{"a": 1}',
        '<think></think>```json\n{"a": 1}\n```',
        '```json\r\n{"a": 1}\r\n```\r\n',
        '``` JSON \n{"a": 1}```',
    ],
)
def test_the_answer_is_read_from_parts_after_thinking_and_out_of_a_fence(chat, content):
    chat.script(says(None, content=content))
    assert complete(HELLO).json() == {"a": 1}


def test_a_think_tag_inside_an_answer_stays(chat):
    chat.script("Strip <think>this</think> with a pattern.")
    assert complete(HELLO).text == "Strip <think>this</think> with a pattern."


def test_tool_arguments_may_come_as_an_object_with_no_id(chat):
    chat.script(says(None, tool_calls=[{"id": None, "function": {"name": "add", "arguments": {"a": 1}}}]))
    reply = complete(HELLO, tools=TOOLS)
    [call], [sent_back] = reply.tool_calls, reply.turn["tool_calls"]
    assert (call.arguments, call.id) == ({"a": 1}, "call_0")
    assert sent_back == {
        "type": "function",
        "id": "call_0",
        "function": {"name": "add", "arguments": '{"a": 1}'},
    }
