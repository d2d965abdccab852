import json

import pytest

from decisions.keccak import keccak_hex
from governance.advice import figures
from governance.advice.figures import count_decisions, judge_figures
from governance.chain.network import current_network
from governance.mirror import writing
from governance.models import Cursor, Record
from governance.models.advice import JudgeSpan


@pytest.fixture
def counted(sync, monkeypatch):
    """The figures by the name that each judge gives itself. Spans are tiny, so that there are several."""
    monkeypatch.setattr(figures, "SPAN_BITS", 1)

    def counted():
        sync()
        count_decisions()
        return {tally.judge.model: tally for tally in judge_figures().tallies}

    return counted


def record_of(model, *, held=True):
    body = json.dumps({"model": model}).encode()
    if held:
        Record.objects.get_or_create(payload_hash=keccak_hex(body), defaults={"body": body})
    return {"payload_hash": keccak_hex(body)}


def disputes(tally):
    return tally.grades, tally.disputed, tally.ruled, tally.overturned


def test_a_dispute_counts_against_the_version_that_graded(market, counted):
    overturned, upheld, unsure, left = (market.delivered() for _ in range(4))
    for task in (overturned, upheld, unsure):
        market.grade(task, confidence=7_500, **record_of("old"))
    market.grade(left, confidence=10_000, **record_of("new"))
    assert disputes(counted()["old"]) == (3, 0, 0, 0)

    for task, pays, confidence in ((overturned, False, 9_000), (upheld, True, 9_000), (unsure, False, 5_100)):
        market.dispute(task)
        market.rule(task, pays, confidence, **record_of("new"))
    found = counted()
    assert (disputes(found["old"]), disputes(found["new"])) == ((3, 3, 3, 1), (1, 0, 0, 0))
    assert found["old"].confidence == {"grade": [0, 0, 0, 0, 0, 0, 0, 3, 0, 0]}
    assert found["new"].confidence["grade"][9] == 1

    market.appeal(overturned)
    market.rule(overturned, True)
    assert disputes(counted()["old"]) == (3, 3, 3, 0)


def test_the_figures_go_back_with_a_reorg_and_survive_a_rebuild(market, counted):
    task = market.delivered()
    market.grade(task, **record_of("v1"))
    before, head = counted(), market.head()
    market.dispute(task)
    market.rule(task, False, **record_of("v2"))
    assert disputes(counted()["v1"]) == (1, 1, 1, 1)

    market.reorg(market.head() - head)
    assert counted() == before
    writing.rebuild(current_network(), Cursor.load())
    assert counted() == before


def test_only_the_spans_that_changed_are_counted_again(market, counted):
    for _ in range(5):
        market.hire(market.post(), **record_of("v1"))
    counted()
    before = set(JudgeSpan.objects.values_list("number", "counted_at"))
    market.hire(market.post(), **record_of("v1"))
    assert counted()["v1"].decisions == 6
    assert len(set(JudgeSpan.objects.values_list("number", "counted_at")) - before) == 1


def test_a_record_that_arrives_late_moves_its_decision_to_its_judge(market, counted):
    market.hire(market.post(), **record_of("jev-1.14.0", held=False))
    assert list(counted()) == [None]
    record_of("jev-1.14.0")
    [tally] = counted().values()
    assert (tally.judge.from_jev, tally.judge.label) == (
        False,
        "Another brain's judge (not confirmed as Jev)",
    )


def test_a_mock_that_calls_itself_jev_is_kept_apart_from_jev(market, brain, counted, request):
    market.delivered()
    brain()
    request.getfixturevalue("typesafe")
    market.delivered()
    brain()
    counted()
    judges = {
        (tally.judge.label, tally.judge.model, tally.grades)
        for tally in judge_figures().tallies
        if tally.grades
    }
    assert judges == {("Jev", "jev-1.14.0", 1), ("Custom endpoint (not known to be Jev)", "jev-1.14.0", 1)}
