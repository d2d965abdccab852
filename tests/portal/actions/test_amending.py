import pytest

from governance.brain.calls import question_on_change
from governance.chain.units import checksum
from governance.constitution.text import hash_of_text
from governance.models import Proposal
from tests.support.amending import FIRST, PAYEE, naming, put_in_force, queue_amendment, with_fee_cap
from tests.support.browser import DESKTOP, PHONE, axe_violations, overflow
from tests.support.market import HOUR, USDG, on_the_old_release
from tests.support.reading import read
from tests.support.wallet import Wallet

EDITOR, WHY = "/constitution/amend/", "Audits need a <b>payee</b>."
OURS = naming(PAYEE, text=with_fee_cap(2)).replace("BrainChain Portal", "Riverside <Guild>")
OURS = OURS.replace('contact = ""', 'contact = "stewards@example.org"')


@pytest.mark.slow
def test_an_amendment_goes_from_the_editor_to_the_desk_and_the_versions_page(act, market, brain, client):
    assert act(EDITOR, market.proposer, rationale=WHY).blocker.startswith("Edit the text.")
    assert "Did you mean fee?" in act(EDITOR, market.proposer, text=FIRST.replace("fee =", "fees =")).text
    page = act(EDITOR, market.proposer, text=OURS.replace("\n", "\r\n"), rationale=WHY)
    assert "Fee at most 5% at most 2%" in page.text
    assert "The fee is 3% now, and would have to be at most 2%." in page.warnings
    assert page.sign() == "/proposals/1/"
    proposal = Proposal.objects.get()
    asked = question_on_change(
        market.network, market.contracts, proposal.target, bytes(proposal.data), proposal.text, market.now()
    )
    assert asked.request == page.context["question"].request
    brain()

    desk = read(client, "/guardian/").text
    assert all(words in desk for words in ("Awaits approval", checksum(PAYEE), 'fee = { max = "2%" }'))
    assert "Riverside" in read(client, "/guardian/safe/approve-amendment/1/").text
    assert client.get("/api/v1/changes/1/").json()["awaitsApproval"]
    assert "Safe" in act("/actions/approve-amendment/1/", market.watcher).blocker
    approving = act("/actions/approve-amendment/1/", market.guardian)
    assert approving.text.index("Fee at most 5% at most 2%") < approving.text.index("What will happen")
    assert approving.sign() == "/changes/1/"
    assert "already approved" in act("/actions/approve-amendment/1/", market.guardian).blocker
    market.skip(3 * HOUR)
    brain()

    card = read(client, "/constitution/versions/").card("Version 2 In force")
    assert all(words in card for words in (WHY, "decision 1", "at most 2%"))
    newest, first = client.get("/api/v1/constitution/versions/").json()["results"]
    assert (newest["text"], newest["reason"], newest["change"], first["difference"]) == (OURS, WHY, 1, None)
    assert client.get(f"/constitution/{hash_of_text(FIRST)}.toml").content == FIRST.encode()
    home = client.get("/").text
    assert "· Riverside &lt;Guild&gt;</title>" in home
    assert 'href="mailto:stewards@example.org"' in home


def test_the_proposers_form_shows_the_bounds_the_payees_and_what_is_left_of_the_cap(act, market):
    put_in_force(market, naming(PAYEE))
    for _ in range(2):
        market.queue(market.executor.call("transfer", PAYEE, 100 * USDG))
    page = act("/proposals/new/?setting=transfer", market.proposer, to=PAYEE, amount="51", rationale=WHY)
    assert f"Fund 1, {checksum(PAYEE)}" in page.text
    assert "At most 100.00 USDG. Of the 250.00 USDG allowed in 30 days, 50.00 USDG is left." in page.text
    assert "breaches the cap" in page.blocker


@on_the_old_release
def test_a_set_that_holds_no_constitution_takes_no_amendment(act, market):
    assert "none to amend" in act(EDITOR, market.proposer, text=OURS, rationale=WHY).blocker


@pytest.mark.browser
@pytest.mark.django_db(transaction=True)
def test_an_amendment_is_written_on_a_phone_and_read_at_both_widths(page, live_server, market, sync):
    from playwright.sync_api import expect

    put_in_force(market, FIRST.replace("BrainChain Portal", "The Riverside Translators' Co-operative"))
    queue_amendment(market, OURS.replace("fairly priced", "cheap"))
    wallet = Wallet(page, market.node, {market.proposer: market.keys[market.proposer]})
    sync()
    page.set_viewport_size(PHONE)
    page.goto(live_server.url + EDITOR)
    wallet.connect()
    editor = page.get_by_label("The constitution", exact=True)
    editor.fill(naming(PAYEE, text=with_fee_cap(4, editor.input_value())))
    page.get_by_label("Why", exact=True).fill(WHY)
    expect(page.locator("#review .diff ins").first).to_have_text("at most 4%", timeout=60_000)
    expect(page.locator("#review:not([data-stale]) #sign")).to_be_visible(timeout=60_000)
    page.get_by_text("The text, line by line").click()
    assert (overflow(page), axe_violations(page)) == (0, [])
    page.click("#sign")
    for _ in range(1_200):
        sync()
        if page.url.endswith("/proposals/1/"):
            break
        page.wait_for_timeout(50)
    expect(page.locator("main .diff ins").first).to_have_text("at most 4%")

    for size in (PHONE, DESKTOP):
        page.set_viewport_size(size)
        for path in (
            "/guardian/",
            "/actions/approve-amendment/1/",
            "/constitution/",
            "/constitution/versions/",
        ):
            page.goto(live_server.url + path)
            assert (overflow(page), axe_violations(page)) == (0, []), path
