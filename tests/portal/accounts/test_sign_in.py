from datetime import timedelta

import pytest
from django.test import Client

from governance.chain.signing import Signer
from portal.accounts.models import Challenge, User
from tests.support.safe import Safe

pytestmark = pytest.mark.django_db


def challenge(client, address, **options):
    return client.post("/accounts/challenge/", {"address": address}, **options).json()


def answer(client, asked, signature, **options):
    return client.post("/accounts/sign-in/", {"nonce": asked["nonce"], "signature": signature}, **options)


def signed_in(client):
    return (
        User.objects.filter(id=client.session.get("_auth_user_id")).values_list("address", flat=True).first()
    )


@pytest.fixture
def key(market):
    return Signer(market.keys[market.worker])


def test_a_wallet_signs_in_and_out(client, key):
    asked = challenge(client, key.address)
    assert answer(client, asked, key.sign_message(asked["message"])).status_code == 200
    assert signed_in(client) == key.address
    assert not User.objects.get().has_usable_password()
    client.post("/accounts/sign-out/")
    assert signed_in(client) is None


def test_the_message_is_one_that_an_independent_parser_accepts(client, key, market, settings):
    from siwe import SiweMessage

    settings.PORTAL_URL = "https://portal.example"
    asked = challenge(client, key.address)
    SiweMessage.from_message(asked["message"]).verify(
        key.sign_message(asked["message"]),
        domain="portal.example",
        uri="https://portal.example/",
        chain_id=market.network.chain_id,
        nonce=asked["nonce"],
        strict=True,
    )


def test_a_nonce_works_once_and_not_after_an_hour(client, key):
    used, old = challenge(client, key.address), challenge(client, key.address)
    answer(client, used, key.sign_message(used["message"]))
    row = Challenge.objects.get()
    Challenge.objects.update(issued_at=row.issued_at - timedelta(minutes=61))
    for asked in (used, old):
        refusal = answer(Client(), asked, key.sign_message(asked["message"]))
        assert "expired or was already used" in refusal.json()["error"]


@pytest.mark.parametrize(("ours", "theirs"), [("testserver", "other.example"), ("Chain ID: ", "Chain ID: 1")])
def test_a_signature_for_another_site_or_chain_is_refused(client, key, ours, theirs):
    asked = challenge(client, key.address)
    assert answer(client, asked, key.sign_message(asked["message"].replace(ours, theirs))).status_code == 403
    assert signed_in(client) is None


@pytest.mark.parametrize("signature", ["", "0x", "0x123", "junk", "0x" + "00" * 65])
def test_what_is_no_signature_is_refused(client, key, signature):
    assert answer(client, challenge(client, key.address), signature).status_code == 403


def test_another_accounts_signature_is_refused(client, key, market):
    asked = challenge(client, market.poster)
    assert answer(client, asked, key.sign_message(asked["message"])).status_code == 403


def test_a_safe_signs_in_with_two_owners_and_not_with_one(client, market):
    safe = Safe(market)
    asked = challenge(client, safe.address)
    assert answer(client, asked, safe.sign_message(asked["message"], signers=1)).status_code == 403
    asked = challenge(client, safe.address)
    signature = safe.sign_message(asked["message"])
    assert len(signature) == 2 + 2 * 130
    answer(client, asked, signature)
    assert signed_in(client) == safe.address


def test_signing_in_is_throttled(client, key, settings):
    settings.RATE_LIMITS = settings.RATE_LIMITS | {"sign-in": 2}
    statuses = [client.post("/accounts/challenge/", {"address": key.address}).status_code for _ in range(3)]
    assert statuses == [200, 200, 429]


def test_staff_sign_in_with_a_password_and_are_not_sent_off_the_site(client, market):
    User.objects.create_user("operator", password="right", is_staff=True)
    fields = {"username": "operator", "next": "https://other.example/"}
    assert client.post("/accounts/login/", fields | {"password": "wrong"}).context["form"].errors
    assert client.post("/accounts/login/", fields | {"password": "right"}).url == "/operator/"
