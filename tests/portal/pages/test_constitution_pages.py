from decisions.questions import wording
from governance.archive.constitutions import note_version
from governance.models import Constitution
from tests.support.market import on_the_old_release
from tests.support.reading import read


def test_the_rules_and_floors_show_before_any_change_has_used_them(sync, client):
    shown = read(client, "/constitution/")
    assert shown.card("The rules, version 1")
    assert "Fee: at most 5%" in shown.all(".badge")
    assert "Fee: 3% Keeps to the floor: at most 5%" in shown.all("li")
    assert not Constitution.objects.exists()


def test_a_live_setting_past_its_floor_is_marked(market, sync, client):
    market.force(market.board.call("setFee", 900, market.admin))
    sync()
    assert "Fee: 9% Breaches the floor: at most 5%" in read(client, "/constitution/").all("li")


@on_the_old_release
def test_an_earlier_version_stays_as_it_was(market, brain, client):
    market.propose(market.board.call("setPaused", True))
    brain()
    first = Constitution.objects.get()
    market.configure(floors={**market.network.floors, "maxFeeBps": 400})

    assert "at most 4%" in read(client, "/constitution/").card("The rules, version 2")
    earlier = read(client, f"/constitution/{first.hash}/")
    assert "This version is not in force." in earlier.text
    assert "at most 5%" in earlier.card("The rules, version 1")
    assert earlier.all(".badge").count("Changed or dropped since") == 1
    assert client.get(f"/constitution/0x{'0' * 64}/").status_code == 404


@on_the_old_release
def test_a_watched_network_shows_only_rules_read_from_its_records(market, sync, client):
    market.configure(operated=False, practice=False)
    assert "No version is known yet" in read(client, "/constitution/").text
    note_version(["<b>Be fair.</b>\u202e"], 7, 1)
    assert "<b>Be fair.</b>" in read(client, "/constitution/").card("The rules, version 7")


def test_the_questions_page_has_the_words_that_are_sent(market, brain, jev, client):
    market.propose(market.board.call("setPaused", True))
    market.delivered()
    brain()
    shown = read(client, "/questions/")
    assert len(jev.requests) == 2
    for request in jev.requests:
        assert request["questions"]["decision"]["instructions"] in shown.all("blockquote")
    assert wording.EXECUTION in shown.all("blockquote")
    assert "Grade 70% The work is rejected." in shown.rows
