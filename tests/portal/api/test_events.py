import pytest

from decisions.documents.result import result_hash
from governance import feed
from governance.chain.network import current_network
from governance.mirror import writing
from governance.models import Cursor, Event


@pytest.fixture
def events(client, sync, monkeypatch):
    """Every event after a cursor, by following `next`, and the cursor to keep."""
    monkeypatch.setattr(feed, "BATCH", 7)

    def events(after="0", **filters):
        sync()
        while feed.update_feed():
            pass
        page = client.get("/api/v1/events/", {"after": after, "limit": 9, **filters}).json()
        found = page["results"]
        while page["next"]:
            page = client.get(page["next"]).json()
            found += page["results"]
        return found, page["cursor"]

    return events


def kinds(found):
    return [f"{'-' * each['removed']}{each['kind']}" for each in found]


def test_events_come_oldest_first_by_address_task_or_kind_and_show_no_work(market, events):
    worker, other = market.enrol(), market.new_account()
    task = market.delivered("zebrawork", model=worker)
    market.grade(task, yes=False)
    market.post(poster=other)

    everything, cursor = events()
    assert [each["block"] for each in everything] == [each.block for each in Event.objects.order_by("id")]
    assert events("now") == events(cursor) == ([], cursor)
    of_task = events(task=task)[0]
    assert kinds(of_task) == ["Posted", "Recorded", "WorkerHired", "WorkSubmitted", "Recorded", "WorkGraded"]
    assert (of_task[0]["args"]["bounty"], of_task[-1]["args"]["accepted"]) == ("10000000", False)
    assert events(address=market.poster)[0] == of_task
    assert {"Staked", "WorkerHired", "WorkGraded"} <= set(kinds(events(address=worker)[0]))
    assert [each["task"] for each in events(kind="Posted")[0]] == [1, 2]
    assert [each["task"] for each in events(kind="Posted", address=other)[0]] == [2]
    assert events(task=task, address=other)[0] == []
    assert of_task[3]["transaction"] is None
    assert of_task[3]["args"].keys() == {"id", "model"}
    assert result_hash("zebrawork") not in str(everything)


def test_a_cursor_holds_through_a_reorg_and_a_rebuild(market, events):
    task = market.delivered()
    head = market.head()
    market.grade(task)
    told, cursor = events(task=task)

    market.reorg(market.head() - head)
    market.grade(task, yes=False)
    since, cursor = events(cursor, task=task)
    assert kinds(since) == ["-WorkGraded", "-Recorded", "Recorded", "WorkGraded"]
    assert [each["takesBack"] for each in since] == [told[-1]["cursor"], told[-2]["cursor"], None, None]
    assert [since[0]["args"]["accepted"], since[-1]["args"]["accepted"]] == [True, False]

    for rebuild in (writing.rebuild, writing.forget):
        rebuild(current_network(), Cursor.load())
        feed.update_feed()
        assert events(cursor) == ([], cursor)
    market.post()
    assert kinds(events(cursor)[0]) == ["Posted"]


def test_a_log_that_the_node_left_out_is_told_when_it_is_found(market, sync, events):
    market.stake()
    market.post()
    sync()
    Event.objects.filter(name="Staked").delete()
    _, cursor = events()
    writing.forget(current_network(), Cursor.load())
    assert kinds(events(cursor)[0]) == ["Staked"]


def test_a_query_that_cannot_be_answered_is_refused(client, sync):
    refusals = {"after=9999": 404, "after=x": 404, "after=-1": 404, "kind=posted": 400, "task=0": 400}
    refusals |= {"task=x": 400, "address=0x1": 400, "cursor=1": 400, f"address=0x{'aA' * 20}": 409}
    assert {query: client.get(f"/api/v1/events/?{query}").status_code for query in refusals} == refusals
