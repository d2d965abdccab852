import json

import pytest

from decisions.advice.datasets.agent import MAX_TOOL_CALLS, conversation, message_dataset_agent
from decisions.advice.errors import AdviceError
from tests.support.chat import calls, deepseek, says

SUPPORT = {"name": "support", "evidence_columns": ["brief"], "answer_columns": ["answer_key"]}


def test_the_agent_inspects_and_checks_through_its_tools(sums, chat, jev):
    jev.answer({"no": 1})
    chat.script(
        calls("inspect_dataset", {"from_row": 3}),
        calls("check_exact", {"columns": ["brief"]}),
        calls("check_semantic_quality", {"questions": [SUPPORT]}),
        "All three fail.",
    )
    turn = message_dataset_agent(sums(3), "Are the answers right?")

    seen, exact, semantic = (one["result"] for one in turn.tool_results)
    assert [row["source_row"] for row in seen["sample"]] == [3, 4]
    assert exact["duplicate"]["rows"] == 0
    assert semantic["questions"]["support"]["failed"] == 3
    assert json.loads(chat.requests[-1]["messages"][-1]["content"]) == semantic
    assert (turn.reply, turn.failed, turn.cost_nano_usd) == ("All three fail.", False, 4 * 10**6)


def test_the_chat_is_stored_and_remembered(sums, chat):
    version = sums(1)
    chat.script("One row.", "Yes.")
    turns = [message_dataset_agent(version, message) for message in ("How many rows?", "Sure?")]

    assert conversation(version.dataset, 50) == turns
    assert [one["content"] for one in chat.requests[1]["messages"][1:]] == [
        "How many rows?",
        "One row.",
        "Sure?",
    ]


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("delete_rows", {}, "no such tool"),
        ("check_exact", "[", "JSON object"),
        ("check_exact", {"columns": 3}, "Expected `array`"),
        ("check_semantic_quality", {"questions": [{**SUPPORT, "answer_columns": ["brief"]}]}, "disjoint"),
    ],
)
def test_a_mistaken_call_goes_back_to_the_model(sums, chat, name, arguments, cause):
    chat.script(calls(name, arguments), "Sorry.")
    assert cause in message_dataset_agent(sums(1), "Check it").tool_results[0]["result"]["error"]


def test_one_message_cannot_call_tools_for_ever(sums, chat):
    chat.always = calls("inspect_dataset", {})
    turn = message_dataset_agent(sums(1), "Look")
    assert len(turn.tool_results) == MAX_TOOL_CALLS
    assert "limit" in turn.reply


def test_with_no_model_the_reply_says_what_to_set(sums):
    turn = message_dataset_agent(sums(1), "Hello")
    assert turn.failed
    assert "CHAT_URL" in turn.reply


def test_an_empty_message_is_refused(sums):
    with pytest.raises(AdviceError, match="1 to 4,000"):
        message_dataset_agent(sums(1), " ")


def test_a_thinking_model_gets_its_thinking_back_in_this_turn_and_the_next(sums, chat):
    version = sums(1)
    chat.always = deepseek(
        calls("inspect_dataset", {}, reasoning_content="Look."),
        says("One.", reasoning_content="Count."),
        "Yes.",
    )
    assert [message_dataset_agent(version, text).reply for text in ("How many?", "Sure?")] == ["One.", "Yes."]
    said = [one for one in chat.requests[2]["messages"] if one["role"] == "assistant"]
    assert [one["reasoning_content"] for one in said] == ["Look.", "Count."]


def test_a_chat_begun_with_another_model_continues_with_a_thinking_one(sums, chat):
    chat.script("One.")
    message_dataset_agent(version := sums(1), "How many?")
    chat.always = deepseek("Yes.")
    assert message_dataset_agent(version, "Sure?").reply == "Yes."
