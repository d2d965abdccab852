from xml.etree import ElementTree

from governance.chain.units import checksum
from portal.presenters.accounts import agenda_of
from tests.support.market import BRAIN, BRIEF, DAY, HOUR
from tests.support.uploads import hired
from tests.support.visitors import signed_in, words

ATOM = "{http://www.w3.org/2005/Atom}"


def actions(market, address):
    return [item.action for item in agenda_of(address, market.now()).items]


def test_each_side_sees_what_it_can_do_soonest_first(market, sync):
    hired(market, duration=2 * DAY)
    rejected, accepted, ruled = (market.delivered(model=market.worker) for _ in range(3))
    market.grade(ruled)
    market.dispute(ruled)
    market.rule(ruled, yes=False)
    market.grade(rejected, yes=False)
    market.grade(accepted)
    sync()
    assert actions(market, market.worker) == ["Check the grade", "Check the ruling", "Deliver"]
    assert actions(market, market.poster) == ["Check the grade"]
    assert "3 things need your action." in words(signed_in(market.worker), "/me/")
    market.skip(7 * HOUR)
    assert actions(market, market.poster) == ["Finalize", "Finalize"]


def test_stakes_bonds_and_queued_changes_are_on_the_agenda(market, sync):
    market.stake(amount=600 * BRAIN)
    market.send(market.staking.call("requestUnstake", 100 * BRAIN), market.worker)
    market.propose(market.board.call("setPaused", True))
    market.queue(market.board.call("setPaused", False))
    sync()
    assert actions(market, market.worker) == ["Apply"]
    assert actions(market, market.guardian) == ["Review"]
    assert actions(market, market.proposer) == []
    market.skip(8 * DAY)
    assert actions(market, market.worker) == ["Withdraw", "Apply"]
    assert actions(market, market.proposer) == ["Reclaim the bond"]


def test_any_address_can_be_looked_up_without_signing_in(market, sync, client):
    assert "look up an address" in words(client, "/me/")
    found = client.get(f"/me/?address=+{checksum(market.poster)}")
    assert "Nothing needs this account's action." in words(client, found["Location"])
    assert "An address is 0x followed by" in words(client, "/me/?address=0x12")


def test_the_feed_is_valid_xml_whatever_a_title_holds(market, sync, client):
    task = hired(market, brief=BRIEF | {"title": "]]> <b>&\x00\x0b\ud800\uffff\u202e"})

    def entries():
        sync()
        response = client.get(f"/accounts/{market.worker}/feed.atom")
        assert response["Content-Type"].startswith("application/atom+xml")
        found = ElementTree.fromstring(response.content).iter(f"{ATOM}entry")
        return {entry.findtext(f"{ATOM}id"): entry.findtext(f"{ATOM}title") for entry in found}

    ((first, title),) = entries().items()
    assert title.startswith("Deliver. Task 1: ]]> <b>&")
    market.submit(task)
    assert first not in entries()
