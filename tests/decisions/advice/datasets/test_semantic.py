import json
import os
import signal
import subprocess
import sys
import threading
from collections import Counter
from urllib.parse import urlsplit

import pytest
from django.db import connection

from decisions.advice.datasets.agent import inspect
from decisions.advice.datasets.house import supply_house_tasks, take_house_row
from decisions.advice.datasets.questions import Mark, RowResult
from decisions.advice.datasets.semantic import all_results, save_batch
from decisions.advice.datasets.semantic import check_semantic_quality as check
from decisions.advice.datasets.versions import rows_of, set_context
from decisions.advice.errors import AdviceError, CheckRunning, StaleWrite
from decisions.models import AuditBatch, DatasetAudit
from tests.support.chat import asked, resolves

SUPPORT = [{"name": "answer_support", "evidence_columns": ["brief"], "answer_columns": ["Answer key"]}]
ENOUGH = [{"name": "enough", "kind": "input_evidence", "evidence_columns": ["brief"]}]
UNSURE = {"yes": 0.6, "no": 0.4}


@pytest.fixture
def jev(jev):
    jev.answer({"yes": 1})
    jev.usage = {"input_tokens": 100, "output_tokens": 10, "cost": 0.001}
    return jev


def rows_asked(jev):
    return [int(name.removeprefix("row_")) for request in jev.requests for name in request["questions"]]


def marks(version):
    return {result["source_row"]: result["mark"] for result in all_results(version.audits.latest("id"))}


def test_each_named_question_sees_only_its_own_columns(sums, jev):
    version = sums(1)
    set_context(version.dataset, "Adding numbers")
    aligned = {"name": "Task alignment", "evidence_columns": ["brief", "answer_key"]}
    summary = check(version, [*SUPPORT, *ENOUGH, aligned])

    assert list(summary.questions) == ["answer_support", "enough", "task_alignment"]
    assert {state["context"] for state in jev.states} == {"Adding numbers"}
    assert [state["rows"]["row_2"] for state in jev.states] == [
        {"evidence": {"brief": "0 + 1"}, "answer": {"answer_key": "1"}},
        {"evidence": {"brief": "0 + 1"}},
        {"evidence": {"brief": "0 + 1", "answer_key": "1"}},
    ]


@pytest.mark.parametrize(
    ("questions", "cause"),
    [
        ([{**SUPPORT[0], "evidence_columns": ["brief", "ANSWER_KEY"]}], "disjoint"),
        ([{**SUPPORT[0], "answer_columns": []}], "needs an answer column"),
        ([{**SUPPORT[0], "evidence_columns": []}], "evidence column"),
        ([{**SUPPORT[0], "evidence_columns": ["notes"]}], 'no column "notes"'),
        ([{"name": "task_alignment", "evidence_columns": ["brief"]}], "needs to know the task"),
        ([{"name": "other", "evidence_columns": ["brief"]}], "needs a question"),
        (SUPPORT * 2, "same name"),
        ([], "1 to 10 questions"),
        ("support", "right form"),
    ],
)
def test_a_bad_contract_is_refused_before_anything_is_asked(sums, jev, questions, cause):
    with pytest.raises(AdviceError, match=cause):
        check(sums(1), questions)
    assert jev.requests == []


def test_a_call_checks_200_rows_and_the_rest_stay_unknown(sums, jev):
    version = sums(250)
    first = check(version, SUPPORT).as_json()
    assert (first["complete"], len(jev.requests)) == (False, 5)
    assert first["questions"]["answer_support"].items() >= {"passed": 200, "unknown": 50}.items()

    assert check(version, SUPPORT).complete
    assert check(version, SUPPORT).batches_billed == 7
    assert rows_asked(jev) == list(range(2, 252))
    with pytest.raises(AdviceError, match="1 to 200"):
        check(version, SUPPORT, max_rows=201)


def test_long_rows_split_and_an_oversized_one_falls_back_whole(store, jev, chat):
    chat.always = resolves("no")
    texts = ["a" * 40_000, "b" * 40_000, "c" * 40_000, "d" * 200_000, "e"]
    version = store([{"brief": text} for text in texts])
    check(version, ENOUGH)

    sent = [[row["evidence"]["brief"] for row in state["rows"].values()] for state in jev.states]
    assert sent == [texts[:2], texts[2:3], texts[4:]]
    assert texts[3] in json.dumps(chat.requests)
    assert marks(version) == {2: "pass", 3: "pass", 4: "pass", 5: "fail", 6: "pass"}


def test_a_batch_that_the_judge_finds_too_long_is_halved_down_to_the_row_at_fault(sums, jev):
    jev.fail(413, times=3)
    version = sums(4)
    assert check(version, SUPPORT).complete
    assert [len(request["questions"]) for request in jev.requests] == [4, 2, 1, 1, 2]
    assert marks(version) == {2: "unknown", 3: "pass", 4: "pass", 5: "pass"}


def test_a_batch_is_saved_with_its_usage_before_progress_is_reported(sums, jev):
    seen = []
    check(sums(50), SUPPORT, progress=lambda now: seen.append((now.checked, AuditBatch.objects.count())))

    assert seen == [(40, 1), (50, 2)]
    batch = AuditBatch.objects.earliest("id")
    assert (batch.cost_nano_usd, batch.provenance["model"]) == (10**6, "jev-1.14.0")
    assert batch.provenance["answers"]["row_2"]["confidence"] == 1


def test_only_doubtful_rows_go_to_the_generative_judge(sums, jev, chat):
    for row, script in {"row_3": {"no": 1}, "row_4": UNSURE, "row_5": {"insufficient": 1}}.items():
        jev.answer(script, row)
    chat.always = resolves("no")
    version = sums(4)
    check(version, SUPPORT)

    assert marks(version) == {2: "pass", 3: "fail", 4: "fail", 5: "unknown"}
    assert [list(asked(request)["questions"]) for request in chat.requests] == [["row_4"]]


def test_unresolved_and_empty_rows_are_unknown_and_say_why(store, jev):
    jev.answer(UNSURE)
    version = store([{"brief": "1 + 1", "answer_key": "2"}, {"brief": "1 + 2", "answer_key": ""}])
    doubtful, empty = check(version, SUPPORT).questions["answer_support"].examples

    assert "No generative model" in doubtful.explanation
    assert (empty.mark, empty.source, rows_asked(jev)) == ("unknown", "code", [2])


def test_an_outage_stops_the_check_and_spends_no_row(sums, jev):
    version = sums(50)
    jev.fail(422)
    stopped = check(version, SUPPORT)
    assert (stopped.checked, len(jev.requests)) == (0, 1)
    assert "provider failed" in stopped.stopped
    assert check(version, SUPPORT).questions["answer_support"].passed == 50


def test_a_missing_cost_is_not_zero(sums, jev):
    del jev.usage["cost"]
    summary = check(sums(1), SUPPORT)
    assert (summary.unknown_costs, AuditBatch.objects.get().cost_nano_usd) == (1, None)


def test_changed_data_context_question_or_policy_is_not_reused(sums, store, jev):
    version = sums(1)
    audits = [check(version, SUPPORT).audit, check(version, [{**SUPPORT[0], "question": "Right?"}]).audit]
    audits.append(check(version, SUPPORT, policy={"model": "jev-1.13.0"}).audit)
    set_context(version.dataset, "Adding numbers")
    audits.append(check(version, SUPPORT).audit)
    audits.append(check(store([{"brief": "0 + 1", "answer_key": "7"}]), SUPPORT).audit)
    assert len(set(audits)) == len(jev.requests) == 5


@pytest.mark.parametrize("change", ["version", "context"])
def test_a_write_is_rejected_once_the_dataset_has_moved_on(sums, jev, change):
    version = sums(50)

    def move_on(_):
        sums(3) if change == "version" else set_context(version.dataset, "Other")

    with pytest.raises(StaleWrite):
        check(version, SUPPORT, progress=move_on)
    assert len(marks(version)) == 40


def test_a_write_from_an_older_state_of_the_audit_is_rejected(sums, jev):
    version = sums(3)
    check(version, SUPPORT, max_rows=1)
    older = version.audits.get()
    check(version, SUPPORT, max_rows=1)

    with pytest.raises(StaleWrite):
        save_batch(older, "answer_support", [RowResult(3, Mark.FAIL, "code", "")], None)
    assert marks(version) == {2: "pass", 3: "pass"}


def test_the_same_check_cannot_run_twice_at_once(sums, jev):
    version = sums(1)
    with pytest.raises(CheckRunning):
        check(version, SUPPORT, progress=lambda _: check(version, SUPPORT))


def test_inspection_is_bounded_while_the_whole_audit_is_kept(store, jev):
    jev.answer({"no": 1})
    version = store([{"brief": f"{n} " * 100} for n in range(200)])
    check(version, ENOUGH)
    assert len(json.dumps(inspect(version))) < 4_000
    assert Counter(marks(version).values()) == {"fail": 200}


def test_a_failed_check_changes_no_row_and_gates_nothing(sums, jev):
    jev.answer({"no": 1})
    version = sums(2)
    before = list(rows_of(version))
    check(version, SUPPORT)
    supply_house_tasks(version)
    assert list(rows_of(version)) == before
    assert take_house_row().source_row == 2


def database_url():
    name = connection.settings_dict["NAME"]
    if connection.vendor == "sqlite":
        return f"sqlite:///{name}"
    return urlsplit(os.environ["TEST_DATABASE_URL"])._replace(path=f"/{name}").geturl()


@pytest.mark.slow
def test_a_check_killed_halfway_resumes_and_bills_each_batch_once(transactional_db, sums, jev, settings):
    version = sums(1_000)
    halfway, killed = threading.Event(), threading.Event()

    def hang(*_):
        halfway.set()
        killed.wait(120)

    jev.answer(hang, "row_522")
    environment = {"DATABASE_URL": database_url(), "JEV_URL": jev.url, "JEV_API_KEY": settings.JEV_API_KEY}
    with subprocess.Popen(
        [sys.executable, "manage.py", "dataset", "check", "sums", "--evidence=brief", "--answer=answer_key"],
        env={**os.environ, **environment, "DJANGO_SETTINGS_MODULE": "portal.settings"},
    ) as process:
        reached = halfway.wait(120)
        process.kill()
    killed.set()
    assert (reached, process.returncode, len(marks(version))) == (True, -signal.SIGKILL, 520)

    summary = [check(version, SUPPORT) for _ in range(3)][-1]

    assert [result["source_row"] for result in all_results(DatasetAudit.objects.get())] == list(
        range(2, 1_002)
    )
    # Only the batch that never got its answer is sent again, and that lost request's cost is unknown.
    assert [row for row, times in Counter(rows_asked(jev)).items() if times > 1] == list(range(522, 562))
    assert AuditBatch.objects.count() == summary.batches_billed == 25
    assert (summary.known_cost_nano_usd, summary.unknown_costs) == (25 * 10**6, 1)
