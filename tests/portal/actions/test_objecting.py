"""Objections, from the form to the desk and the digest, on a real chain."""

from datetime import timedelta

import pytest
from django.db.models import F

from governance.chain.signing import recover_signer
from governance.guardian.announcer import Announcer
from governance.guardian.objections import refresh_stakes
from governance.models import Alert, Objection
from tests.support.browser import PHONE, axe_violations, overflow
from tests.support.guarding import fee
from tests.support.market import BRAIN, HOUR
from tests.support.reading import read
from tests.support.wallet import Wallet

TO_PROPOSAL, TO_CHANGE = "/actions/object-to-proposal/1/", "/actions/object-to-change/1/"
EARLY, RUDE = "Zeppelin <b>fees</b>\nare fine, @everyone.", "Buy my coin."


def holder(market, amount):
    account = market.new_account()
    held = market.read(market.brain_token.call("balanceOf", account))
    market.send(market.brain_token.call("transfer", market.poster, held), account)
    market.send(market.brain_token.call("transfer", account, amount * BRAIN), market.poster)
    return account


def listed(client, path="/api/v1/changes/1/objections/"):
    return client.get(path).json()["results"]


def post(client, action, sender, **fields):
    return client.post(f"/api/v1/transactions/{action}/", {"from": sender, **fields}, "application/json")


@pytest.mark.slow
def test_objections_follow_a_proposal_to_the_desk_by_stake_and_never_reach_the_judge(
    act, market, brain, jev, client, admin_client
):
    small, large = holder(market, 9), holder(market, 20)
    market.propose(fee(market, 100))
    assert act(TO_PROPOSAL, small, reason=EARLY.replace("\n", "\r\n")).sign() == "/proposals/1/#objections"
    brain()
    assert jev.states
    assert "Zeppelin" not in str(jev.states)
    assert "objected to this already" in act(TO_CHANGE, small, reason="Again.").blocker
    assert "holds BRAIN" in act(TO_CHANGE, holder(market, 0), reason="No.").blocker
    act(TO_CHANGE, large, reason=RUDE).sign()

    first, second = listed(client)
    assert listed(client, "/api/v1/proposals/1/objections/") == [first, second]
    assert (first["stake"], second["reason"]) == (str(20 * BRAIN), EARLY)
    assert recover_signer(second["message"], second["signature"]) == small
    page = client.get("/api/v1/changes/1/objections/?limit=1").json()
    assert client.get(page["next"]).json()["results"] == [second]
    for path in ("/proposals/1/", "/changes/1/", "/changes/1/objections/", "/guardian/"):
        text = read(client, path).text
        assert text.index(RUDE) < text.index("20 BRAIN") < text.index("Zeppelin <b>fees</b>"), path

    # Tokens that move on to object again count once.
    market.send(market.brain_token.call("transfer", market.poster, 20 * BRAIN), large)
    market.post()
    act(TO_CHANGE, market.poster, reason="Too low.").sign()
    refresh_stakes(market.node)
    assert [each["reason"] for each in listed(client)] == ["Too low.", EARLY, RUDE]
    assert "1 task posted" in read(client, "/changes/1/").card("Objections (3)")

    hide = {"objection": first["id"], "because": "Advertising."}
    assert client.post("/changes/1/objections/", hide).status_code == 403
    admin_client.post("/changes/1/objections/", hide)
    assert "Hidden by staff: Advertising." in read(client, "/guardian/").text
    for path in ("/changes/1/", "/changes/1/objections/", "/guardian/", "/api/v1/changes/1/objections/"):
        assert RUDE not in client.get(path).text
    admin_client.post("/changes/1/objections/", {"objection": first["id"], "show": "on"})
    assert listed(client)[-1]["reason"] == RUDE

    market.veto(1)
    assert "has ended" in act(TO_CHANGE, market.worker, reason="Late.").blocker
    assert len(listed(client)) == 3


def test_only_its_signer_makes_or_withdraws_one_and_a_withdrawn_one_cannot_be_sent_again(act, market, client):
    market.queue(fee(market, 100))
    act(TO_CHANGE, market.poster, reason=EARLY).sign()
    (made,) = listed(client)
    replay = {"change": 1, "reason": EARLY, "signature": made["signature"]}
    assert "is not that of" in post(client, "object-to-change", market.worker, **replay).text
    for wrong in ({"signature": "0xzz"}, {"reason": "x" * 1_001}, {"reason": "\ud800"}, {"reason": " "}):
        assert post(client, "object-to-change", market.worker, **replay | wrong).status_code in (400, 409)

    withdrawal = f"/actions/withdraw-objection/?objection={made['id']}"
    assert "Only its signer" in act(withdrawal, market.worker).blocker
    forged = {"objection": made["id"], "signature": made["signature"]}
    assert "is not that of" in post(client, "withdraw-objection", market.poster, **forged).text
    assert act(withdrawal, market.poster).sign() == "/changes/1/#objections"
    assert "these very words" in post(client, "object-to-change", market.poster, **replay).text
    assert listed(client) == []
    act(TO_CHANGE, market.poster, reason="On second thoughts.").sign()
    assert len(listed(client)) == 1


def test_the_guardian_gets_one_digest_an_hour_and_sooner_when_the_change_is_about_to_run(act, market, sync):
    market.queue(fee(market, 100))
    announcer = Announcer(market.network)
    sync()
    announcer.announce()

    def digests(minutes=0):
        Alert.objects.update(raised_at=F("raised_at") - timedelta(minutes=minutes))
        announcer.announce_slow_checks()
        return list(Alert.objects.under("objections:").order_by("id"))

    act(TO_CHANGE, market.poster, reason=EARLY).sign()
    (first,) = digests()
    assert first.title == "1 new objection to change 1"
    assert "Zeppelin" in first.body
    assert "@everyone" not in first.body
    for signer in (market.worker, market.proposer):
        act(TO_CHANGE, signer, reason="No.").sign()
    assert len(digests(minutes=30)) == 1
    assert "Change 1: 2 new, 3 in all." in digests(minutes=31)[1].body
    market.skip(HOUR + 60)
    act(TO_CHANGE, holder(market, 1), reason="No.").sign()
    assert (len(digests()), len(digests(minutes=6)), len(digests(minutes=90))) == (2, 3, 3)


@pytest.mark.browser
@pytest.mark.django_db(transaction=True)
def test_a_holder_objects_and_withdraws_on_a_phone(page, live_server, market, sync):
    from playwright.sync_api import expect

    market.queue(fee(market, 100))
    wallet = Wallet(page, market.node, {market.poster: market.keys[market.poster]})
    sync()
    page.set_viewport_size(PHONE)
    page.goto(live_server.url + "/changes/1/")
    page.get_by_role("link", name="Object", exact=True).click()
    wallet.connect()
    page.get_by_label("Your reason").fill(EARLY + "x" * 80)
    page.click("#review:not([data-stale]) #sign")
    expect(page.locator("#objections")).to_contain_text("Zeppelin <b>fees</b>", timeout=60_000)
    for path in ("/guardian/", "/changes/1/objections/", "/", "/changes/1/"):
        page.goto(live_server.url + path)
        assert (overflow(page), axe_violations(page)) == (0, []), path
    page.get_by_role("link", name="Withdraw your objection").click()
    page.click("#review:not([data-stale]) #sign")
    expect(page.locator("#objections")).to_contain_text("Nobody has objected", timeout=60_000)
    assert Objection.objects.get().withdrawn
