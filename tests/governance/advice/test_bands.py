import pytest
from django.test import Client

from governance.advice.bands import band_deliveries, visible_band
from governance.advice.recurring import switch
from governance.models import Task
from governance.models.advice import DeliveryBand
from portal.accounts.models import User


@pytest.fixture
def banded(sync, jev):
    """Call it to band what is new. Work that says "sure" overclaims, and the rest is sound."""
    jev.answer([0, 0, 0, 1])
    jev.answer(lambda state, question: [1, 0, 0, 0] if "sure" in str(state) else None, name="claim_support")
    jev.answer(0.05, name="self_reported_gaps")
    switch("bands", on=True)

    def banded():
        sync()
        band_deliveries()

    return banded


def band(number, viewer=None):
    found = visible_band(Task.find(1, number), viewer)
    return found and found.band


def accepted(market, text):
    task = market.delivered(text)
    market.grade(task)
    return task


def queue(client):
    return [(task.number, found and found.band) for task, found in client.get("/review/").context["rows"]]


def test_nothing_is_asked_while_it_is_off_nor_later_about_what_settled_meanwhile(market, banded, jev):
    banded()
    switch("bands", on=False)
    settled = accepted(market, "13")
    market.finalize(settled)
    open_task = accepted(market, "17")
    banded()
    assert not jev.requests
    switch("bands", on=True)
    banded()
    banded()
    assert (band(settled), band(open_task), len(jev.requests)) == (None, "PRE_PASS", 1)


def test_a_band_is_seen_only_by_those_who_may_see_the_work(market, banded, staff, client):
    task = market.delivered("I am sure it is 12.", model=market.enrol())
    market.grade(task, yes=False)
    banded()

    def signed_in(address):
        browser = Client()
        browser.force_login(User.objects.create_user(address, address=address))
        return browser

    readers = [signed_in(market.worker), signed_in(market.poster), staff, client]
    assert ["Likely weak" in reader.get(f"/tasks/{task}/").text for reader in readers] == [
        True,
        False,
        False,
        False,
    ]
    assert queue(staff) == []


def test_the_queue_is_weakest_first_and_ends_with_the_dispute_window(market, banded, sync, client):
    sound, weak, broken = (accepted(market, text) for text in ("13", "I am sure.", "```json\n{\n```"))
    market.dispute(accepted(market, "I am sure of it."))
    banded()
    waiting = accepted(market, "19")
    sync()
    assert queue(client) == [(broken, "FAIL"), (weak, "LIKELY_WEAK"), (sound, "PRE_PASS"), (waiting, None)]
    market.skip(market.task(sound)["disputeWindow"] + 60)
    sync()
    assert queue(client) == []


def test_unconfirmed_work_is_not_in_the_queue(market, banded, sync, client):
    market.configure(confirmations=5)
    task = accepted(market, "I am sure.")
    banded()
    assert client.get("/review/").context["page"].items == []
    market.mine(5)
    sync()
    assert queue(client) == [(task, "LIKELY_WEAK")]


def test_after_a_reorg_other_work_gets_its_own_band(market, banded, sync):
    task = market.post()
    market.hire(task)
    head = market.head()
    market.submit(task, "I am sure.")
    market.grade(task)
    banded()
    market.reorg(market.head() - head)
    market.submit(task, "13")
    market.grade(task)
    sync()
    assert band(task) is None
    banded()
    assert band(task) == "PRE_PASS"


def test_an_outage_needs_review_and_is_tried_again_a_few_times(market, banded, jev):
    task = accepted(market, "13")
    jev.fail(400, times=99)
    for _ in range(6):
        banded()
        DeliveryBand.objects.exclude(due_at=None).update(due_at=0)
    assert (band(task), len(jev.requests)) == ("NEEDS_REVIEW", 4)


def test_a_band_waits_for_the_brains_own_run(market, banded, brain):
    task = market.delivered("13")
    banded()
    assert DeliveryBand.objects.get().band == ""
    brain()
    banded()
    assert band(task) == "PRE_PASS"
