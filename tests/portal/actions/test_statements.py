"""A dispute is heard, on a real chain: from the signed statements to the ruling's record."""

import pytest

from decisions.canonical import canonical
from decisions.questions import wording
from decisions.records.reader import read_record
from governance.archive.statements import open_hearing
from governance.audit import statements
from governance.chain.signing import Signer
from governance.chain.units import moment
from governance.models import Decision, Outage, SignedStatement, Task
from governance.notifications.subscribing import Topics, confirm, subscribe
from tests.support.deciding import question_of, record_of
from tests.support.market import HOUR, on_both_releases
from tests.support.visitors import signed_in, words
from tests.support.watching import watchers_verdict

CLAIM, REPLY = "The brief allows a zebra.\n<b>Pay me</b> 🦓", "It asks for an okapi."


@pytest.fixture(autouse=True)
def _no_rate_limits(settings):
    settings.RATE_LIMITS = dict.fromkeys(settings.RATE_LIMITS, 0)


@pytest.fixture
def rejected(market):
    task = market.delivered(model=market.enrol())
    market.grade(task, False)
    return task


def latest():
    return Decision.objects.latest("id")


def said(state):
    return [(each["by"], each["text"]) for each in state.get("statements", ())]


@pytest.mark.slow
def test_both_sides_are_heard_at_the_ruling_and_the_appeal(act, market, brain, jev, client, rejected, notify):
    subscription = subscribe(market.poster, "email", "p@example.com", Topics(own_address=True), "client")
    confirm(subscription)
    page = act(f"/actions/dispute/{rejected}/", market.worker, statement=CLAIM.replace("\n", "\r\n"))
    page.sign()
    brain()
    notify()
    poster, worker = signed_in(market.poster), signed_in(market.worker)
    until = moment(client.get(f"/api/v1/tasks/{rejected}/").json()["hearing"]["answerBy"])
    assert f"until {until} to answer the statement" in subscription.notices.latest("id").detail
    assert f"The poster has until {until}" in words(client, f"/tasks/{rejected}/")
    assert ("You may answer" in words(poster, "/me/"), jev.requests) == (True, [])
    assert "&lt;b&gt;Pay me" in worker.get(f"/tasks/{rejected}/").text

    answer = f"/actions/answer/{rejected}/"
    assert "zebra" not in poster.post(answer, {"sender": market.worker}).text
    assert "Only the other side" in act(answer, market.worker, statement=REPLY).blocker
    assert act(answer, market.poster, statement=REPLY).sign() == f"/tasks/{rejected}/"
    assert "no statement to answer" in act(answer, market.poster, statement="More.").blocker
    jev.answer("refund")
    brain()
    assert said(jev.states[0]) == [("model", CLAIM), ("poster", REPLY)]
    assert question_of(jev.requests[0])["instructions"].endswith(f"{wording.UNTRUSTED} {wording.STATEMENTS}")
    secrets = ["zebra", record_of(latest())["signatures"][0]["signature"]]
    for url in (
        f"/tasks/{rejected}/",
        f"/api/v1/tasks/{rejected}/",
        f"/decisions/{latest().number}/",
        f"/records/{latest().payload_hash}.json",
    ):
        shown = poster.get(url)
        assert (shown.status_code, [each for each in secrets if each in shown.text]) == (200, [])
    assert ["okapi" in words(each, f"/tasks/{rejected}/") for each in (poster, worker, client)] == [1, 1, 0]
    assert watchers_verdict(market, latest()) == ("withheld",)

    jev.answer("pay")
    act(f"/actions/appeal/{rejected}/", market.worker, statement="It names no okapi.").sign()
    brain()
    assert len(jev.requests) == 1
    market.skip(2 * HOUR + 1)
    brain()
    market.skip(2 * HOUR)
    brain()
    assert [kind["kind"] for kind in jev.states[1]["statements"]] == [
        "dispute",
        "answer to the dispute",
        "appeal",
    ]
    assert watchers_verdict(market, latest()) == ("match",)
    assert "zebra" in words(client, f"/tasks/{rejected}/")

    def verdict_on(change):
        record = record_of(latest())
        record["request"]["state"] = change(record["request"]["state"])
        (check,) = statements.checks(read_record(canonical(record)), Task.objects.get(), withheld=False)
        return check.status

    assert verdict_on(lambda state: state) == "pass"
    assert verdict_on(lambda state: state.replace("an okapi", "a zebra")) == "fail"
    assert verdict_on(lambda state: state.replace('"by":"poster"', '"by":"model"')) == "fail"


@on_both_releases
@pytest.mark.slow
def test_a_program_disputes_and_answers_and_one_sides_blocked_text_silences_only_itself(
    market, client_of, brain, jev
):
    task = market.delivered(model=market.enrol())
    market.grade(task)
    poster = client_of(market.poster)
    plan = poster.plan("dispute", {"task": task, "statement": "Blocked words."})
    assert (plan.steps, plan.costs) == ((), poster.plan("dispute", {"task": task}).costs)
    poster.carry_out(plan)
    assert (
        client_of(market.worker).send("answer", {"task": task, "statement": f" {CLAIM}\n"}).transactions == []
    )
    jev.fail(403, "<html>blocked</html>", {"content-type": "text/html"}, times=2)
    brain()
    assert [len(said(state)) for state in jev.states] == [2, 1, 1]
    assert (said(jev.states[2]), record_of(latest())["statementsLeftOut"]) == ([("model", CLAIM)], 1)


def test_only_a_signed_statement_of_whoever_disputed_counts(act, market, brain, jev, rejected):
    url = f"/actions/dispute/{rejected}/"
    for text, cause in (("x" * 1_001, "at most 1000"), ("a\u202eb", "<U+202E>")):
        assert cause in act(url, market.worker, statement=text).form.errors["statement"][0]
    for sender, signer, stored in [("worker", "poster", 0), ("poster", "poster", 1)]:
        page = act(url, getattr(market, sender), statement=CLAIM)
        key = market.keys[getattr(market, signer)]
        page.fields["signature"] = Signer(key).sign_message(page.press()["message"])
        assert ("transaction" in page.press(), SignedStatement.objects.count()) == (stored, stored)
    act(url, market.worker).sign()
    brain()
    assert said(jev.states[0]) == []


def test_the_time_to_answer_outlasts_an_outage_and_leaves_time_to_rule(act, market, rejected):
    act(f"/actions/dispute/{rejected}/", market.worker, statement=CLAIM).sign()
    task = Task.objects.get()
    began, allowed = task.disputed_at, open_hearing(task, task.disputed_at).ends_at - task.disputed_at
    outage = Outage.objects.create(started_at=began + 60, ended_at=began + 660)
    assert open_hearing(task, began).ends_at == began + allowed + 600
    Outage.objects.filter(id=outage.id).update(ended_at=task.step_ends_at)
    assert open_hearing(task, began).ends_at == task.step_ends_at - allowed // 2


def test_no_statement_is_taken_for_another_brain(act, market, rejected):
    market.configure(operated=False)
    page = act(f"/actions/dispute/{rejected}/", market.worker, statement=CLAIM)
    assert ("only watches" in page.text, "<textarea" in page.response.text) == (True, False)
