"""Wallets as they really behave, in Chromium, against a live server and a real chain."""

import re

import pytest
from playwright.sync_api import expect

from governance.archive.briefs import stored_brief
from governance.chain.signing import Signer
from governance.models import Task
from tests.support.browser import PHONE, axe_violations, overflow
from tests.support.market import USDG
from tests.support.safe import Safe
from tests.support.uploads import hired
from tests.support.wallet import SafeWallet, Wallet, sign, sign_in

pytestmark = [pytest.mark.browser, pytest.mark.django_db(transaction=True)]
expect.set_options(timeout=60_000)
NEW_TASK = "/tasks/new/?template=writing"


@pytest.fixture
def visit(live_server, page, sync):
    return lambda path: (sync(), page.goto(live_server.url + path))


@pytest.fixture
def wallet_of(page, market):
    return lambda *accounts, **options: Wallet(
        page, market.node, {each: market.keys[each] for each in accounts}, **options
    )


def mirror_until(page, sync, condition):
    """The test is the mirror here, and a wallet answers only while Playwright is given time."""
    for _ in range(1_200):
        sync()
        if condition():
            return
        page.wait_for_timeout(50)
    raise TimeoutError(page.url)


def test_of_two_wallets_the_user_picks_one_and_it_is_remembered(page, visit, wallet_of, market):
    first, second = wallet_of(market.poster, name="First"), wallet_of(market.worker, name="Second")
    visit(NEW_TASK)
    second.connect()
    visit(NEW_TASK)
    assert page.get_attribute("#wallet", "data-viewer") == market.worker
    assert first.requests == []


@pytest.mark.parametrize("code", [4902, -32603])
def test_a_wallet_on_another_chain_is_offered_this_one(page, visit, wallet_of, market, code):
    wallet = wallet_of(market.poster, chain=1, unknown_chain_code=code)
    visit(NEW_TASK)
    wallet.connect()
    (offer,) = dict(wallet.requests)["wallet_addEthereumChain"]
    assert (offer["rpcUrls"], wallet.chain) == ([market.network.rpc], market.network.chain_id)


def test_nothing_is_sent_while_the_wallet_stays_on_another_chain(page, visit, wallet_of, market):
    wallet = wallet_of(market.poster)
    visit(NEW_TASK)
    wallet.connect()
    wallet.chain, wallet.declines = 1, {"wallet_switchEthereumChain"}
    page.click("#sign")
    expect(page.locator("#progress")).to_contain_text("You declined in your wallet")
    assert wallet.sent == []


def test_what_was_typed_survives_connecting_and_a_change_of_account(page, visit, wallet_of, market):
    wallet = wallet_of(market.poster, market.proposer)
    visit(NEW_TASK)
    page.get_by_label("Title").fill("My own title")
    page.get_by_label("Bounty").fill("1,000")
    expect(page.locator("#id_bounty_error")).to_contain_text("1,000 is ambiguous")
    wallet.connect()
    page.get_by_label("Bounty").fill("3")
    with page.expect_navigation():
        wallet.switch_to(market.proposer)
    expect(page.get_by_label("Title")).to_have_value("My own title")
    assert page.get_attribute("#wallet", "data-viewer") == ""
    expect(page.locator("[name=sender]")).to_have_value(market.proposer)


def test_a_safe_signs_in_and_the_page_follows_the_event(page, visit, market, sync):
    safe = Safe(market)
    market.send(market.usdg.call("transfer", safe.address, 2 * USDG), market.poster)
    wallet = SafeWallet(page, safe)
    visit(NEW_TASK)
    wallet.connect()
    assert page.get_attribute("#wallet", "data-viewer") == safe.address
    page.click("#sign")
    for _ in ("the approval", "the post"):
        mirror_until(page, sync, lambda: wallet.proposed)
        expect(page.locator("#progress")).to_contain_text(re.compile("waiting", re.IGNORECASE))
        safe.execute(wallet.proposed.pop())
    mirror_until(page, sync, lambda: page.url.endswith("/tasks/1/"))
    assert market.task(1)["poster"] == safe.address


def test_a_page_left_open_across_a_veto_says_so_and_sends_nothing(page, visit, wallet_of, market):
    change = market.queue(market.board.call("setWorkerAllowed", market.admin, True))
    wallet = wallet_of(market.worker)
    visit("/workers/join/?name=Careful&about=Checks+twice.")
    wallet.connect()
    market.veto(change)
    page.click("#sign")
    expect(page.locator("#obstacle")).to_contain_text("A veto has shut all applications")
    assert wallet.sent == []


def test_the_practice_wallet_needs_no_extension(page, visit, market):
    before = market.balance(market.poster)
    visit("/actions/faucet/")
    sign_in(page, "poster")
    sign(page)
    assert market.balance(market.poster) > before
    page.click("#wallet-button")
    assert axe_violations(page) == []
    with page.expect_navigation():
        page.get_by_role("button", name="Sign out").click()
    expect(page.locator("#wallet-button")).to_have_text("Connect")


def test_the_three_main_forms_fit_a_phone_and_pass_axe(page, visit):
    visit("/accounts/login/")
    sign_in(page, "proposer")
    page.set_viewport_size(PHONE)
    for path in (NEW_TASK, "/workers/join/?name=A&about=B", "/proposals/new/?gradeWindow=9h&rationale=More."):
        visit(path)
        assert page.is_visible("#sign")
        assert (axe_violations(page), overflow(page)) == ([], 0)


def reviewed(page, words):
    expect(page.locator("#review:not([data-stale])")).to_contain_text(words)


def test_a_draft_outlasts_a_reload_back_and_a_template_and_is_what_is_signed(
    page, visit, wallet_of, market, sync
):
    wallet, typed = wallet_of(market.poster), {"Brief": "My own.", "Quality levels": "A\nB\nC", "Bounty": "7"}
    visit(NEW_TASK)
    wallet.connect()
    for label, text in typed.items():
        page.get_by_label(label, exact=True).fill(text)
    page.get_by_label("Title").fill("")
    expect(page.get_by_label("Title")).to_have_attribute("aria-invalid", "true")
    page.get_by_label("Title").fill("Mine")

    def leave_and_go_back():
        visit("/tasks/")
        page.go_back()

    def discard_and_undo():
        page.get_by_role("button", name="Discard it").click()
        reviewed(page, "The board holds 2.00 USDG")
        expect(page.get_by_label("Brief", exact=True)).to_have_value(re.compile("invoice"))
        page.get_by_role("button", name="Bring it back").click()

    change_template = page.get_by_role("link", name="Extraction").click
    for move in (page.reload, leave_and_go_back, change_template, discard_and_undo):
        move()
        reviewed(page, "The board holds 7.00 USDG")
        assert {label: page.get_by_label(label, exact=True).input_value() for label in typed} == typed
    page.set_viewport_size(PHONE)
    assert (axe_violations(page), overflow(page)) == ([], 0)

    # As a browser or an extension might, with no event.
    page.evaluate("document.getElementById('id_levels').value = 'X\\nY\\nZ'")
    page.click("#sign")
    reviewed(page, "Something has changed since this was shown")
    assert wallet.sent == []
    page.click("#sign")
    mirror_until(page, sync, lambda: page.url.endswith("/tasks/1/"))
    brief = stored_brief(task := Task.objects.get())
    assert (task.bounty, brief.levels, brief.paid_levels) == (7 * USDG, ("X", "Y", "Z"), ("X", "Y"))
    visit(NEW_TASK)
    expect(page.get_by_label("Bounty")).to_have_value("2.00 USDG")


def test_a_delivery_outlasts_a_reload_and_back(page, visit, market):
    visit(f"/actions/deliver/{hired(market)}/")
    sign_in(page, "worker")
    page.get_by_label("Your work").fill("Thirteen.")
    for move in (page.reload, lambda: (visit("/tasks/"), page.go_back())):
        move()
        reviewed(page, "9 bytes written")
        expect(page.locator("#sign")).to_be_visible()


def test_a_new_wallet_posts_once_though_replies_are_lost(page, visit, market, sync):
    key = "0x" + "5e" * 32
    wallet = Wallet(page, market.node, {Signer(key).address: key})
    visit("/actions/faucet/")
    wallet.connect()
    sign(page)

    wallet.loses_reply = lambda transaction: transaction["to"].lower() == market.board.address
    visit(NEW_TASK)
    page.click("#sign")
    mirror_until(page, sync, lambda: page.url.endswith("/tasks/1/"))

    visit(NEW_TASK)
    reviewed(page, "You have already posted this brief, as task 1.")
    page.click("#sign")
    reviewed(page, "Looking on the chain for “Post the task")
    page.reload()
    reviewed(page, "Looking on the chain for “Post the task")
    expect(page.locator("#sign")).to_be_hidden()
    mirror_until(page, sync, page.get_by_role("link", name="See it").is_visible)
    reviewed(page, "You have already posted this brief, as task 2.")
    assert market.read(market.board.call("count")) == 2


def test_a_step_that_never_left_is_offered_again(page, visit, market, sync, console_errors):
    task = market.post()
    visit(f"/actions/raise-bar/{task}/")
    sign_in(page, "poster")
    page.route("**/practice-wallet/", lambda route: route.abort(), times=2)
    market.mine()
    page.click("#sign")
    # The mirror is a block behind, so the search cannot end.
    page.get_by_role("button", name="Stop looking").click()
    reviewed(page, "It is not known whether that step was sent.")
    sync()
    page.click("#sign")
    reviewed(page, "The portal cannot be reached. Try again")
    page.click("#sign")
    mirror_until(page, sync, lambda: page.url.endswith(f"/tasks/{task}/"))
    assert [console_errors.pop().count("ERR_FAILED") for _ in range(2)] == [1, 1]
