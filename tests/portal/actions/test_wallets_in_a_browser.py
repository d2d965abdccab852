"""Wallets as they really behave, in Chromium, against a live server and a real chain."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import PHONE, axe_violations, overflow
from tests.support.market import USDG
from tests.support.safe import Safe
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
    assert page.input_value("[name=sender]") == market.proposer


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
