"""A community founds a network and governs it from phones, with a real 2-of-3 Safe and the whole product."""

import json
import re

import pytest
from playwright.sync_api import expect

from governance.chain.units import checksum
from governance.constitution.text import hash_of_text
from tests.support.amending import FIRST
from tests.support.browser import PHONE, axe_violations, overflow, watch_console
from tests.support.guarding import fee, is_vetoed
from tests.support.market import DAY
from tests.support.operating import Operator
from tests.support.product import wait_for
from tests.support.safe import Safe
from tests.support.wallet import Wallet, sign

pytestmark = [pytest.mark.whole, pytest.mark.browser, pytest.mark.timeout(600)]
expect.set_options(timeout=60_000)

NAME, RULE, NEW_RULE = "Riverside Guild", "Translators come first.", "Reviewers are paid too."
FOUNDING = (
    FIRST.replace("BrainChain Portal", NAME)
    .replace("A worker is removed only for a stated cause.", RULE)
    .replace('fee = { max = "5%" }', 'fee = { max = "4%" }')
    .replace('timelock = { min = "1 hour"', 'timelock = { min = "1 day"')
)
AMENDED = FOUNDING.replace(RULE, NEW_RULE).replace('fee = { max = "4%" }', 'fee = { max = "6%" }')
OBJECTION = "Small jobs would no longer pay."


class Phone:
    """One person's wallet, and the browser inside it."""

    def __init__(self, context, market, address, errors):
        context.set_default_timeout(60_000)
        self.page, self.address = context.new_page(), address
        watch_console(self.page, errors)
        self.wallet = Wallet(self.page, market.node, {address: market.keys[address]})

    def open(self, url):
        self.page.goto(url)
        if not self.page.get_attribute("#wallet", "data-viewer"):
            self.wallet.connect()

    def tap(self, name):
        with self.page.expect_navigation():
            self.page.get_by_role("link", name=name).first.click()

    def fill(self, fields):
        for label, text in fields.items():
            self.page.get_by_label(label, exact=True).fill(text)

    def sees(self, words):
        """And the page fits, and passes axe."""
        expect(self.page.locator("main:not(:has([data-stale]))")).to_contain_text(words)
        assert (overflow(self.page), axe_violations(self.page)) == (0, []), self.page.url

    def sign(self):
        self.page.locator("#review:not([data-stale]) #sign").wait_for()
        sign(self.page)


@pytest.fixture
def phone_of(browser, market):
    contexts, errors = [], []

    def make(address):
        contexts.append(browser.new_context(viewport=PHONE, has_touch=True, locale="en-GB"))
        return Phone(contexts[-1], market, address, errors)

    yield make
    for context in contexts:
        context.close()
    assert errors == []


def test_a_founders_network_is_governed_from_phones(
    market, jev, alert_receiver, make_product, phone_of, tmp_path
):
    def link_in(title):
        return alert_receiver.wait_for(title, timeout=90)["message"].splitlines()[-1]

    def both_sign(label):
        """The first owner is on the action's page. The second hears of it, signs, and is left to send it."""
        first.sees("You sign as an owner.")
        first.sign()
        first.sees("It needs 1 more signature.")
        second.open(link_in(f"{label}: 1 of 2 signed"))
        second.tap("Add your signature")
        second.sign()
        expect(second.page.locator("#owners .tone-good")).to_have_count(2)

    # A founder deploys with their own rules and name.
    jev.answer({"adopt": 0.9, "keep": 0.1})
    env = {"JEV_URL": jev.url, "JEV_API_KEY": "key", "RPC_URL": market.network.rpc}
    product = make_product(network=tmp_path / "ours.json", env=env | {"ALERT_URLS": alert_receiver.url})
    founder, safe = Operator(market, product), Safe(market)
    (rules := tmp_path / "rules.toml").write_text(FOUNDING)
    ours = founder.deploy(
        *("--usdg", market.usdg.address, "--brain-token", market.brain_token.address),
        *("--brain", founder.brain, "--guardian", safe.address, "--constitution", rules),
        *("--watcher", founder.watcher, "--portal-url", f"http://127.0.0.1:{product.port}"),
    )
    product.start()
    holder, first, second = map(phone_of, (market.new_account(), *safe.owners[1:]))
    holder.open(f"{product.url}/constitution/")
    holder.sees(RULE)
    assert holder.page.title().endswith(NAME)

    # A holder objects to a change, two owners veto it, and the holder sends their veto.
    ours.propose(fee(ours, 400))
    holder.open(change := link_in("Change 1 is queued"))
    holder.tap(re.compile("^Object$"))
    holder.fill({"Your reason": OBJECTION})
    holder.sign()
    first.open(change)
    first.sees(OBJECTION)
    first.tap("Veto with a Safe")
    first.sees("Change 1 will never run")
    first.tap("Sign as an owner")
    first.page.get_by_label("What to stop").select_option("change")
    first.fill({"Reason": "We agree."})
    first.sees(safe.hash_of(ours.gate.call("vetoChange", 1, "We agree.")))
    both_sign("Veto change 1 alone")
    assert not is_vetoed(ours, 1)
    holder.open(change)
    holder.sees("does nothing until anyone sends it")
    holder.tap("Send it")
    holder.sees("We agree.")
    holder.sign()
    holder.sees("Vetoed")
    assert is_vetoed(ours, 1)

    # An amendment is adopted, approved and run.
    higher_fee = f"{product.url}/proposals/new/?setting=setFee&feeBps=5.5%25&rationale=For+reviewers."
    holder.open(higher_fee)
    holder.sees("breaches the floor: at most 4%")
    holder.open(f"{product.url}/constitution/amend/")
    holder.fill({"The constitution": AMENDED, "Why": "Reviews cost money."})
    holder.sign()
    first.open(link_in("Change 2 is queued"))
    first.tap("Review and approve")
    first.sees(NEW_RULE)
    both_sign("Approve change 2")
    second.sign()
    market.skip(2 * DAY + 60)
    wait_for(lambda: ours.read(ours.executor.call("constitution")) == hash_of_text(AMENDED), every=0.2)
    wait_for(lambda: NEW_RULE in product.get("/constitution/").text, every=0.2)

    # The next change is judged under it.
    holder.open(higher_fee)
    holder.sign()
    first.open(link_in("Change 3 is queued"))
    first.sees("5.5%")
    judged_under = [json.dumps(state["constitution"]) for state in jev.states if "constitution" in state]
    assert [(RULE in it, NEW_RULE in it) for it in judged_under] == [(True, False)] * 2 + [(False, True)]

    # The admin replaces the brain's key, and the new key decides.
    new_key = market.new_account()
    first.open(f"{product.url}/guardian/")
    first.page.get_by_text("Change a seat, or the terms").click()
    first.sees("A 2-of-3 Safe")
    first.tap("Replace the brain")
    first.fill({"New address": checksum(new_key)})
    both_sign(f"Make {checksum(new_key)} the brain")
    second.sees("Nothing is decided until the portal is restarted")
    second.sign()
    assert ours.read(ours.log.call("brain")) == new_key
    for phone in (holder, first, second):
        phone.page.close()
    product.stop()
    assert "Traceback" not in product.log
    product.env["BRAIN_KEYSTORE"] = founder.keystore(new_key)
    product.start()
    ours.propose(fee(ours, 100))
    link_in("Change 4 is queued")
    assert market.node.nonce(new_key) > 0
