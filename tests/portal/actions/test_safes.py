"""The owners of a real 2-of-3 Safe sign in turn, and the admin's powers."""

import json

import pytest

from governance.chain.identifiers import ZERO_ADDRESS
from governance.chain.reverts import Revert
from governance.chain.safe import read_safes
from governance.chain.units import checksum
from governance.guardian.safes import SafeFollower
from governance.models import Alert, SafeSignature, SafeTransaction
from tests.support.api import sign_in
from tests.support.guarding import call_in, dropped_by_a_reorg, fee, is_vetoed, safe_behind_the_gate
from tests.support.market import BRAIN, DAY, on_the_old_release
from tests.support.reading import read
from tests.support.safe import Safe
from tests.support.wallet import sign_typed_data

VETO, PAUSE, LIST = "/actions/veto/1/", "/actions/pause/", "/api/v1/guardian/signing/"


@pytest.fixture
def safe(market, sync):
    return safe_behind_the_gate(market)


def alerts():
    return list(Alert.objects.under("safe:").order_by("id"))


@pytest.mark.slow
def test_two_owners_sign_a_veto_in_turn_and_a_stranger_sends_it(act, market, safe, client):
    first, _, last = safe.owners
    market.queue(fee(market, 900))
    market.node.request("anvil_setBalance", safe.address, hex(10**18))
    assert "unpaus" not in act(VETO, market.poster, reason="No.").blocker
    page = act(VETO, last, reason="Too high, @everyone.")
    shown = page.context["safe_message"].hash
    assert shown == safe.hash_of(market.gate.call("veto", 1, "Too high, @everyone."))
    assert shown in page.text
    sending = page.sign()
    (told,) = alerts()
    assert (told.title, told.severity) == ("Veto change 1: 1 of 2 signed", "critical")
    assert told.link.endswith("/changes/1/")
    assert "@everyone" not in told.body
    assert "Add your signature" in read(client, "/changes/1/").card("Waiting for the Safe's owners")
    assert "Veto change 1" in read(client, f"/accounts/{first}/").text
    assert act(sending, market.poster).blocker.startswith("It needs 1 more signature.")
    assert (
        read(client, "/guardian/signing/", transaction=shown).lede
        == "Needs signatures. 1 of 2 signed so far."
    )

    assert "signed this with other values" in act(VETO, first, reason="My own words.").text
    assert act(VETO, first).sign() == sending
    (listed,) = client.get(LIST).json()["results"]
    assert (listed["state"], listed["signatures"].keys()) == ("ready", {first, last})
    assert not is_vetoed(market, 1)
    assert act(sending, market.poster).sign() == "/changes/1/"
    assert is_vetoed(market, 1)
    assert "Send it" not in read(client, "/changes/1/").text
    assert market.node.balance(safe.address) == 10**18
    assert act(sending, market.poster).blocker == "The Safe has run it."
    assert client.get(LIST).json()["results"] == []


@pytest.mark.slow
def test_only_an_owners_signature_over_this_very_transaction_is_kept(market, safe, client, sync):
    sync()
    owner, body = safe.owners[0], {"from": safe.owners[0], "reason": "Wait."}

    def ask(**more):
        return client.post("/api/v1/transactions/pause/", body | more, "application/json")

    offered = ask().json()["signFirst"]
    assert offered["method"] == "eth_signTypedData_v4"
    signature = sign_typed_data(market.keys[owner], offered["message"])
    for wrong in (
        {"signature": sign_typed_data(market.keys[market.poster], offered["message"])},
        {"signature": signature, "reason": "Another reason."},
        {"signature": signature, "from": market.poster},
        {"signature": signature[:-2] + "1f"},
        {"signature": "0x" + "00" * 65},
        {"signature": "no"},
    ):
        assert ask(**wrong).status_code == 409, wrong
    assert not SafeTransaction.objects.exists()
    # As some hardware wallets give it, and then once more.
    for given in (f"{signature[:-2]}{int(signature[-2:], 16) - 27:02x}", signature):
        assert ask(signature=given).json()["steps"] == []
    assert SafeSignature.objects.get().signature == signature
    assert len(alerts()) == 1
    assert client.get(LIST).json()["results"][0]["typedData"] == json.loads(offered["message"])


@pytest.mark.slow
def test_when_the_nonce_moves_the_owners_are_told_and_sign_again(act, market, safe, client):
    follower, (first, second, _) = SafeFollower(market.node), safe.owners
    market.queue(fee(market, 900))
    stale = act(VETO, first, reason="No.").sign()
    reviewed_before = act(VETO, second)
    act(PAUSE, first, reason="Wait.").sign()
    pausing = act(PAUSE, second, reason="Wait.").sign()
    with dropped_by_a_reorg(market):
        safe.execute(market.gate.call("setPaused", True, "Wait."))
        follower.step()
        assert SafeTransaction.objects.get(action="pause").state == "sent"
    follower.step()
    act(pausing, market.poster).sign()
    follower.step()
    assert [each.title for each in alerts() if "again" in each.title] == ["Veto change 1: sign again"]
    assert "Sign it again" in read(client, "/guardian/").card("Waiting for the Safe's owners")
    assert "must sign this one again" in act(stale, second).blocker
    assert reviewed_before.press()["refusal"].startswith("Something has changed")

    fresh = act(act(stale, second).context["signing_url"], second).sign()
    assert [each["hash"] in fresh for each in client.get(LIST).json()["results"]] == [True]
    assert act(VETO, first).sign() == fresh != stale

    # The watcher is quicker. The Safe's call then reverts whole, and uses up no nonce.
    market.send(market.gate.call("veto", 1, "First."), market.watcher)
    row = SafeTransaction.objects.waiting().get()
    with pytest.raises(Revert):
        market.send(row.message.execution(row.signed), market.poster)
    assert read_safes(market.node, [safe.address])[0].nonce == 1
    assert "already been vetoed" in act(fresh, market.poster).blocker
    follower.step()
    assert client.get(LIST).json()["results"] == []


def test_signatures_for_the_admins_powers_reach_only_an_owner_who_has_signed_in(act, market, client, sync):
    safe, new = Safe(market), market.new_account()
    market.send(market.log.call("transferOwnership", safe.address), market.admin)
    safe.execute(market.log.call("acceptOwnership"))
    for owner in safe.owners[:2]:
        sending = act("/actions/replace-brain/", owner, address=checksum(new)).sign()
    secrets = [each.signature[2:66] for each in SafeSignature.objects.all()]
    body = {"from": safe.owners[0], "transaction": SafeTransaction.objects.get().hash}
    sign_in(client, market.poster)
    posing = act(sending, safe.owners[0])
    assert "sign in on its page as an owner" in posing.blocker
    answers = [
        posing.response,
        client.post(posing.url, posing.fields | {"reviewed": " ".join(posing.context["reviewed"])}),
        client.post("/api/v1/transactions/send-from-safe/", body, "application/json"),
        *map(client.get, (LIST, "/guardian/", f"/accounts/{safe.owners[2]}/")),
    ]
    assert not [each for each in answers for secret in secrets if secret in each.text]

    sign_in(client, safe.owners[2])
    page = act(sending, safe.owners[2])
    assert all(secret in page.text for secret in secrets)
    assert page.sign() == "/guardian/"
    assert market.read(market.log.call("brain")) == new


def test_an_admin_with_a_plain_key_uses_each_power(act, market, client):
    def use(name, sender=market.admin, **typed):
        page = act(f"/actions/{name}/", sender, **typed)
        page.sign()
        return f"{page.prepared.plan.description} {page.warnings}"

    market.enrol()
    market.grade(market.delivered())
    new, last = "0x" + "77" * 20, market.read(market.log.call("count"))
    assert "Replace it first" in act("/actions/void-decisions/", market.admin, first=last).blocker
    assert "no other seat" in act("/actions/replace-brain/", market.admin, address=market.watcher).blocker
    assert act("/actions/replace-brain/", market.guardian, address=new).blocker.startswith("Only the")
    assert "no gas money" in use("replace-brain", address=new)
    assert f"voids decisions {last - 1} to {last}" in use("void-decisions", first=last - 1)
    assert market.read(market.log.call("isVoid", last))

    assert "Change one" in act("/actions/set-stake-terms/", market.admin).blocker
    said = use("set-stake-terms", min_stake="600")
    assert said.startswith("Minimum stake: 600 BRAIN, in place of 500 BRAIN. This")
    assert said.endswith("until they stake more: 1.")
    assert market.read(market.staking.call("minStake")) == 600 * BRAIN
    file = client.get(
        "/guardian/safe/set-bond-terms/", {"bond": "7", "decide_within": "1 day", "download": 1}
    )
    assert call_in(file.content).data == market.bonds.call("setConfig", 7 * BRAIN, DAY).data
    use("set-bond-terms", bond="7")
    assert market.read(market.bonds.call("bond")) == 7 * BRAIN

    use("name-watcher", market.guardian, address="")
    assert market.read(market.gate.call("watcher")) == ZERO_ADDRESS
    assert "the watcher can no longer" in use("replace-guardian", address=market.proposer)
    assert market.read(market.board.call("guardian")) == market.proposer
    assert "can be no watcher" in act("/actions/name-watcher/", market.proposer, address=new).blocker


@on_the_old_release
def test_an_older_set_cannot_void(act, market):
    assert "cannot void" in act("/actions/void-decisions/", market.admin, first=1).blocker
