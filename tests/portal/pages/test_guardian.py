import html
from xml.etree import ElementTree

import pytest
from icalendar import Calendar

from governance.chain.reverts import Revert
from governance.chain.units import checksum
from governance.guardian.safes import SafeFollower
from governance.models import Acceptance, Change
from portal.actions.plans import Refusal, Situation
from portal.actions.preparing import prepare
from portal.actions.registry import ACTIONS
from tests.support.api import sign_in
from tests.support.guarding import (
    BREACH,
    call_in,
    entry,
    fee,
    is_vetoed,
    queue_with_soothing_text,
    safe_behind_the_gate,
    seat,
)
from tests.support.market import DAY, USDG, on_the_old_release
from tests.support.reading import read
from tests.support.safe import Safe


def text(response):
    return html.unescape(response.content.decode())


@pytest.fixture
def act(market, sync):
    """Prepare an action as its page would, send it, and give its plan."""

    def act(name, sender, change=None, reason="Because."):
        sync()
        situation = Situation(market.contracts, sender, change and Change.find(1, change))
        prepared = prepare(ACTIONS[name], {"reason": reason}, situation)
        market.send(prepared.steps[0].call, sender)
        return prepared.plan

    return act


def test_the_desk_leads_with_the_call_and_never_asks_the_node(market, sync, client, proxy):
    market.queue(market.board.call("setPaused", False))
    queue_with_soothing_text(market)
    sync()
    page = text(client.get("/guardian/"))
    order = [
        "Change 2 breaches",
        "Raise the fee from 3% to 9%",
        BREACH,
        "Lower the fee",
        "Unpause the task board",
    ]
    assert [page.index(words) for words in order] == sorted(page.index(words) for words in order)
    assert "Not simulated yet" in page
    assert client.get("/guardian/safe/veto/2/?reason=No&download=1").status_code == 200
    assert proxy.calls == []


def test_a_changes_own_page_offers_the_veto_and_afterwards_says_what_is_shut(market, sync, client):
    market.queue(fee(market, 900))
    sync()
    assert "/actions/veto/1/" in text(client.get("/changes/1/"))
    assert "/guardian/safe/veto/1/" in text(client.get("/actions/veto/1/"))
    assert "Raise the fee from 3% to 9%" in text(client.post("/actions/veto/1/", {"reason": ""}))
    market.veto(1)
    sync()
    page = text(client.get("/changes/1/"))
    assert "/actions/veto/1/" not in page
    assert "/actions/clear-veto/1/" in page


def test_an_expired_change_leaves_the_desk(market, sync, client):
    market.queue(fee(market, 900))
    market.skip(15 * DAY, mine=False)
    sync()
    assert "Nothing is queued" in text(client.get("/guardian/"))


def test_only_the_guardians_side_can_accept_and_only_what_was_shown(market, sync, client):
    # On our own network a change that is queued by hand is suspicious, and would need a confirmation.
    market.configure(operated=False)
    market.queue(fee(market, 200))
    sync()
    form = {"review_key": entry(1).review_key}
    assert client.post("/guardian/accept/1/", form).status_code == 403
    sign_in(client, market.poster)
    assert client.post("/guardian/accept/1/", form).status_code == 403
    assert "Accept, and stop" not in text(client.get("/guardian/"))
    sign_in(client, market.guardian)
    assert "Accept, and stop" in text(client.get("/guardian/"))
    client.post("/guardian/accept/1/", {"review_key": "of another change"})
    assert not Acceptance.objects.exists()
    assert "Nothing needs you" in text(client.post("/guardian/accept/1/", form, follow=True))


def test_accepting_a_breach_is_confirmed_stays_on_the_desk_and_can_be_undone(market, sync, client):
    safe = safe_behind_the_gate(market)
    market.queue(fee(market, 900))
    sync()
    SafeFollower(market.node).step()
    sign_in(client, market.poster)
    assert "ccept" not in read(client, "/guardian/").text
    sign_in(client, safe.owners[0])
    assert "Accept, and stop reminders" in read(client, "/guardian/").text
    form = {"review_key": entry(1).review_key}
    assert BREACH in text(client.post("/guardian/accept/1/", form))
    assert not Acceptance.objects.exists()
    client.post("/guardian/accept/1/", form | {"confirmed": "1"})
    desk = read(client, "/guardian/")
    assert "a change that was flagged will run" in desk.lede
    assert "Change 1 breaches the constitution, and was accepted by" in desk.text
    assert "Undo the acceptance" in desk.text
    client.post("/guardian/accept/1/", form | {"undo": "1"})
    assert entry(1).needs_attention


@pytest.mark.parametrize("through_the_gate", [True, False])
def test_two_of_three_owners_veto_pause_and_unpause_from_the_files(market, sync, client, through_the_gate):
    safe = safe_behind_the_gate(market) if through_the_gate else Safe(market)
    if not through_the_gate:
        seat(market, safe.address)
    market.queue(fee(market, 900))
    sync()

    def download(path):
        response = client.get(f"/guardian/safe/{path}/", {"reason": "Too high ✋", "download": 1})
        assert response.json()["meta"]["createdFromSafeAddress"] == checksum(safe.address)
        return call_in(response.content)

    call = download("veto/1")
    assert call.to == (market.gate if through_the_gate else market.executor).address
    assert call.data.hex() in text(client.get("/guardian/safe/veto/1/", {"reason": "Too high ✋"}))
    with pytest.raises(Revert):
        safe.execute(call, signers=1)
    safe.execute(call)
    assert is_vetoed(market, 1)
    for name in ("pause", "unpause"):
        safe.execute(download(name))
        sync()
        assert market.read(market.board.call("paused")) is (name == "pause")
    assert client.get("/guardian/safe/veto/1/?reason=Again&download=1").status_code == 409


def test_the_safe_page_says_what_is_shut_before_a_reason_and_gives_no_file_without_one(market, sync, client):
    market.queue(market.board.call("setWorkerAllowed", market.worker, True))
    sync()
    assert "every application stops" in text(client.get("/guardian/safe/veto/1/"))
    refused = client.get("/guardian/safe/veto/1/?reason=+&download=1")
    assert refused["Content-Type"].startswith("text/html")
    assert "required" in text(refused)


def test_a_veto_names_what_it_stops_and_clearing_it_names_what_is_released(market, act):
    first, _ = market.queue(fee(market, 200)), market.queue(fee(market, 900))
    assert (
        "It also stops change 2: Raise the fee from 3% to 9%." in act("veto", market.watcher, first).warnings
    )
    with pytest.raises(Refusal, match="already been vetoed"):
        act("veto", market.guardian, first)
    with pytest.raises(Refusal, match="Only the admin"):
        act("clear-veto", market.guardian, first)
    (released,) = act("clear-veto", market.admin, first).warnings
    assert released.startswith("It releases change 2")
    assert released.endswith(BREACH)
    with pytest.raises(Refusal, match="No veto shuts"):
        act("clear-veto", market.admin, first)


@on_the_old_release
def test_a_pause_says_first_that_changes_go_on_and_then_whose_work_is_refunded(market, act):
    market.delivered(bounty=10 * USDG)
    plan = act("pause", market.watcher)
    assert plan.description.startswith("A pause does not stop queued changes.")
    assert "task 1 is refunded" in plan.warnings[0]
    with pytest.raises(Refusal, match="watcher cannot unpause"):
        act("unpause", market.watcher)
    act("unpause", market.guardian)
    assert market.read(market.board.call("paused")) is False


def test_the_feeds_list_each_change_by_its_call_and_cancel_a_vetoed_one(market, sync, client):
    market.veto(market.queue(market.board.call("setPaused", False)))
    queue_with_soothing_text(market)
    sync()
    feed = ElementTree.fromstring(client.get("/guardian/feed.atom").content)
    assert [title.text for title in feed.findall("{*}entry/{*}title")] == [
        "Change 2 (queued, breaches the constitution): Raise the fee from 3% to 9%",
        "Change 1 (vetoed): Unpause the task board",
    ]
    queued, vetoed = Calendar.from_ical(client.get("/guardian/calendar.ics").content).walk("VEVENT")
    assert queued.decoded("dtstart").timestamp() == entry(2).change.eta
    assert BREACH in queued["description"]
    assert (queued["status"], vetoed["status"]) == ("CONFIRMED", "CANCELLED")
    assert (len(queued.walk("VALARM")), len(vetoed.walk("VALARM"))) == (1, 0)
