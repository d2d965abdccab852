from unittest.mock import Mock

import pytest

from decisions.keccak import keccak_hex
from decisions.sandbox import examine
from governance.archive.results import result_uri, store_result
from governance.brain import tasks
from governance.brain.context import StepContext
from governance.brain.worker import run_due_jobs
from governance.models import AnswerKey, Ask, Cursor, Decision, Job, Task
from governance.models.tasks import RefundReason, Status
from tests.support.deciding import alert_titles, an_hour_later, question_of, record_of
from tests.support.market import BRIEF, DAY, HOUR

CODE = BRIEF | {"brief": "Write double(n).\n\n```python checks\nassert double(2) == 4\n```"}
SCHEMA = BRIEF | {"brief": 'Give a list.\n\n```json schema\n{"type": "array"}\n```'}
REJECT = [0.9, 0.05, 0.05]


def task():
    return Task.objects.order_by("id").first()


def last_decision():
    return Decision.objects.order_by("id").last()


def test_accepted_work_is_paid_by_the_keeper_on_an_idle_chain(market, brain, jev):
    market.delivered("13")
    brain()
    assert jev.states == [{"result": "13", "task": {"brief": f"{BRIEF['title']}\n\n{BRIEF['brief']}"}}]
    assert question_of(jev.requests[0])["criteria"] == BRIEF["levels"][::-1]
    assert (task().status, task().accepted) == (Status.GRADED, True)
    market.skip(6 * HOUR + 2, mine=False)
    brain()
    assert task().status == Status.PAID
    assert not Job.objects.filter(about=task().about).exists()


def test_an_accept_below_the_bar_is_a_reject(market, brain, jev):
    jev.answer([0.11, 0.2, 0.69])
    market.delivered()
    brain()
    assert (last_decision().is_yes, last_decision().confidence_bps, task().accepted) == (True, 6_900, False)


def test_an_appeal_asks_the_ruling_question_again(market, brain, jev):
    jev.answer(REJECT)
    jev.answer("refund")
    number = market.delivered()
    brain()
    market.dispute(number)
    brain()
    assert task().status == Status.RULED
    market.appeal(number)
    brain()
    ruling, appeal = Decision.objects.filter(kind=3).order_by("id")
    assert jev.requests[1] == jev.requests[2]
    assert question_of(jev.requests[1])["instructions"].startswith("The model disputes a grade that rejected")
    assert (ruling.input_hash == appeal.input_hash, ruling.payload_hash == appeal.payload_hash) == (
        True,
        False,
    )
    an_hour_later(market, brain)
    assert task().refund_reason == RefundReason.RULED_FOR_THE_POSTER


def test_a_weak_ruling_keeps_the_grade(market, brain, jev):
    jev.answer({"pay": 0.35, "refund": 0.65})
    number = market.delivered()
    brain()
    market.dispute(number)
    brain()
    market.skip(DAY + 2, mine=False)
    brain()
    assert question_of(jev.requests[1])["instructions"].startswith(
        "The poster disputes a grade that accepted"
    )
    assert (last_decision().outcome, task().status) == ("unsure", Status.PAID)


@pytest.mark.parametrize(
    ("brief", "work", "test"),
    [
        (CODE, "```python\ndef double(n): return 5\n```", "checks"),
        (CODE, "No code.", "checks"),
        (SCHEMA, "{}", "shape"),
    ],
)
@pytest.mark.slow
def test_work_that_fails_its_tests_is_refused_at_every_stage_whatever_jev_says(
    market, brain, jev, brief, work, test
):
    number = market.delivered(work, brief=brief)
    for step in (market.dispute, market.appeal):
        brain()
        step(number)
    brain()
    judged = [record_of(each) for each in Decision.objects.filter(kind__gt=1).order_by("id")]
    assert [(each["answer"], each["confidence"], each[test]) for each in judged] == [
        (answer, 1, "failed") for answer in ("reject", "refund", "refund")
    ]
    an_hour_later(market, brain)
    assert (len(jev.requests), task().status) == (3, Status.REFUNDED)


@pytest.mark.slow
def test_code_runs_on_the_sandbox_queue_and_delays_no_other_grade(market, sync, brain, jev):
    market.delivered("```python\ndef double(n): return 2 * n\nprint('ran')\n```", brief=CODE)
    market.delivered("13")
    sync()
    run_due_jobs("brain")
    assert [state["result"] for state in jev.states] == ["13"]
    brain()
    run = {"checks": "passed", "language": "python", "outcome": "passed", "output": "ran\n"}
    assert (jev.states[1]["execution"], task().accepted) == (run | {"ran": [1], "leftOut": []}, True)


def test_a_failure_of_the_sandbox_is_retried_and_not_held_against_the_worker(market, brain, jev):
    market.delivered("```python\ndef double(n): return 2 * n\n```", brief=CODE)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            examine.runs, "run_checks", Mock(side_effect=examine.SandboxFailure("It did not start."))
        )
        brain()
    assert (jev.requests, alert_titles()) == ([], ["The sandbox failed"])
    brain(impatient=True)
    assert task().accepted


@pytest.mark.parametrize(("work", "accepted"), [("[11, 13]", True), ("[11, 15]", False)])
def test_a_house_task_is_graded_against_its_key(market, sync, brain, jev, work, accepted):
    number = market.post_house_task()
    AnswerKey.objects.create(brief_hash=market.task(number)["briefHash"], reference=b"[11, 13]", exact=True)
    market.hire(number)
    market.submit(number, work)
    brain()
    assert (jev.states[0]["reference"], task().accepted) == ("[11, 13]", accepted)


def test_a_copy_of_a_house_brief_is_not_shown_its_key(market, brain, jev):
    number = market.delivered()
    AnswerKey.objects.create(brief_hash=market.task(number)["briefHash"], reference=b"13", exact=True)
    brain()
    assert "reference" not in jev.states[0]


@pytest.mark.parametrize(
    ("submitted", "reason"),
    [({"result_hash": "0x" + "22" * 32}, "does not match its hash"), ({"text": b"\xff\xfe"}, "not UTF-8")],
)
def test_an_unreadable_result_is_never_guessed_at_and_the_task_refunds(market, brain, jev, submitted, reason):
    number = market.post()
    market.hire(number, market.enrol())
    market.submit(number, **submitted)
    brain()
    market.skip(7 * HOUR, mine=False)
    brain()
    assert (jev.requests, task().refund_reason) == ([], RefundReason.NOT_GRADED)
    assert reason in Ask.objects.get(stage="grade").stopped


def test_a_result_too_long_for_jev_is_asked_about_once_and_never_cut(market, brain, jev):
    jev.fail(400, {"detail": {"error_type": "max_tokens_exceeded"}})
    market.delivered("word " * 5_000)
    brain()
    brain(impatient=True)
    assert ([len(state["result"]) for state in jev.states], task().status) == ([25_000], Status.SUBMITTED)
    assert Job.objects.note_on(task().about) == Ask.objects.get(stage="grade").stopped != ""


def test_another_tasks_private_upload_is_unreadable(market, sync, brain, jev):
    jev.answer(REJECT)
    digest = keccak_hex(b"secret work")
    for number in (market.post(), market.post()):
        market.hire(number, market.enrol(market.new_account()))
        market.submit(number, uri=result_uri(digest), result_hash=digest)
    sync()
    store_result(task(), "secret work", digest)
    brain()
    thief = Task.objects.order_by("id").last()
    assert (len(jev.requests), thief.status) == (1, Status.SUBMITTED)
    assert "not uploaded for this task" in Job.objects.note_on(thief.about)


def test_a_step_whose_cursor_is_older_than_its_event_does_not_wait_for_confirmations(market, sync):
    older = Cursor.load()
    older.current_at -= 5
    market.delivered()
    sync()
    assert StepContext(Job(), older).unconfirmed(task().last_event, task().changed_at) is None


def test_the_brain_waits_for_confirmations(market, brain, jev):
    market.configure(confirmations=20)
    market.delivered()
    brain()
    assert jev.requests == []
    market.mine(20)
    brain(impatient=True)
    assert task().accepted


def test_a_task_on_an_earlier_set_still_finishes(market, brain):
    market.delivered()
    market.add_set()
    brain()
    market.skip(7 * HOUR)
    brain()
    assert (task().in_active_set, task().status) == (False, Status.PAID)


def test_a_reorg_in_the_middle_of_a_step_stops_no_grade(market, sync, brain, monkeypatch):
    def reorganised_meanwhile(*arguments, ask_for=tasks.ask_for):
        monkeypatch.setattr(tasks, "ask_for", ask_for)
        market.node.request("evm_revert", snapshot)
        market.submit(second, "other work")
        market.submit(first, "the work")
        sync()
        return ask_for(*arguments)

    first, second = market.post(), market.post()
    for number in (first, second):
        market.hire(number)
    snapshot = market.node.request("evm_snapshot")
    market.submit(first, "the work")
    monkeypatch.setattr(tasks, "ask_for", reorganised_meanwhile)
    brain()
    assert list(Task.objects.values_list("status", flat=True)) == [Status.GRADED] * 2


def test_work_is_graded_when_jev_returns_minutes_before_its_window_ends(market, sync, brain, jev):
    market.delivered()
    sync()
    market.skip(task().step_ends_at - market.node.now() - 240)
    # The outage has gone on for so long that the wait would be five minutes.
    Job.objects.update(cause="judge", retries=20)
    jev.fail(503, times=50)
    brain()
    jev.recover()
    market.skip(60)
    brain()
    assert task().status == Status.GRADED
