import html
import json
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from decisions.advice.points.database import stored_layer, stored_switches
from decisions.advice.points.ledger import RECOVERY, ROUTING, PointSubject
from decisions.advice.points.routing import RoutedTask, Tier, route
from decisions.models import Dataset
from decisions.models.evaluators import Evaluator, Score
from governance.advice.recurring import is_on
from governance.models import HouseFlag, Task
from portal.accounts.models import User
from portal.operator.models import ApiToken, OperatorRun
from portal.operator.pages.urls import urlpatterns
from portal.operator.runs import do_open_runs
from portal.operator.tokens import token_for
from tests.support.chat import calls, fails, resolves

EDITOR = {"pass_mark": "1", "min_confidence": "0.9", "model": "jev-1.14.0"}
CHECKLIST = {
    **EDITOR,
    "name": "Refund reply",
    "kind": "checklist",
    "items": "It states the amount\r\n\r\nIt is polite",
}
SUPPORT = {
    "action": "semantic",
    "kind": "answer_support",
    "evidence_columns": "brief",
    "answer_columns": "answer_key",
}
SURE = {"yes": 1}


def words(response):
    return " ".join(html.unescape(re.sub(r"<[^>]+>", "", response.text)).split())


def finished(staff, response):
    do_open_runs()
    return staff.get(response.url, follow=True)


@pytest.mark.parametrize("address", [None, "0x" + "ab" * 20])
def test_no_page_serves_a_visitor_or_a_wallet(db, address):
    client = Client()
    if address:
        client.force_login(User.objects.create_user(address, address=address, is_staff=True))
    for route_ in urlpatterns:
        path = "/" + re.sub(r"<[^>]+>", "1", str(route_.pattern))
        for response in (client.get(path), client.post(path)):
            assert response.url == f"/accounts/login/?next={path}"


def test_the_empty_pages_render_and_are_never_cached(staff, market):
    for page in ("", "evaluators/", "new-evaluator/", "datasets/", "reports/", "points/", "tokens/"):
        response = staff.get(f"/operator/{page}")
        assert response.text.count("<h1") == 1
        assert "no-store" in response["Cache-Control"]


def test_the_editor_starts_a_rubric_as_generative_and_versions_its_policy(staff):
    page = staff.post("/operator/new-evaluator/", CHECKLIST, follow=True)
    assert "Decision engine" in page.text
    assert "Minimum confidence" in page.text
    edit = {**CHECKLIST, "backend": "jev", "min_confidence": " 95 %"}
    assert "Saved as version 2" in staff.post("/operator/evaluators/refund-reply/", edit, follow=True).text
    first, second = Evaluator.objects.get().snapshots.order_by("version")
    assert first.config["decision"] == {"backend": "generative", "min_confidence": 0.9, "model": "jev-1.14.0"}
    assert second.config["decision"] == {"backend": "jev", "min_confidence": 0.95, "model": "jev-1.14.0"}
    assert second.config["items"] == ["It states the amount", "It is polite"]


@pytest.mark.parametrize(
    ("field", "typed"),
    [("min_confidence", "nan"), ("min_confidence", "101"), ("model", "jev-latest"), ("items", "")],
)
def test_a_refused_edit_names_its_field_and_keeps_what_was_typed(staff, field, typed):
    page = staff.post("/operator/new-evaluator/", {**CHECKLIST, field: typed})
    assert list(page.context["form"].errors) == [field]
    assert 'value="Refund reply"' in page.text
    assert not Evaluator.objects.exists()


def test_a_new_evaluator_cannot_overwrite_another(staff):
    staff.post("/operator/new-evaluator/", CHECKLIST)
    assert "has this name already" in staff.post("/operator/new-evaluator/", {**CHECKLIST, "items": "x"}).text


def test_a_score_shows_which_judge_gave_each_answer(staff, jev, chat):
    jev.answer({"pass": 1}, name="check_1")
    jev.answer({"pass": 0.6, "fail": 0.4}, name="check_2")
    chat.always = resolves("fail", "It is <b>curt</b>.")
    staff.post("/operator/new-evaluator/", {**CHECKLIST, "backend": "jev"})
    sent = {**CHECKLIST, "backend": "jev", "run": "", "output": "$5. Bye."}
    started = staff.post("/operator/evaluators/refund-reply/", sent)
    assert "Waiting for a worker" in staff.get(started.url).text
    assert not jev.requests

    text = words(finished(staff, started))
    assert "Failed. 1 of 2 passed." in text
    assert "Custom endpoint (not known to be Jev) chose pass. Its confidence was 100%." in text
    assert "chose fail: It is <b>curt</b>." in text
    assert "Fell back: low confidence." in text
    polled = staff.get(started.url, headers={"HX-Request": "true"})
    assert polled["HX-Redirect"] == f"/operator/scores/{Score.objects.get().pk}/"


def test_a_file_is_imported_as_versions_and_a_bad_one_stores_nothing(staff):
    def upload(text):
        file = SimpleUploadedFile("House Tasks.csv", text.encode())
        return staff.post("/operator/datasets/", {"file": file}, follow=True)

    assert "Nothing was stored" in upload('Brief,Answer Key\n"open,1\n').text
    assert not Dataset.objects.exists()
    assert "Stored 1 row as version 1" in upload("Brief;Answer Key\n<b>One</b>;1\n").text
    second = upload("Sums\n\nBrief;Answer Key\nTwo;2\n").text
    assert "as version 2" in second
    assert "Left out row 1: a title" in second
    older = staff.get("/operator/datasets/house-tasks/rows/?version=1&row=2")
    assert "&lt;b&gt;One" in older.text
    assert "Two" in staff.get("/operator/datasets/house-tasks/rows/").text
    for query in ("version=3", "version=x", "row=9", "row=x"):
        assert staff.get(f"/operator/datasets/house-tasks/rows/?{query}").status_code == 404


def test_exact_checks_name_the_rows(staff):
    staff.post("/operator/datasets/", {"file": SimpleUploadedFile("d.csv", b"q,a\nOne,1\none,1\nTwo,\n")})
    text = words(finished(staff, staff.post("/operator/datasets/d/", {"action": "exact", "max_length": 99})))
    assert "Row 3: the same as row 2" in text
    assert "Row 4: nothing in a" in text


@pytest.mark.slow
def test_a_semantic_check_runs_past_200_rows_and_its_results_download(staff, dataset_of, jev):
    dataset_of(250)
    jev.answer(SURE)
    jev.answer({"no": 1}, name="row_7")
    page = finished(staff, staff.post("/operator/datasets/sums/", SUPPORT))
    assert "All 250 rows were checked" in words(page)
    assert "Row 7: fail" in words(page)
    assert "brief: What is 5 + 1?answer_key: 6" in words(page)
    download = staff.get(page.request["PATH_INFO"] + "results.jsonl")
    assert len([json.loads(line) for line in download.streaming_content]) == 250


def test_a_check_whose_answer_is_its_own_evidence_is_refused_before_it_starts(staff, dataset_of):
    dataset_of()
    assert "disjoint" in staff.post("/operator/datasets/sums/", {**SUPPORT, "answer_columns": "brief"}).text
    assert not OperatorRun.objects.exists()


def test_the_chat_shows_a_waiting_message_and_then_the_reply_with_its_tools(staff, dataset_of, chat):
    dataset_of()
    chat.script(calls("check_exact", {}), "No row is **empty**.")
    sent = staff.post("/operator/datasets/sums/", {"action": "chat", "message": "Any gaps?"})
    assert "Any gaps? Working on it" in words(staff.get(sent.url))
    text = words(finished(staff, sent))
    assert "Any gaps? No row is empty. What check_exact returned" in text
    assert "Working on it" not in text


def test_a_dataset_is_marked_for_house_tasks_unmarked_and_deleted(staff, dataset_of):
    dataset_of()
    page = finished(staff, staff.post("/operator/datasets/sums/", {"action": "supply"}))
    assert "Every row can be posted" in page.text
    assert Dataset.objects.get().supplies_house_tasks
    staff.post("/operator/datasets/sums/", {"action": "stop-supplying"})
    assert not Dataset.objects.get().supplies_house_tasks
    staff.post("/operator/datasets/sums/", {"action": "delete"})
    assert not Dataset.objects.exists()


def test_a_token_is_shown_once_kept_as_a_hash_and_revoked(staff):
    secret = re.search(r"bcp_\w+", staff.post("/operator/tokens/", {"name": "CI"}).text)[0]
    assert token_for(secret).name == "CI"
    assert "A token in force has this name" in staff.post("/operator/tokens/", {"name": "CI"}).text
    assert secret not in staff.get("/operator/tokens/").text + str(list(ApiToken.objects.values()))
    staff.post("/operator/tokens/", {"revoke": ApiToken.objects.get().pk})
    assert token_for(secret) is None


@pytest.mark.parametrize("job", ["bands", "kinds"])
def test_what_asks_a_judge_is_off_until_it_is_turned_on(staff, job):
    assert not is_on(job)
    staff.post("/operator/", {"job": job, "turn": "on"})
    assert is_on(job)


def test_the_points_page_sets_modes_and_shows_the_ledger(staff, client, jev, settings):
    settings.HOUSE_MODELS = {"claude": [("small", None)]}
    jev.answer({"large": 1})

    def ask():
        tiers = [Tier("small", "Cheap"), Tier("large", "Able")]
        route(
            stored_layer(),
            PointSubject("claude", "0xboard", 7),
            tiers,
            RoutedTask("A secret title", 1, False),
        )

    staff.post("/operator/points/", {"point": ROUTING, "mode": "shadow", "act_from": "0.8"})
    ask()
    staff.post("/operator/points/", {"org": "claude", "turn": "off"})
    ask()
    staff.post("/operator/points/", {"point": ROUTING, "mode": "sideways"})
    assert stored_switches().modes == {ROUTING: "shadow"}

    text = words(staff.get("/operator/points/"))
    assert "0%: 0 of 1 picks" in text
    assert "1 org off" in text
    assert "Acting would have changed it to large." in text
    assert "Acting would have changed1 of 2 in shadow" in text
    ledger = [json.loads(line) for line in staff.get("/operator/points/decisions.jsonl").streaming_content]
    assert [(row["pick"], row["miss"]) for row in ledger] == [("large", None), (None, "org_off")]
    activity = client.get("/api/activity")
    assert [line["kind"] for line in activity.json()] == ["decision.fallback", "decision.shadow"]
    assert "secret" not in activity.text
    assert client.get("/api/activity?limit=201").status_code == 400


def test_a_task_left_for_a_person_is_listed_until_its_model_is_told_to_try_again(staff, market, sync):
    number = market.post()
    market.hire(number, "claude")
    sync()
    whose = {"contract_set_id": 1, "task_number": number, "brief_hash": Task.objects.get().brief_hash}
    flag = HouseFlag.objects.create(**whose, model_name="claude", stopped=False, reason="It timed out.")
    assert "It timed out. claude Needs you" in words(staff.get("/operator/points/"))
    page = staff.post("/operator/points/", {"flag": flag.pk}, follow=True)
    assert "claude will try task 1 again" in page.text
    assert "Needs you" not in page.text


def test_with_no_judge_a_check_stops_says_why_and_can_be_resumed(staff, dataset_of, request):
    dataset_of()
    started = staff.post("/operator/datasets/sums/", SUPPORT)
    assert "Stopped. No decision model is configured." in words(finished(staff, started))
    request.getfixturevalue("jev").answer(SURE)
    assert "All 3 rows were checked" in finished(staff, staff.post(started.url, {"resume": ""})).text


def test_running_saves_the_edited_rubric_first_and_saving_keeps_the_sample(staff):
    staff.post("/operator/new-evaluator/", CHECKLIST)
    typed = {**CHECKLIST, "backend": "generative", "items": "It is short", "output": "A typed sample"}
    saved = staff.post("/operator/evaluators/refund-reply/", typed)
    assert "A typed sample</textarea>" in saved.text
    assert "version 2" in saved.text
    staff.post("/operator/evaluators/refund-reply/", {**typed, "items": "It is kind", "run": ""})
    assert OperatorRun.objects.get().snapshot.config["items"] == ["It is kind"]


def test_every_flagged_row_is_listed_with_what_was_checked(staff):
    rows = "".join(f"Sum {n},{'' if n % 2 else n}\n" for n in range(300))
    staff.post("/operator/datasets/", {"file": SimpleUploadedFile("d.csv", f"q,a\n{rows}".encode())})
    started = staff.post("/operator/datasets/d/", {"action": "exact", "max_length": 99})
    first = finished(staff, started)
    assert "Checked q, a in 300 rows for empty values, duplicates and values over 99" in words(first)
    assert "Row 301: nothing in a" in words(staff.get(first.context["page"].next_url))
    assert len(list(staff.get(f"{started.url}findings.jsonl").streaming_content)) == 150


def test_a_failure_far_into_a_check_is_on_its_first_page(staff, dataset_of, jev):
    dataset_of(450)
    jev.answer(SURE)
    jev.answer({"no": 1}, name="row_449")
    assert "Row 449: fail" in words(finished(staff, staff.post("/operator/datasets/sums/", SUPPORT)))


def test_every_run_and_check_is_listed(staff, dataset_of, jev):
    dataset_of(1)
    jev.answer(SURE)
    for n in range(7):
        finished(staff, staff.post("/operator/datasets/sums/", {**SUPPORT, "question": f"Is it {n}?"}))
    assert words(staff.get("/operator/datasets/sums/checks/")).count("1 of 1 rows") == 7
    assert staff.get("/operator/datasets/sums/runs/").text.count("/operator/runs/") == 7


def test_rows_that_the_generative_judge_missed_in_an_outage_are_asked_again(staff, dataset_of, jev, chat):
    dataset_of(4)
    jev.answer(SURE)
    jev.answer({"yes": 0.6, "no": 0.4}, name="row_3")
    chat.always = fails(401)
    started = staff.post("/operator/datasets/sums/", SUPPORT)
    assert "0 of 4 rows" in words(finished(staff, started))
    chat.always = resolves("no")
    text = words(finished(staff, staff.post(started.url, {"resume": ""})))
    assert "Passed3 Failed1 Unknown0" in text
    assert len(jev.requests) == 1


def test_a_source_of_house_tasks_says_when_its_newest_version_gives_none(staff, dataset_of):
    dataset_of()
    finished(staff, staff.post("/operator/datasets/sums/", {"action": "supply"}))
    assert "Gives none" not in staff.get("/operator/datasets/sums/").text
    staff.post("/operator/datasets/", {"file": SimpleUploadedFile("sums.csv", b"brief,answer_key\nOne,\n")})
    for page in ("/operator/datasets/", "/operator/datasets/sums/"):
        assert "In version 2, no row is left that can be posted" in staff.get(page).text


def test_a_points_confidence_and_cap_are_set_on_its_page(staff, jev):
    jev.answer({"large": 0.8, "small": 0.2})
    tiers, task = [Tier("small", "Cheap"), Tier("large", "Able")], RoutedTask("A title", 1, False)
    for act_from, tier in (("95%", "small"), ("0.2", "large")):
        staff.post("/operator/points/", {"point": ROUTING, "mode": "act", "act_from": act_from})
        assert route(stored_layer(), PointSubject("claude", "0xboard", 7), tiers, task).name == tier
    staff.post("/operator/points/", {"point": RECOVERY, "mode": "act", "act_from": "0.8", "cap": "0"})
    assert stored_switches().recovery_cap == 0


def test_the_reference_gives_the_fields_of_shapes_that_have_no_name(client, db):
    text = client.get("/api/").text
    for field in ("final_message", "deliverable.name", "composite", "questions[].evidence_columns"):
        assert f"<code>{field}</code>" in text
