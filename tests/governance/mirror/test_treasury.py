"""The treasury's entries, against the token's own balance."""

import csv
from dataclasses import replace
from decimal import Decimal

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from governance.audit.auditor import Auditor
from governance.chain.network import current_network
from governance.chain.rpc import Node
from governance.mirror import ledger, treasury, writing
from governance.mirror.follower import Follower
from governance.mirror.treasury import TRANSFER, TreasuryFollower
from governance.models import Alert, Cursor, TreasuryDay, TreasuryEntry
from governance.models.events import position
from portal.presenters.treasury import Day, Runway, runway
from tests.support.market import DAY, OLD_RELEASE, USDG
from tests.support.public_node import UNPACED

pytestmark = pytest.mark.django_db


def reading(node):
    """A function that brings the mirror, and then the treasuries, level with that node."""
    follower, treasuries = Follower(current_network(), node), TreasuryFollower(current_network(), node)

    def read():
        follower.catch_up()
        treasuries.catch_up()

    read.follower, read.treasuries = follower, treasuries
    return read


def deposit(market, amount, to=None):
    market.send(market.usdg.call("transfer", to or market.executor.address, amount), market.poster)


def paid(market, **post):
    task = market.delivered(**post)
    market.grade(task)
    market.finalize(task)
    return task


def entries(client, prefix="/api/v1/"):
    listed = client.get(f"{prefix}treasury/entries/").json()["results"][::-1]
    return [(each["kind"], int(each["amount"]), each["task"] or each["change"]) for each in listed]


def stored():
    return [list(model.objects.order_by("id").values()) for model in (TreasuryEntry, TreasuryDay)]


def sheet(client, url):
    return list(csv.DictReader(b"".join(client.get(url).streaming_content).decode("utf-8-sig").splitlines()))


@pytest.mark.parametrize("market", [None, OLD_RELEASE], indirect=True)
def test_every_movement_has_its_cause_and_they_add_up_through_a_reorg_and_a_rebuild(market, client):
    read = reading(market.node)
    assert "Not read yet" in client.get("/treasury/").text
    assert client.get("/api/v1/treasury/").json()["addsUp"] is None
    deposit(market, 7 * USDG)
    deposit(market, 0)
    earning, house = paid(market, bounty=100 * USDG), market.post_house_task()
    market.finalize(house)
    read()
    before, head = stored(), market.head()
    change = market.change(market.executor.call("transfer", market.admin, 5 * USDG))
    market.change(market.executor.call("transfer", market.executor.address, USDG))
    read()

    fee = market.read(market.board.call("feeBps")) * 100 * USDG // 10_000
    assert entries(client) == [
        ("deposit", 1_000 * USDG, None),
        ("deposit", 7 * USDG, None),
        ("fee", fee, earning),
        ("bounty", -2 * USDG, house),
        ("refund", 2 * USDG, house),
        ("transfer", -5 * USDG, change),
    ]
    held, answer = market.balance(market.executor.address), client.get("/api/v1/treasury/").json()
    assert (answer["balance"], answer["days"][-1]["balance"], answer["addsUp"]) == (
        str(held),
        str(held),
        True,
    )
    assert sum(Decimal(row["amount"]) for row in sheet(client, "/api/v1/treasury/entries.csv")) * USDG == held
    assert Decimal(sheet(client, "/api/v1/treasury/days.csv")[-1]["balance"]) * USDG == held
    page = client.get("/treasury/?kind=transfer").text
    assert f'<a href="/changes/{change}/">A transfer by change {change}</a>' in page
    assert "The fee on task" not in page
    assert "The balance at the end of each day." in page

    market.reorg(market.head() - head)
    read()
    assert stored() == before
    TreasuryEntry.objects.update(kind="other", balance=0)
    writing.rebuild(current_network(), Cursor.load())
    assert stored() == before
    writing.forget(current_network(), Cursor.load())
    assert stored() == [[], []]
    read()
    assert stored() == before


def test_a_deposit_that_a_reorg_replaces_goes_though_the_mirror_and_the_balance_stay(market, client):
    read = reading(market.node)
    market.mine(2)
    deposit(market, 3 * USDG)
    read()
    market.reorg(1)
    deposit(market, USDG)
    deposit(market, 2 * USDG)
    read()
    assert [amount for _, amount, _ in entries(client)[1:]] == [USDG, 2 * USDG]


def test_each_set_has_its_own_treasury_and_money_from_before_it_was_made(market, client):
    old = market.contracts
    market.add_set(fee_recipient=old.executor.address)
    # As if its first deposit had come before its contracts did.
    market.configure(sets=(replace(market.contracts, from_block=market.head() + 1), old), operated=False)
    task = paid(market)
    read = reading(market.node)
    read()
    read()
    prefix = f"/sets/{old.board.address}/"
    assert entries(client) == [("deposit", 1_000 * USDG, None)]
    assert entries(client, f"/api/v1{prefix}")[-1][::2] == ("fee", task)
    page = client.get(f"{prefix}treasury/").text
    assert "It belongs to an earlier contract set." in page
    assert f"The fee on task {task} of set 2" in page


def test_a_transfer_that_the_node_hides_fails_the_audit_until_it_shows(market, proxy, client, monkeypatch):
    monkeypatch.setattr(treasury, "backoff", lambda retries, **limits: 0)
    monkeypatch.setattr(treasury, "OVERLAP", 1)
    read = reading(Node(proxy.url, skips=True))
    read()
    deposit(market, 3 * USDG)
    proxy.on(
        "eth_getLogs",
        lambda params, forward: [
            log for log in forward() if log["topics"][0] != TRANSFER or int(log["data"], 16) != 3 * USDG
        ],
    )
    read()
    assert Auditor(read.follower).run().differences == []
    deposit(market, USDG)
    read()
    assert Auditor(read.follower).run().differences == [
        "Treasury of set 1: its entries add up to 1,001.00 USDG,"
        " and the token says that it holds 1,004.00 USDG."
    ]
    assert Alert.objects.get().severity == "critical"
    assert "It does not add up" in client.get("/treasury/").text

    proxy.off("eth_getLogs")
    read()
    assert [amount for _, amount, _ in entries(client)] == [1_000 * USDG, 3 * USDG, USDG]
    assert Auditor(read.follower).run().differences == []


def test_a_public_node_is_asked_little_and_a_deposit_gets_its_blocks_time(market, public_node, monkeypatch):
    deposit(market, USDG)
    market.skip(DAY)
    node = public_node(UNPACED)
    read = reading(Node(node.url))
    read.follower.catch_up()
    node.calls.clear()
    read.treasuries.step(calls_are_free=False)
    assert len(node.calls) <= 7
    for entry in TreasuryEntry.objects.all():
        assert entry.timestamp == int(node.chain.header(entry.block)["timestamp"], 16)
    assert TreasuryEntry.objects.count() == 2

    market.mine(2)
    read.follower.catch_up()
    node.calls.clear()
    read.treasuries.step(calls_are_free=False)
    assert not node.calls
    monkeypatch.setattr(treasury, "WHEN_IDLE", 0)
    read.treasuries.step(calls_are_free=False)
    assert len(node.calls) == 1


def test_the_runway_counts_what_the_market_costs_and_no_deposit_or_transfer():
    terms = {"houseSpendPerDay": 50, "houseTasksPerDay": 10, "maxHouseBounty": 2}
    days = [
        Day(0, {"deposit": 1_000, "bounty": -100}, 900),
        Day(80 * DAY, {"bounty": -100, "refund": 10, "fee": 30, "transfer": -240}, 600),
    ]
    assert runway(days, terms, 90 * DAY) == Runway(20, 30, 2, 300)
    assert runway(days, {}, 200 * DAY) == Runway(None, None, 0, None)
    assert runway([], terms | {"houseTasksPerDay": 0}, DAY) == Runway(0, None, 0, None)


@pytest.mark.skipif(connection.vendor != "sqlite", reason="It reads SQLite's plan.")
def test_the_events_behind_a_page_of_entries_are_looked_up_and_not_scanned_for(db):
    with CaptureQueriesContext(connection) as queries:
        ledger.events_by_transaction(TreasuryEntry(first_event=position(block)) for block in range(0, 200, 2))
    [query] = queries.captured_queries
    with connection.cursor() as cursor:
        assert "SCAN" not in str(cursor.execute(f"EXPLAIN QUERY PLAN {query['sql']}").fetchall())
