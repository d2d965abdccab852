import json

import pytest

from decisions.keccak import keccak_hex
from governance.advice import figures
from governance.advice.figures import count_decisions, judge_figures
from governance.chain.network import current_network
from governance.mirror import writing
from governance.models import Alert, Cursor, Decision, Record
from governance.models.advice import JudgeSpan
from portal.api.spreadsheets import iso_date
from portal.presenters import filters
from tests.support.market import DAY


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


def test_a_new_version_is_marked_alerted_and_named_and_its_decisions_can_be_listed(
    market, counted, client, monkeypatch
):
    poster = market.new_account()
    overturned, left = market.delivered(), market.delivered(model="gpt", poster=poster)
    market.grade(overturned, confidence=8_000, **record_of("v1"))
    market.grade(left, False, 2_000, **record_of("v1"))
    market.dispute(overturned)
    market.rule(overturned, False, **record_of("v1"))
    counted()
    assert not Alert.objects.exists()

    market.skip(14 * DAY)
    market.hire(market.post(), **record_of("=v2 @all"))
    counted()
    counted()
    alert = Alert.objects.get()
    assert alert.title == "The judge's version has changed"
    assert "v1" in alert.body
    assert "@all" not in alert.body

    page = client.get("/quality/").text
    assert "which calls itself =v2 @all, made the latest decision" in page
    assert "2 grades, 1 was disputed and 1 overturned" in page
    assert "Grades overturned, by week." in page
    quality = client.get("/api/v1/quality/").json()
    assert [each["model"] for each in quality["versions"]] == ["v1", "=v2 @all"]
    graded = next(week for week in quality["weeks"] if week["grades"])
    assert (graded["accepted"], graded["disputed"], graded["meanConfidenceBps"]) == (1, 1, 5_000)
    sheet = b"".join(client.get("/api/v1/quality/weeks.csv").streaming_content).decode()
    assert sheet.endswith(",1,0,0,0,0,0,,v1 | =v2 @all\r\n")

    def listed(things, **query):
        return [each["id"] for each in client.get(f"/api/v1/{things}/", query).json()["results"]]

    assert listed("tasks", dispute="overturned") == listed("tasks", dispute="disputed") == [overturned]
    today, yesterday = (iso_date(Decision.objects.last().recorded_at - ago) for ago in (0, DAY))
    for few in (100, 1):
        monkeypatch.setattr(filters, "FEW", few)
        assert listed("decisions", judge="v1") == [5, 4, 3]
        assert listed("decisions", poster=poster) == listed("decisions", worker="gpt") == [4, 2]
        assert listed("decisions", judge="v1", worker="claude", stage="grade", until=yesterday) == [3]
    assert listed("decisions", since=today) == listed("decisions", since=today, until=today) == [6]
    assert listed("decisions", until=yesterday) == [5, 4, 3, 2, 1]
    assert "year, month and day" in client.get("/decisions/?since=3/4/26").text
    link = f"/api/v1/decisions.csv?since={today}"
    assert link in client.get(f"/decisions/?since={today}&stage=&after=9").text
    assert len(b"".join(client.get(link).streaming_content).splitlines()) == 2
