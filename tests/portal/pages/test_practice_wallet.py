import pytest
from django.test import Client

from governance.chain.signing import recover_signer

pytestmark = pytest.mark.django_db
URL = "/accounts/practice-wallet/"


def signing(account):
    return {"method": "personal_sign", "from": account, "data": "0x" + b"hello".hex()}


def test_it_signs_and_sends_as_a_practice_account(client, market):
    assert recover_signer("hello", client.post(URL, signing(market.poster)).json()["result"]) == market.poster
    call = market.usdg.call("approve", market.admin, 5)
    fields = {"method": "eth_sendTransaction", "from": market.poster, "to": call.to, "data": call.data.hex()}
    market.node.wait_for(client.post(URL, fields).json()["result"])
    assert market.read(market.usdg.call("allowance", market.poster, market.admin)) == 5


def test_it_does_not_lend_the_brains_key_or_pass_on_other_methods(client, market):
    assert client.post(URL, signing(market.brain)).status_code == 403
    assert client.post(URL, signing(market.poster) | {"method": "evm_mine"}).status_code == 400


def test_it_needs_the_pages_token(market):
    client = Client(enforce_csrf_checks=True)
    assert client.post(URL, signing(market.poster)).status_code == 403
    token = client.get("/accounts/token/").json()["token"]
    assert client.post(URL, signing(market.poster) | {"csrfmiddlewaretoken": token}).status_code == 200


def test_it_is_refused_and_not_offered_on_any_other_network(client, market):
    assert "Practice accounts" in client.get("/accounts/login/").text
    market.configure(practice=False)
    assert client.post(URL, signing(market.poster)).status_code == 403
    assert "Practice accounts" not in client.get("/accounts/login/").text
