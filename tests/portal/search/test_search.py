import pytest

from governance.archive.briefs import fetch_brief
from governance.chain.network import current_network
from governance.chain.units import checksum, short_address
from governance.mirror import writing
from governance.models import Cursor, StoredBrief, Task
from portal.presenters.search import search
from portal.search import finding, indexing
from portal.search.models import Posting
from tests.support.guarding import fee
from tests.support.market import BRIEF
from tests.support.visitors import words


@pytest.fixture
def find(sync):
    def find(query):
        sync()
        indexing.update_index()
        return [hit.label for hit in search(query).hits]

    return find


def titled(market, title):
    return market.post(BRIEF | {"title": title})


def test_an_id_is_found_however_it_is_written(market, find):
    market.delivered()
    assert find("1") == find(" #1 ") == ["Task 1", "Decision 1"]
    assert find("task 1") == find("Task #1") == ["Task 1"]
    assert find("task 2") == find("9" * 100) == []


def test_hashes_and_addresses_are_found_in_any_case(market, find, client):
    task, asked, record = market.post(), "0x" + "ab" * 32, "0x" + "cd" * 32
    market.hire(task, market.enrol(), input_hash=asked, payload_hash=record)
    sent = market.submit(task).transaction_hash
    assert find(asked.upper()) == find(record[2:]) == ["Decision 1"]
    assert find(sent) == find(market.task(task)["briefHash"]) == ["Task 1"]
    assert find(market.contracts.task_subject(task)) == ["Decision 1", "Task 1"]
    assert find(market.task(task)["resultHash"]) == []
    whole = checksum(market.worker)
    assert find(whole.swapcase()) == [f"Worker {whole}", f"Account {whole}"]
    assert client.get("/search/", {"q": sent})["Location"] == "/tasks/1/"


def test_all_words_must_be_in_the_title(market, find):
    for title in ("Résumé of three PAPERS", "Three sonnets", "翻译一首诗"):
        titled(market, title)
    market.apply_to_work(text={"name": "Sonnet mill", "about": "Writes."})
    assert find("three") == ["Task 2", "Task 1"]
    assert find("paper, resume") == ["Task 1"]
    assert find("sonnet") == ["Application 1", "Task 2"]
    assert find("翻译") == ["Task 3"]
    assert find("three haiku") == []


def test_searching_further_back_misses_and_repeats_nothing(market, find, monkeypatch):
    for name, value in (("PAGE", 2), ("WINDOW", 3)):
        monkeypatch.setattr(finding, name, value)
    monkeypatch.setattr(indexing, "BATCH", 2)
    for title in ["red fox"] * 4 + ["red", "fox"] * 3 + ["red fox"]:
        titled(market, title)
    find("")
    pages = [search("red fox")]
    while pages[-1].older:
        pages.append(search("red fox", pages[-1].older))
    assert [hit.label for page in pages for hit in page.hits] == [f"Task {n}" for n in (11, 4, 3, 2, 1)]


def test_the_index_follows_a_reorg_and_a_mirror_that_is_thrown_away(market, find):
    titled(market, "Kept")
    assert find("kept") == ["Task 1"]
    titled(market, "Dropped")
    assert find("dropped") == ["Task 2"]
    market.reorg(2)
    titled(market, "Instead")
    assert (find("dropped"), find("instead"), find("kept")) == ([], ["Task 2"], ["Task 1"])
    writing.forget(current_network(), Cursor.load())
    indexing.update_index()
    assert find("instead") == ["Task 2"]


def test_a_mirror_that_is_read_again_is_indexed_again(market, sync, find):
    titled(market, "Missed")
    find("")
    # As if the node had kept the event back the first time.
    Posting.objects.all().delete()
    writing.forget(current_network(), Cursor.load())
    assert find("missed") == ["Task 1"]


def test_a_title_that_is_fetched_later_is_indexed_then(market, find):
    market.post(
        b'{"title": "Late", "brief": "", "levels": ["a", "b"], "passIndex": 0}', uri="https://x.example/"
    )
    assert find("late") == []
    task = Task.objects.get()
    StoredBrief.objects.create(
        hash=task.brief_hash, body=b'{"title": "Late", "brief": "", "levels": ["a", "b"], "passIndex": 0}'
    )
    fetch_brief(task)
    assert find("late") == ["Task 1"]


def test_the_start_of_a_word_and_its_other_number_are_found(market, find):
    for title in ("Count the retries", "Retry 1200 boxes", "Internationalisation"):
        titled(market, title)
    assert find("retry") == find("retries") == find("ret") == ["Task 2", "Task 1"]
    assert find("box") == find("1200") == ["Task 2"]
    assert find("intern") == find("internationalisation") == ["Task 3"]
    assert find("120") == find("tries") == []


def test_what_the_site_displays_is_found(market, find):
    task = market.delivered()
    market.grade(task)
    market.queue(fee(market, 175))
    title, brief_hash = BRIEF["title"], market.task(task)["briefHash"]
    for shown in (f"Task 1: {title[:8]}…", f"1. {title}", f"Grade of task 1: {title}"):
        assert find(shown)[0] == "Task 1"
    assert [hit.detail for hit in search("task 1").hits] == ["Accepted"]
    [change] = search("change 1").hits
    assert "1.75%" in change.title
    assert find(change.title) == ["Change 1"]
    assert find(short_address(market.poster)) == [f"Account {checksum(market.poster)}"]
    assert find(f"{brief_hash[:10]}…{brief_hash[-6:]}") == ["Task 1"]
    assert find(brief_hash[:30] + "0" * 36) == []


@pytest.mark.parametrize(
    ("query", "said"),
    [
        ("", "What can be searched"),
        ("%00%27%25&before=x", "Nothing found"),
        ("0x1234567890ab", "Nothing found"),
        ("a" * 201, "at most 200 characters"),
    ],
    ids=range(4),
)
def test_junk_gets_a_message(market, sync, client, query, said):
    assert said in words(client, f"/search/?q={query}")
