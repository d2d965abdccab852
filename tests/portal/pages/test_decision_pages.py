import json

import pytest

from decisions.documents.evidence import Evidence
from decisions.records.publishing import MARKER, withheld_view
from governance.chain.identifiers import NO, YES, word
from governance.chain.signing import RawCall
from governance.chain.units import short_address
from governance.models import Decision, Record
from portal.models import User
from tests.support.eventful import hold, make_eventful, panel_grade
from tests.support.market import CHANGE, GRADE, HIRE
from tests.support.reading import queries_for, read
from tests.support.records import a_grade, record_of

WORK = "a-private-answer"


def latest(client):
    return read(client, Decision.objects.latest("id").get_absolute_url())


def graded(market, brain, jev, levels, text=WORK):
    task = market.delivered(text, model=market.enrol())
    jev.answer(levels)
    brain()
    return task


def test_a_grade_leads_with_its_outcome_and_threshold(market, brain, typesafe, client):
    graded(market, brain, typesafe, [0.2, 0.18, 0.62])
    shown, decision = latest(client), Decision.objects.latest("id")

    assert shown.lede == "Rejected. Jev was 62% sure the work passes, and this task needs 70%."
    assert shown.all(".bar")[:2] == [
        "The work passes 62%, needs 70% needs 70%",
        "Paid: A prime in the range 62%",
    ]
    assert "The probability that the work reaches a paid level: 62%" in shown.all(".steps")[0]
    assert "jev-1.14.0" in shown.card("The record")
    assert "the judge did not see these" in shown.card("The constitution")
    assert f"/records/{decision.payload_hash}.json" in shown.links
    assert all(each in shown.html for each in (decision.input_hash, decision.event.transaction_hash))


@pytest.mark.slow
def test_each_stage_has_its_own_sentence(market, brain, typesafe, client):
    make_eventful(market, brain, typesafe)
    ledes = {
        stage: read(client, Decision.objects.filter(stage=stage).first().get_absolute_url()).lede
        for stage in ("hire", "ruling", "appeal", "change", "application")
    }

    hired = f"“Primer” {short_address(market.worker)}"
    assert ledes.pop("hire") == f"Hired. Jev chose {hired} with 80% confidence, and this task needs 15%."
    assert ledes.pop("change").startswith(
        "Adopted, not queued. Jev was 90% sure the change should be adopted"
    )
    assert ledes.pop("application").startswith("Allowed. Jev was 90% sure the worker should be allowed")
    assert ledes == {
        "ruling": "For the poster. Jev was 90% sure the poster should be refunded, and a ruling needs 70%.",
        "appeal": "The ruling stands. Jev was 55% sure the worker should be paid, and an appeal needs 70%.",
    }


def test_only_the_worker_reads_withheld_work(market, brain, jev, client):
    graded(market, brain, jev, [0.9, 0.05, 0.05])
    for reader, sees in ((market.poster, False), (market.worker, True)):
        client.force_login(User.objects.create(username=reader, address=reader))
        shown = latest(client)
        assert (WORK in shown.html) is sees
        assert ("Only you can see this work" if sees else "The work is withheld") in shown.text
    assert "private" in client.get("/decisions/2/")["Cache-Control"]
    client.logout()
    assert WORK not in latest(client).html


def test_accepted_work_that_is_the_marker_is_not_called_withheld(market, brain, jev, client):
    graded(market, brain, jev, [0, 0, 1], text=MARKER)
    assert "The work is withheld" not in latest(client).text


def test_a_record_served_withheld_by_another_brain_says_so(market, sync, client):
    built = record_of(a_grade(), [0.9, 0.1, 0])
    Record.objects.create(payload_hash=built.payload_hash, body=withheld_view(built.payload), withheld=True)
    market.grade(market.delivered("4"), yes=False, payload_hash=built.payload_hash)
    sync()
    assert "keeps it, and it is not held here" in latest(client).text


def test_a_record_in_a_data_uri_is_not_shown_for_withheld_work(market, sync, client):
    market.grade(market.delivered(WORK), yes=False, uri=f"data:,{WORK}")
    sync()
    assert WORK not in latest(client).html


def test_failed_checks_lead_whatever_the_judge_said(market, sync, client):
    built = record_of(a_grade(Evidence(checks="failed")), [0, 0, 1])
    market.grade(market.delivered("4"), yes=False, confidence=10_000, **hold(built.payload))
    sync()
    shown = latest(client)
    assert shown.lede == "Rejected. The work failed its checks, so it is refused whatever a judge says."
    assert "its answer does not count" in shown.text
    assert "Refused by code" in read(client, "/decisions/").rows[0]


def test_an_early_grade_takes_its_paid_levels_from_the_brief(market, sync, client):
    early = json.loads(record_of(a_grade(), [0.05, 0.15, 0.8]).payload)
    del early["passFrom"]
    market.grade(market.delivered("4"), confidence=8_000, **hold(early))
    sync()
    assert "reaches a paid level: 80%" in latest(client).text


def test_a_keep_made_by_code_names_no_judge(market, brain, jev, client):
    jev.fail(400, {"detail": {"error_type": "max_tokens_exceeded"}}, times=2)
    market.propose(RawCall(market.board.address, b"\x01" * 3_000))
    brain()
    shown = latest(client)
    assert shown.lede.endswith("too long to ask a judge about, so code kept the current setting.")
    assert "Code, no judge" in shown.card("The record")


def test_the_practice_judge_is_never_taken_for_jev(market, brain, practice_judge, client, monkeypatch):
    from decisions.jev.endpoints import PRACTICE_MODEL, Endpoint, Provider

    endpoint = Endpoint(Provider.PRACTICE, practice_judge.url, "", PRACTICE_MODEL)
    monkeypatch.setattr("governance.brain.sources.configured_endpoint", lambda: endpoint)
    market.delivered("A poem")
    brain()

    shown = latest(client)
    assert shown.lede.startswith("Rejected. The practice judge was 49% sure")
    assert "is not Jev" in shown.text
    assert "A key for Jev is needed" in shown.text
    for text in (read(client, "/decisions/").rows[0], read(client, "/").card("The latest decision")):
        assert "Practice judge (not Jev). A key is needed" in text


def test_an_endpoint_that_calls_itself_jev_is_not_believed(market, brain, jev, client):
    graded(market, brain, jev, [0, 0.1, 0.9])
    shown = latest(client)
    assert shown.lede.startswith("Accepted. The judge was 90% sure")
    assert "it may not be Jev" in shown.text


def test_our_record_does_not_vouch_for_an_answer_that_jev_never_gave(market, brain, sync, typesafe, client):
    graded(market, brain, typesafe, [0, 0.1, 0.9])
    real = Decision.objects.latest("id")
    market.grade(market.delivered(), payload_hash=real.payload_hash)
    sync()
    shown = latest(client)
    assert shown.lede.startswith("Accepted. The judge was")
    assert "Requests to the judge" not in shown.text
    ours, borrowed = (
        client.get(f"/api/v1{each.get_absolute_url()}").json()["attempts"]
        for each in (real, Decision.objects.latest("id"))
    )
    assert (len(ours), borrowed) == (1, [])


def test_failed_attempts_are_listed_and_an_unknown_cost_is_not_zero(market, brain, jev, client):
    jev.fail(529)
    graded(market, brain, jev, [0, 0.1, 0.9])
    brain(impatient=True)
    failed, answered = (row for row in latest(client).all("tr") if " ms " in row)
    assert failed.startswith("Failed")
    assert failed.endswith("ms Unknown Unknown Unknown")
    assert answered.startswith("Answered")
    assert answered.endswith("ms 100 10 Unknown")


def test_a_panel_on_outside_work_shows_every_judge_and_its_receipts(market, sync, client):
    market.record(GRADE, word(77), NO, 1_500, **hold(panel_grade()))
    sync()
    shown = latest(client)
    assert shown.lede.startswith(
        "Graded a fail. The panel of judges was 85% sure the work passes, and with a judge"
    )
    for said in (
        "Second judge: second-model",
        "Panel judge: third-model",
        "Shadow judge, which has no say: shadow-model",
        "No answer came from absent-model, so a yes needs 90%.",
        "The median of the judges counts: 85%",
        "receipts, which were not checked",
    ):
        assert said in shown.card("The answer")
    assert "This portal did not ask for this answer" in shown.text


def test_a_record_that_is_not_held_leaves_what_the_chain_says(market, sync, client):
    market.hire(market.post(), "gpt", confidence=1_000)
    sync()
    shown = latest(client)
    assert (
        shown.lede
        == "Nobody hired. The judge leaned towards gpt with 10% confidence, and this task needs 15%."
    )
    assert "The record is not held here" in shown.text
    assert not any(link.startswith("/records/") for link in shown.links)


def test_the_sentence_goes_by_the_chain_when_the_record_differs(market, sync, client):
    market.grade(
        market.delivered("4"), confidence=9_900, **hold(record_of(a_grade(), [0.4, 0.3, 0.3]).payload)
    )
    sync()
    shown = latest(client)
    assert "99% sure" in shown.lede
    assert "The chain has 99% instead." in shown.text


def junk_records():
    yield from (b"\xff", b"[]", b"{}", b'{"kind": "hire", "model": "\\ud800"}', b" " * 1_000_001 + b"{}")
    state = {
        "call": {"target": "0x" + "1" * 40, "function": "setFee", "args": [[], {}]},
        "live": 1,
        "task": [],
    }
    for wrong in (None, -1, 1e300, "text", ["text"], {"items": {"items": 1}}):
        yield dict.fromkeys(panel_grade(), wrong) | {"kind": "grade"}
        yield panel_grade() | {
            "kind": "change",
            "request": {"state": json.dumps(state | {"constitution": wrong})},
        }
        yield panel_grade() | {"passFrom": wrong, "panel": dict.fromkeys(panel_grade()["panel"], wrong)}
    options = {str(number): 0 for number in range(5_000)}
    yield panel_grade() | {"probabilities": options}


@pytest.mark.slow
def test_no_junk_record_breaks_a_page(market, sync, client):
    for place, junk in enumerate(junk_records()):
        kind = {"change": CHANGE, "grade": GRADE}[junk["kind"]] if isinstance(junk, dict) else HIRE
        market.record(kind, word(place), YES, **hold(junk))
    sync()
    for decision in Decision.objects.all():
        assert len(read(client, decision.get_absolute_url()).all(".bar")) < 50
    assert len(read(client, "/decisions/").rows) == Decision.objects.count()
    assert "The record is not UTF-8 text." in read(client, "/decisions/1/").text


def test_the_list_filters_by_stage_outcome_verdict_and_set(market, sync, client):
    market.grade(market.delivered(), yes=False)
    market.add_set()
    market.decide_change(market.board.call("setPaused", True))
    sync()
    Decision.objects.filter(stage="grade").update(verdict="mismatch")

    def listed(**query):
        return [row.split()[0] for row in read(client, "/decisions/", **query).rows]

    assert listed() == ["A", "Grade", "Hire"]
    assert listed(stage="hire") == listed(outcome="hired") == ["Hire"]
    assert listed(stage="grade", outcome="rejected") == ["Grade"]
    assert listed(stage="hire", outcome="rejected") == []
    assert listed(verdict="mismatch") == ["Grade"]
    assert listed(verdict="unchecked", set=1) == ["Hire"]
    assert "No decisions match" in read(client, "/decisions/", stage="appeal").text
    old = Decision.objects.get(stage="grade")
    assert old.permanent_url in read(client, "/decisions/").links
    assert "This decision fails its checks" in read(client, old.permanent_url).text


@pytest.mark.parametrize("query", [{"stage": "nonsense"}, {"set": "9" * 30}, {"verdict": "\x00"}])
def test_a_junk_filter_gets_a_message(sync, client, query):
    assert "not one of the choices" in read(client, "/decisions/", **query).text


@pytest.mark.slow
def test_lists_take_no_more_queries_as_they_grow(market, brain, jev, client):
    make_eventful(market, brain, jev)
    paths = ("/", "/decisions/", "/proposals/", "/applications/", "/proposals/motions/", "/changes/")

    def add(numbers):
        for number in numbers:
            market.delivered()
            brain()
            market.propose(market.board.call("setFee", number, market.admin))
            market.apply_to_work(market.new_account())
            brain()
        return {path: queries_for(client, path) for path in paths}

    jev.answer("adopt")
    few, more = add([1]), add([2, 3])
    assert [path for path in paths if more[path] > few[path]] == []
