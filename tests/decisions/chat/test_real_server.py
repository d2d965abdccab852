"""Against a real OpenAI-compatible server: TEST_CHAT_URL=http://127.0.0.1:8080/v1 ./run test <this file>

These check the protocol, and that a small model's replies can be read. They say nothing of its judgment.
"""

import os

import pytest

from decisions.advice.cascade.answers import AnswerSource
from decisions.advice.cascade.asking import decide
from decisions.calls import Cause
from decisions.chat.client import complete
from decisions.chat.completions import ChatTool, Completion, ToolCall
from decisions.jev.request import Choice, Request

pytestmark = pytest.mark.skipif(not os.environ.get("TEST_CHAT_URL"), reason="set TEST_CHAT_URL")


@pytest.fixture(autouse=True)
def server(settings):
    settings.CHAT_URL = os.environ["TEST_CHAT_URL"]
    settings.CHAT_API_KEY = os.environ.get("TEST_CHAT_API_KEY", "")
    settings.CHAT_JUDGE_MODEL = os.environ.get("TEST_CHAT_MODEL", "local")


def user(text):
    return [{"role": "user", "content": text}]


def test_text_comes_back_with_its_usage():
    reply = complete(user("What is the capital of France?"), max_tokens=30, temperature=0)
    assert "Paris" in reply.text
    assert min(reply.input_tokens, reply.output_tokens) > 0


def test_reply_that_meets_the_token_limit_is_marked():
    assert complete(user("Tell a long story."), max_tokens=3).cut_off


@pytest.mark.django_db
def test_generative_judge_answers_with_a_declared_option():
    question = Choice("Which animal is in the text?", {"cat": "A cat", "dog": "A dog"})
    answer = decide(Request.about({"text": "The cat sat."}, {"animal": question})).answers["animal"]
    assert (answer.source, answer.choice in question.options) == (AnswerSource.GENERATIVE, True), (
        answer.explanation
    )


def test_conversation_with_a_tool_call_is_accepted():
    call = ToolCall("call-1", "weather", "{}")
    earlier = Completion("", (call,), False, "", None, None, None)
    tools = [ChatTool("weather", "Today's weather", {"type": "object", "properties": {}})]
    messages = [*user("What is the weather?"), earlier.turn, call.answered("sunny")]
    assert isinstance(complete(messages, tools=tools, max_tokens=30), Completion)


def test_prompt_past_the_context_is_too_long():
    assert complete(user("1 " * 300_000), max_tokens=1).cause is Cause.TOO_LONG
