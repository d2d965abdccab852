from governance.brain import house_tasks
from governance.chain.units import checksum
from tests.support.reading import read


def test_an_empty_network_explains_itself(sync, client):
    shown = read(client, "/")
    assert shown.card("How a task goes")
    assert "Nothing is queued" in shown.text
    assert shown.all(".stat")[0] == "Tasks 0 0 paid, 0 refunded"


def test_home_shows_the_queue_and_totals_over_every_set(market, sync, client):
    paid = market.delivered()
    market.grade(paid)
    market.finalize(paid)
    market.add_set()
    market.post()
    market.queue(market.board.call("setPaused", False))
    sync()
    shown = read(client, "/")

    assert shown.all(".stat") == [
        "Tasks 2 1 paid, 0 refunded",
        "Paid for work 9.70 USDG after 0.30 USDG in fees",
        "In escrow 10.00 USDG for 1 task under way",
        "Decisions 3 recorded on chain",
    ]
    assert "Unpause the task board" in shown.card("Changes 1 queued")
    assert "Adopted. The judge was 90% sure" in shown.card("The latest decision")
    assert "Grade of task 1: Name a prime" in shown.card("Recent decisions")


def test_home_says_what_is_still_needed_until_the_first_paid_hire(market, brain, jev, client, settings):
    def needed():
        brain()
        return read(client, "/").card("Still needed for the first paid hire")

    settings.HOUSE_TASKS = True
    market.force(market.usdg.call("transfer", market.poster, market.balance(market.executor.address)))
    market.allow(market.worker)
    card = needed()
    assert "0 of 2. A hire is a choice" in card
    assert f"{checksum(market.worker)} is allowed, and has yet to stake 500 BRAIN." in card
    assert "No provider is set up" in card
    market.stake()
    market.enrol(market.new_account())
    brain()
    house_tasks.wake_if_wanted(market.network)
    card = needed()
    assert [
        words
        for words in ("Two workers: done", "has 3 more to pass", "holds too little")
        if words not in card
    ] == []
    task = market.post()
    assert "A paid task: done" in needed()
    market.hire(task)
    brain()
    assert "Still needed" not in read(client, "/").text
