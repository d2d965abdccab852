"""The widest numbers and the oddest text, from the chain through the brain to the pages."""

import pytest

from governance.chain.units import checksum
from governance.models import Decision, Task
from tests.support.market import BRIEF
from tests.support.visitors import words


@pytest.mark.slow
def test_decisions_about_text_that_is_not_unicode_still_verify(market, brain, verified):
    market.configure(brain="", trusted_origins=())
    for _ in range(2):
        market.enrol(market.new_account())
    task = market.post_house_task(BRIEF | {"title": "a\0\ud800", "brief": "b\0\ud800"})
    market.propose(market.board.call("setFee", 200, market.admin), uri=b"\xff\xfe\0")
    market.propose(market.board.call("setFee", 100, market.admin), {"title": "\ud800", "rationale": "\0"})
    brain()
    market.submit(task, "13\0")
    brain()
    assert list(verified().values()) == [("match",)] * 4
    assert set(Decision.objects.values_list("stage", flat=True)) == {"hire", "grade", "change"}


def test_the_widest_price_and_deadline_are_exact_on_pages_and_in_the_api(market, sync, client):
    market.enrol(price=2**128 - 1)
    market.post()
    sync()
    Task.objects.update(deadline=2**64 - 1)
    assert "340,282,366,920,938,463,463,374,607,431,768.211455" in words(client, f"/workers/{market.worker}/")
    assert str(2**64 - 1) in words(client, "/tasks/1/")
    assert str(2**64 - 1) in client.get("/api/v1/tasks/1/").text


@pytest.mark.parametrize("hidden", ["\u202e", "\u200f", "\u200b"])
def test_a_hidden_character_in_a_title_is_shown_for_what_it_is(market, sync, client, hidden):
    market.post(BRIEF | {"title": f"a{hidden}b"})
    sync()
    for path in ("/tasks/", "/tasks/1/"):
        assert f"U+{ord(hidden):04X}" in words(client, path)
        assert hidden not in words(client, path)


def test_a_payee_is_shown_whole_wherever_a_change_would_send_it_money(market, sync, client):
    payee = "0xd019" + "5" * 32 + "747b"
    market.propose(transfer := market.executor.call("transfer", payee, 1))
    market.queue(transfer)
    sync()
    for path in ("/proposals/1/", "/changes/1/", "/guardian/"):
        assert checksum(payee) in words(client, path)
