"""While the history is being read, nothing that is missing from the mirror is called absent."""

import pytest

from governance.guardian.snapshots import SnapshotReader
from governance.models import Cursor
from tests.support.market import DAY
from tests.support.reading import read

PROGRESS = "Read 42% of the chain's history, with about 3 minutes left."
CLAIMS = (
    "No tasks",
    "No decisions",
    "No workers",
    "No change",
    "Nobody has",
    "Nothing is queued",
    "Nothing needs",
    "Nothing to review",
    "match these filters",
)


def part_way():
    Cursor.objects.update_or_create(id=1, defaults={"current_at": 0, "percent_read": 42, "seconds_left": 200})


def test_every_list_shows_the_progress_in_place_of_its_empty_state(client, market, db):
    part_way()
    lists = (
        "/ /tasks/ /tasks/?status=paid /workers/ /proposals/ /applications/ /changes/ /decisions/ /review/"
    )
    for path in (*lists.split(), f"/accounts/{market.poster}/"):
        shown = read(client, path)
        assert PROGRESS in shown.all(".banner")[-1], path
        assert PROGRESS in shown.text, path
        assert [claim for claim in CLAIMS if claim in shown.text] == [], path
    assert "Nothing found in the history read so far" in read(client, "/search/", q="zeppelin").text


@pytest.mark.parametrize("path", ["tasks/7/", "decisions/7/", "proposals/7/", f"workers/0x{'12' * 20}/"])
def test_what_may_be_in_unread_history_is_asked_for_again_and_not_called_missing(client, sync, path):
    sync()
    assert [client.get(f"{door}{path}").status_code for door in ("/", "/api/v1/")] == [404, 404]
    part_way()
    page, answer = client.get(f"/{path}"), client.get(f"/api/v1/{path}")
    assert (
        (page.status_code, page["Retry-After"]) == (answer.status_code, answer["Retry-After"]) == (503, "5")
    )
    assert "Read 42%" in page.text
    assert "Read 42%" in answer.json()["error"]
    assert client.get("/no-such-page/").status_code == 404


def test_a_deadline_is_not_called_missed_before_what_followed_is_read(client, market, sync):
    market.post()
    market.propose(market.board.call("setFee", 100, market.admin))
    market.skip(30 * DAY)
    market.post()
    sync()
    assert read(client, "/tasks/1/").lede.startswith("Time is up")
    assert read(client, "/proposals/1/").lede.startswith("Expired")

    Cursor.objects.update(percent_read=42)

    for path in ("/tasks/1/", "/proposals/1/"):
        shown = read(client, path)
        assert shown.lede == "Not read yet. What became of it is in history that has not been read yet."
        assert not any("/actions/" in link for link in shown.links)
    assert client.get("/api/v1/tasks/1/").json()["standing"]["overdue"] is False
    assert read(client, "/tasks/2/").lede.startswith("Open.")


def test_a_pending_change_is_on_the_home_page_and_the_guardians_before_any_history(client, market, db):
    market.queue(market.board.call("setPaused", False))
    SnapshotReader(market.network, market.network.active, market.node).take()
    for path in ("/", f"/accounts/{market.guardian}/"):
        assert "/changes/1/" in read(client, path).links, path


@pytest.mark.browser
def test_the_banner_follows_the_sync_and_goes_when_it_ends(page, live_server, sync):
    sync()
    Cursor.objects.update(percent_read=42)
    page.goto(f"{live_server.url}/tasks/")
    for percent, until in ((77, "#behind progress[value='77']"), (None, "#behind:not(:has(.banner))")):
        Cursor.objects.update(percent_read=percent)
        page.evaluate("htmx.trigger(document.body, 'refresh')")
        page.wait_for_selector(until, state="attached")
