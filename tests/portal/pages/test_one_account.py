"""Every list, feed, alert and command gives the same account of what a call did."""

import pytest

from governance.archive.reviews import review_change, review_proposals
from governance.chain.identifiers import house_model_id
from governance.guardian.announcer import Announcer
from governance.models import Alert, Change, Cursor, Proposal
from tests.support.market import DAY, USDG

RISE = "Raise the fee from 1.75% to 2%"


def titles(client, things):
    listed = client.get(f"/api/v1/{things}/").json()["results"][::-1]
    return [each["review"]["title"] if "review" in each else each["title"] for each in listed]


@pytest.mark.slow
def test_a_change_is_told_from_the_values_just_before_it_ran(market, brain, sync, client):
    treasury, announcer = market.executor.address, Announcer(market.network)
    market.force(market.board.call("setFee", 250, treasury))
    for bps in (175, 200):
        market.propose(market.board.call("setFee", bps, treasury))
        brain()
    announcer.announce()
    market.execute(1)
    sync()
    assert "from 2.5% to 2%" not in client.get("/").text

    market.execute(2)
    market.force(market.board.call("setFee", 300, treasury))
    sync()
    announcer.announce()
    for things in ("changes", "proposals", "decisions"):
        assert titles(client, things) == ["Lower the fee from 2.5% to 1.75%", RISE]
    pages = ("/", "/changes/", "/changes/2/", "/proposals/2/", "/decisions/", "/guardian/feed.atom")
    for page in (client.get(path).text for path in pages):
        assert RISE in page
        assert "from 2.5% to 2%" not in page
    assert "just before it ran" in client.get("/changes/2/").text
    assert RISE in Alert.objects.latest("id").title
    assert review_proposals([Proposal.objects.last()], Cursor.load().now)[0].review.title == RISE


def test_a_call_that_never_ran_is_told_by_what_it_would_have_changed(market, sync, client):
    config = market.read(market.board.call("config"))

    def rules(**changed):
        return market.board.call("setConfig", tuple((config | changed).values()))

    market.propose(rules(gradeThresholdBps=7_500))
    market.veto_alone(market.queue(rules(gradeThresholdBps=8_000)))
    market.queue(rules(gradeThresholdBps=8_500))
    market.skip(40 * DAY)
    market.force(rules(minBounty=3 * USDG))
    sync()
    expected = [f"Raise the grade threshold from 70% to {percent}%" for percent in (75, 80, 85)]
    assert titles(client, "proposals") + titles(client, "changes") == expected

    market.send(market.bonds.call("expire", 1), market.proposer)
    sync()
    assert titles(client, "proposals") == expected[:1]


def test_a_worker_and_a_house_model_are_told_from_their_own_past(market, sync):
    claude, gpt = map(house_model_id, ("claude", "gpt"))
    account = market.read(market.registry.call("get", claude))["account"]
    market.force(market.registry.call("setModel", claude, account, USDG, True))
    market.force(market.registry.call("setModel", gpt, account, 3 * USDG, True))
    market.change(market.registry.call("setModel", claude, account, 2 * USDG, True))
    market.change(market.board.call("setWorkerAllowed", market.worker, True))
    sync()
    model, worker = (review_change(each, Cursor.load().now).review for each in Change.objects.order_by("id"))
    assert model.title == "Model claude: raise the price per task from 1.00 USDG to 2.00 USDG"
    assert [(each.before, each.after) for each in worker.compared] == [("no", "yes")]
