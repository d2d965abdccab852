import asyncio
import os
import subprocess
import sys

import pytest
from mcp import Client, StdioServerParameters

from portal.checkout import ROOT
from portal.mcp.server import make_server
from portal.operator.tokens import make_token, revoke_token

pytestmark = pytest.mark.django_db(transaction=True)

QUESTIONS = [{"name": "support", "evidence_columns": ["brief"], "answer_columns": ["answer_key"]}]
PRIVATE = [
    ("upsert_evaluator", {"name": "g", "kind": "grounding", "config": {"decision": {"min_confidence": 0.8}}}),
    ("check_semantic_quality", {"dataset": "sums", "questions": QUESTIONS}),
    ("message_dataset_agent", {"dataset": "sums", "message": "What is it?"}),
    ("list_datasets", {}),
]


def call(server, *calls):
    """What the SDK's client gets: each tool's JSON, or the text of its error."""

    async def session():
        async with Client(server) as client:
            return [await client.call_tool(name, arguments) for name, arguments in calls]

    return [
        each.content[0].text if each.is_error else each.structured_content for each in asyncio.run(session())
    ]


def test_the_reads_show_what_a_visitor_sees_even_with_a_token(market, sync, client):
    accepted, rejected = market.delivered("public work"), market.delivered("withheld work")
    market.grade(accepted)
    market.grade(rejected, yes=False)
    sync()
    server = make_server(make_token("agent")[1])
    shown, withheld, page, missing, misspelt, stray = call(
        server,
        ("get_task", {"id": accepted}),
        ("get_task", {"id": rejected}),
        ("list_tasks", {"limit": 1, "filters": {"status": "graded"}}),
        ("get_task", {"id": 99}),
        ("list_tasks", {"filters": {"staus": "open"}}),
        ("get_task", {"id": "../datasets"}),
    )
    assert shown["result"]["text"] == "public work"
    assert withheld == client.get(f"/api/v1/tasks/{rejected}/").json()
    assert "withheld work" not in str(withheld)
    assert "There is no task 99" in missing
    assert "staus" in misspelt
    assert "not the id" in stray

    plain = [f"list_{noun}" for noun in ("workers", "proposals", "applications", "changes", "decisions")]
    plain += [f"get_{noun}" for noun in ("constitution", "settings", "totals", "guardian", "judge_quality")]
    plain += ["get_treasury", "list_treasury_entries"]
    following, *others = call(
        server,
        ("list_tasks", {"cursor": page["next_cursor"]}),
        ("search", {"query": "prime"}),
        ("get_worker", {"id": "claude"}),
        ("get_setting_history", {"setting": "feeBps"}),
        ("list_treasury_entries", {"kind": "fee", "board": market.board.address}),
        ("get_decision", {"id": 1, "board": market.board.address}),
        *((name, {}) for name in plain),
    )
    assert [task["id"] for task in page["results"] + following["results"]] == [rejected, accepted]
    assert [answer for answer in others if isinstance(answer, str)] == []


def test_the_operators_tools_work_only_while_the_token_is_in_force(dataset_of, jev, chat):
    dataset_of()
    jev.answer({"yes": 1})
    chat.script("Sums.")
    assert all("needs an API token" in answer for answer in call(make_server(""), *PRIVATE))
    assert not jev.requests + chat.requests

    token, secret = make_token("agent")
    server = make_server(secret)
    evaluator, check, turn, listed, refused = call(server, *PRIVATE, ("upsert_evaluator", {"name": "x"}))
    assert evaluator["decision_policy"]["min_confidence"] == 0.8
    assert (check["complete"], check["questions"]["support"]["passed"]) == (True, 3)
    assert turn["reply"] == "Sums."
    assert listed["datasets"][0]["columns"] == ["brief", "answer_key"]
    assert "The kind must be one of" in refused

    revoke_token(token.pk)
    assert all("needs an API token" in answer for answer in call(server, *PRIVATE))


@pytest.mark.whole
@pytest.mark.embedded
def test_the_command_serves_the_sdks_client_over_stdio(tmp_path):
    environment = {"PATH": os.environ["PATH"], "PORTAL_DATA": str(tmp_path)}
    manage = str(ROOT / "manage.py")
    secret = subprocess.check_output(
        [sys.executable, manage, "token", "create", "a"], env=environment, text=True
    )
    server = StdioServerParameters(
        command=sys.executable, args=[manage, "mcp"], env={**environment, "PORTAL_TOKEN": secret}
    )
    evaluator, quality = call(server, PRIVATE[0], ("get_judge_quality", {}))
    assert evaluator["version"] == 1
    assert quality["reports"] == []
