import json
import re
from pathlib import Path

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from jsonschema import Draft202012Validator

from portal.accounts.models import User
from portal.api.schema import document
from portal.operator.tokens import make_token, revoke_token
from tests.support.chat import resolves

JSON = "application/json"
CHECKLIST = {"name": "reply", "kind": "checklist", "config": {"items": ["It is polite"]}}
QUESTIONS = [{"name": "support", "evidence_columns": ["brief"], "answer_columns": ["answer_key"]}]
RUNS = Path(__file__).parents[2] / "decisions/advice/verdicts/runs.jsonl"


def bearer(secret):
    return Client(enforce_csrf_checks=True, headers={"Authorization": f"Bearer {secret}"})


@pytest.fixture
def api(db):
    """Calls with a token, and holds each answer to the OpenAPI document."""
    client = bearer(make_token("tests")[1])

    def api(method, path, body=None, status=200):
        is_file = isinstance(body, dict) and "file" in body
        options = {} if is_file or method == "get" else {"content_type": JSON}
        response = getattr(client, method)(f"/api/v1/{path}", body, **options)
        assert response.status_code == status, response.text
        route = re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", response.resolver_match.route)
        operation = document()["paths"][f"/{route}"][method]
        if content := operation["responses"][str(status)].get("content"):
            schema = {**content[JSON]["schema"], "components": document()["components"]}
            Draft202012Validator(schema).validate(response.json())
            return response.json()
        return None

    return api


def test_every_operator_endpoint_refuses_visitors_wallets_and_revoked_tokens(db, staff):
    token, secret = make_token("old")
    revoke_token(token.pk)
    wallet = Client()
    wallet.force_login(User.objects.create_user("0xab", address="0x" + "ab" * 20))
    guarded = [
        (method, path.replace("{name}", "x").replace("{id}", "1").replace("{version}", "1"))
        for path, operations in document()["paths"].items()
        for method, operation in operations.items()
        if operation["tags"] == ["operator"]
    ]
    assert len(guarded) == 19
    for method, path in guarded:
        codes = [getattr(client, method)(path).status_code for client in (Client(), bearer(secret), wallet)]
        assert codes == [401, 401, 403], path
    assert staff.get("/api/v1/evaluators/").status_code == 200


def test_a_token_ends_when_its_maker_is_no_longer_staff(staff):
    client = bearer(make_token("mine", staff.user)[1])
    assert "private" in client.get("/api/v1/datasets/")["Cache-Control"]
    User.objects.update(is_staff=False)
    assert client.get("/api/v1/datasets/").status_code == 401


def test_an_evaluator_takes_its_policy_in_either_place(api):
    made = api("post", "evaluators/", CHECKLIST, 201)
    assert made["decision_policy"]["backend"] == "generative"
    api("post", "evaluators/", {"name": "reply", "decision_policy": {"backend": "jev"}})
    api("post", "evaluators/", {"name": "reply", "config": {"decision": {"min_confidence": 0.8}}})
    latest = api("get", "evaluators/reply/")
    assert latest["version"] == 3
    assert latest["decision_policy"] == {"backend": "jev", "min_confidence": 0.8, "model": "jev-1.14.0"}
    assert api("get", "evaluators/")["results"] == [latest]
    refused = api("post", "evaluators/", {"name": "reply", "decision_policy": {"min_confidence": 9}}, 400)
    assert list(refused["fields"]) == ["decision_policy.min_confidence"]
    api("post", "evaluators/", [], 400)


def test_a_sample_is_scored_once(api, chat):
    chat.always = resolves("pass")
    api("post", "evaluators/", CHECKLIST, 201)
    score = api("post", "evaluators/reply/scores/", {"output": "Thank you.\0"})
    assert (score["outcome"], list(score["details"]["_decision"]["generated"])) == ("passed", ["check_1"])
    assert api("post", "evaluators/reply/scores/", {"output": "Thank you.\0"}) == score
    assert api("get", f"scores/{score['id']}/") == score
    assert len(api("get", "evaluators/reply/scores/")["results"]) == len(chat.requests) == 1
    api("post", "evaluators/reply/scores/", {}, 409)


def test_a_dataset_is_imported_read_checked_and_deleted(api, jev, chat):
    jev.answer({"yes": 1})
    chat.script("It has sums.")
    text = "brief,answer_key\n" + "".join(f"What is {n} + 1?,{n + 1}\n" for n in range(210))
    for status in (201, 200):
        file = SimpleUploadedFile("s.csv", f"{text}brief,answer_key".encode())
        stored = api("post", "datasets/", {"file": file}, status)
        assert (stored["rows"], stored["left_out"]) == (210, ["Left out row 212: the header again."])
    assert api("patch", "datasets/s/", {"context": "Sums", "supplies_house_tasks": True})["context"] == "Sums"
    api("patch", "datasets/s/", {"contxt": "Sums"}, 409)
    assert api("get", "datasets/")["results"] == api("get", "datasets/s/versions/")["results"]
    assert api("get", "datasets/s/versions/1/rows/")["results"][0]["source_row"] == 2
    assert api("post", "datasets/s/exact-checks/", {"max_length": 15})["too_long"]["rows"] == 110

    first, second = (api("post", "datasets/s/semantic-checks/", {"questions": QUESTIONS}) for _ in range(2))
    assert [(each["checked"], each["complete"]) for each in (first, second)] == [(200, False), (210, True)]
    assert api("get", f"semantic-checks/{first['audit']}/") == second
    assert len(api("get", f"semantic-checks/{first['audit']}/batches/")["results"]) == len(jev.requests)
    assert api("post", "datasets/s/messages/", {"message": "What is it?"})["reply"] == "It has sums."
    api("delete", "datasets/s/", status=204)
    api("get", "datasets/s/", status=404)


def test_runs_get_their_verdicts_and_a_bad_one_costs_nothing(api, jev):
    runs = [json.loads(line) for line in RUNS.read_text().splitlines()]
    assert "Run 7" in api("post", "verdicts/", [*runs, {"id": "x"}], 400)["error"]
    assert not jev.requests
    verdicts = api("post", "verdicts/", runs)
    assert [verdict["id"] for verdict in verdicts] == [run["id"] for run in runs]
    assert [verdict["band"] for verdict in verdicts].count("FAIL") == len(jev.requests) == 3
