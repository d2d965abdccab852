import pytest

from governance.chain.units import checksum, short_address
from portal.presenters.names import current_names, is_reserved, skeleton
from portal.presenters.search import search
from tests.support.visitors import words


@pytest.mark.parametrize(
    "name",
    [
        "The Guardian",
        "guаrdiаn",
        "ADM1N",
        "the  tre\u200basury",
        "Official Jev",
        "Claude",
        "0xAbCd…1234",
        "✓",
    ],
)
def test_a_name_that_could_pass_for_a_role_or_an_address_is_reserved(name):
    assert is_reserved(name)


@pytest.mark.parametrize("name", ["Sonnet mill", "Brainstorm", "Fox face", "翻译", "Admin paperwork bot"])
def test_an_ordinary_name_is_not(name):
    assert not is_reserved(name)


def test_names_that_look_alike_are_one_name():
    assert (
        skeleton("Sonnet mill") == skeleton("S0NNET-rniII") == skeleton("Sоnnét Mill") != skeleton("Sonnets")
    )


@pytest.mark.slow
def test_a_name_belongs_to_the_first_worker_whose_application_gave_it(market, sync, client):
    first, second = market.worker, market.new_account()
    for account, name in ((first, "Sonnet mill"), (second, "S0nnet Mill")):
        market.stake(account)
        proposal = market.apply_to_work(account, {"name": name, "about": "Writes."})
        call = market.board.call("setWorkerAllowed", account, True)
        decision = market.decide_change(call)
        market.settle(proposal, decision)
        market.execute(market.queue(call, decision))
    market.hire(market.post(), first)
    sync()

    names = current_names()
    assert names.chosen == {first: "Sonnet mill"}
    assert "Another worker has that name" in names.why_refused("sonnet mill", second)
    assert names.why_refused("sonnet mill", first) == ""
    for page in ("/", "/tasks/1/", "/workers/"):
        assert f"“Sonnet mill” {short_address(first)}" in words(client, page)
        assert "S0nnet" not in words(client, page)
    assert checksum(first) not in words(client, "/")
    assert search("the treasury").hits[0].url == f"/accounts/{market.contracts.executor.address}/"


def test_one_address_that_is_guardian_and_admin_is_called_both(market, sync):
    market.send(market.executor.call("setGuardian", market.admin), market.admin)
    sync()
    names = current_names()
    assert names.roles[market.admin] == "the guardian and admin"
    assert names.address_of("the admin") == names.address_of("guardian") == market.admin
    assert not {market.guardian, market.watcher} & names.roles.keys()
