import time

import pytest

from decisions.models import AuditBatch
from portal.operator import runs
from portal.operator.models import OperatorRun

QUESTIONS = {"questions": [{"name": "input_evidence", "evidence_columns": ["brief"]}]}


class Killed(BaseException):
    pass


@pytest.fixture
def check(dataset_of, jev):
    jev.answer({"yes": 1})
    return runs.start(OperatorRun.Kind.SEMANTIC, dataset_of(120), QUESTIONS)


def after(run):
    runs.do_open_runs()
    run.refresh_from_db()
    return run


def test_a_double_click_and_a_doubled_message_make_one_run(check, jev):
    assert runs.start(OperatorRun.Kind.SEMANTIC, check.version, QUESTIONS) == check
    runs.do_open_runs()
    assert (after(check).state, len(jev.requests)) == ("done", 3)


def test_a_run_whose_worker_died_resumes_once_its_lease_ends(check, jev, monkeypatch):
    note = runs.save_progress

    def die(*arguments, **changes):
        note(*arguments, **changes)
        raise Killed

    monkeypatch.setattr(runs, "save_progress", die)
    with pytest.raises(Killed):
        runs.do_open_runs()
    monkeypatch.setattr(runs, "save_progress", note)
    OperatorRun.objects.update(leased_until=time.time() + 60)
    assert (after(check).rows_done, check.is_running) == (40, True)

    OperatorRun.objects.update(leased_until=time.time() - 1)
    assert after(check).state == "done"
    assert len(jev.requests) == AuditBatch.objects.count() == 3


def test_an_outage_stops_a_run_and_resuming_asks_only_for_the_rest(check, jev):
    jev.fail(400)
    assert (after(check).state, check.rows_done) == ("stopped", 0)
    assert "provider failed" in check.problem
    runs.resume(check)
    assert (after(check).state, check.rows_done, len(jev.requests)) == ("done", 120, 4)


def test_stopping_a_check_spends_nothing_after_the_batch_in_flight(check, jev, monkeypatch):
    note = runs.save_progress
    monkeypatch.setattr(
        runs, "save_progress", lambda *given, **changes: (runs.stop(check), note(*given, **changes))
    )
    assert (after(check).problem, check.rows_done, len(jev.requests)) == ("You stopped it.", 40, 1)


def test_a_run_that_keeps_killing_its_worker_is_given_up(check, jev):
    OperatorRun.objects.update(starts=runs.MAX_STARTS)
    assert "interrupted" in after(check).problem
    assert not jev.requests
