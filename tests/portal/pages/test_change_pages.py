import re

from governance.chain.units import checksum
from tests.support.eventful import hold
from tests.support.market import DAY, HOUR, USDG
from tests.support.reading import read
from tests.support.records import a_change, record_of


def transfer(market, amount):
    return market.executor.call("transfer", market.poster, amount * USDG)


def test_a_queued_change_keeps_its_days_and_labels_each_time(market, sync, client):
    market.force(market.executor.call("setParameters", 6_000, 48 * HOUR, 5, 2 * USDG, 10 * USDG))
    market.queue(transfer(market, 5))
    market.skip(1)
    sync()
    shown = read(client, "/changes/1/")

    assert shown.heading == f"Send 5.00 USDG from the treasury to {checksum(market.poster)}"
    assert shown.lede.startswith("Queued. It can run in 1 day 23 hours 59 minutes, unless")
    assert re.search("Queued .* Runs from .* Expires .* in 15 days 23 hours", shown.card("Timeline"))
    assert "No bonded proposal is behind it" in shown.text


def test_a_change_expires_with_no_event(market, sync, client):
    market.queue(transfer(market, 5))
    market.skip(3 * HOUR, mine=False)
    sync()
    assert read(client, "/changes/1/").lede.startswith("Ready to run.")
    market.skip(14 * DAY, mine=False)
    sync()

    assert read(client, "/changes/1/").lede.startswith("Expired.")
    assert len(read(client, "/changes/", state="expired").rows) == 1
    assert (
        read(client, "/changes/", state="ready").rows == read(client, "/changes/", state="queued").rows == []
    )
    assert "Nothing is queued" in read(client, "/").text


def test_a_veto_shuts_the_function_until_it_is_cleared(market, sync, client):
    market.queue(transfer(market, 5))
    market.queue(transfer(market, 6))
    market.queue(market.board.call("setPaused", False))
    market.veto(1, "No purpose is stated.")
    sync()

    assert "No purpose is stated." in read(client, "/changes/1/").card("The veto")
    assert read(client, "/changes/2/").lede.startswith("Shut by a veto. The veto of change 1")
    assert read(client, "/changes/3/").lede.startswith("Queued.")
    assert len(read(client, "/changes/", function="transfer").rows) == 2

    market.skip(60)
    market.send(
        market.executor.call("clearVeto", market.executor.address, "0x" + transfer(market, 5).data[:4].hex()),
        market.admin,
    )
    sync()
    assert "has since cleared the veto" in read(client, "/changes/1/").lede
    assert re.search("Released .* Our keeper runs it", read(client, "/changes/2/").card("Timeline"))


def test_a_breach_is_in_the_first_line_and_the_keeper_says_why_it_waits(market, brain, client):
    market.queue(transfer(market, 500))
    brain()
    shown = read(client, "/changes/1/")
    assert shown.lede.startswith("Queued, in breach.")
    assert "breaches the floor: at most 100.00 USDG" in shown.lede
    assert "Our keeper does not run a change that breaches the constitution." in shown.text


def test_the_values_before_come_from_the_chain_whatever_the_record_says(market, sync, client):
    call = market.board.call("setFee", 500, market.admin)
    other = a_change({"target": market.board.address, "function": "setFee", "args": [100, market.admin]})
    market.execute(market.queue(call, market.decide_change(call, **hold(record_of(other).payload))))
    sync()
    for path in ("/changes/1/", "/decisions/1/"):
        shown = read(client, path)
        assert "the fee from 3% to 5%" in shown.heading
        assert "just before it ran" in shown.text
