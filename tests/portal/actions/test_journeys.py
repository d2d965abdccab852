"""A worker, a poster and a proposer, each with a wallet of their own, on the whole product."""

import re
import secrets

import pytest
from playwright.sync_api import expect

from governance.chain.network import load_network
from governance.chain.rpc import Node
from governance.chain.signing import Signer
from portal.practice.solver import solve
from tests.support.market import DAY, HOUR, USDG
from tests.support.product import running_product
from tests.support.wallet import Wallet, sign, sign_in

pytestmark = [pytest.mark.whole, pytest.mark.browser]
expect.set_options(timeout=60_000)

BRIEF = "Write `double(n)` in Python.\n\n```python checks\nassert double(21) == 42\n```"
WORK = "```python\ndef double(n):\n    return 2 * n\n```"


@pytest.fixture(scope="module")
def product(tmp_path_factory):
    with running_product(tmp_path_factory.mktemp("product"), empty=False) as running:
        yield running


class Visitor:
    """Starts with a new key, and not even gas money."""

    def __init__(self, page, product):
        self.page, self.product = page, product
        self.network = load_network(str(product.data / "network.json"))
        self.node, key = Node(self.network.rpc, skips=True), "0x" + secrets.token_hex(32)
        self.address = Signer(key).address
        self.wallet = Wallet(page, self.node, {self.address: key})
        self.open("/actions/faucet/")
        self.wallet.connect()
        sign(page)

    def open(self, path):
        self.page.goto(self.product.url + path)

    def fill(self, fields, *, review_says):
        for label, text in fields.items():
            self.page.get_by_label(label, exact=True).fill(text)
        expect(self.page.locator("#review:not([data-stale])")).to_contain_text(review_says)

    def sign(self, kind):
        """Returns the number of the item on whose page it ends."""
        sign(self.page)
        return int(re.search(rf"/{kind}/(\d+)/$", self.page.url)[1])

    def until(self, condition):
        """Waits on the page, so that it goes on refreshing itself."""
        for _ in range(600):
            if found := condition():
                return found
            self.page.wait_for_timeout(200)
        raise TimeoutError(self.page.inner_text("main"))

    def skip(self, seconds):
        self.node.request("evm_increaseTime", seconds)
        self.node.request("evm_mine")

    def board(self, view, *args):
        return self.node.read(self.network.active.board.call(view, *args))

    def usdg(self):
        return self.node.read(self.network.usdg_token.call("balanceOf", self.address))


@pytest.fixture
def visitor(page, product):
    return Visitor(page, product)


def test_a_poster_goes_from_a_new_task_through_a_dispute_to_its_payout(visitor, page):
    before = visitor.usdg()
    visitor.open("/tasks/new/")
    visitor.fill({"Title": "Double a number", "Brief": BRIEF, "Bounty": "4,5"}, review_says="holds 4.50 USDG")
    task = visitor.sign("tasks")
    expect(page.locator("h1")).to_contain_text("Double a number")

    # The sample history's best worker is the practice account, so it is the one that is hired.
    expect(page.locator("main")).to_contain_text("The practice account “Worker” can deliver")
    sign_in(page, "worker")
    page.get_by_role("link", name="Deliver the work").click()
    visitor.fill({"Your work": WORK}, review_says=f"{len(WORK)} bytes written")
    visitor.sign("tasks")
    visitor.wallet.connect()

    page.get_by_role("link", name="Dispute the grade").click()
    visitor.fill({"Your statement": "It has no docstring."}, review_says="to answer, and the ruling waits")
    assert visitor.sign("tasks") == task
    sign_in(page, "worker")
    page.get_by_role("link", name="Answer the statement").click()
    expect(page.locator("#statements")).to_contain_text("It has no docstring.")
    visitor.fill({"Your answer": "The brief asks for none."}, review_says="You can answer once")
    assert visitor.sign("tasks") == task
    expect(page.locator("#statements")).to_contain_text("The brief asks for none.")
    visitor.wallet.connect()
    expect(page.get_by_role("link", name="Appeal the ruling")).to_be_visible()

    visitor.skip(DAY + 60)
    visitor.until(lambda: visitor.board("get", task)["status"] == 6)
    # The bounty, and a quarter of it as the bond of the lost dispute.
    assert visitor.usdg() == before - 9 * USDG // 2 - 9 * USDG // 8
    with page.expect_download() as download:
        page.get_by_role("link", name="Download", exact=True).click()
    assert download.value.path().read_text() == WORK


def test_a_poster_seals_tests_and_work_that_only_fits_the_examples_is_refused(visitor, page):
    visitor.open("/tasks/new/")
    page.get_by_text("Seal tests that the worker cannot see").click()
    page.get_by_text("Try the tests on a solution of your own").click()
    fields = {"Title": "Double any number", "Brief": BRIEF, "Your own solution": WORK}
    visitor.fill(fields | {"Sealed tests": "assert double(617) == 1235"}, review_says="would be refused")
    visitor.fill({"Sealed tests": "assert double(617) == 1234"}, review_says="solution passes every test")
    task = visitor.sign("tasks")
    expect(page.locator("main")).to_contain_text("The practice account “Worker” can deliver")

    sign_in(page, "worker")
    expect(page.locator("#seal")).not_to_contain_text("double(617)")
    page.get_by_role("link", name="Deliver the work").click()
    expect(page.locator("#review")).to_contain_text("Such a dispute never slashes")
    visitor.fill({"Your work": "It returns 42."}, review_says="has no Python code block")
    visitor.fill(
        {"Your work": "```python\ndef double(n):\n    return 42\n```"}, review_says="passes the brief"
    )
    visitor.sign("tasks")
    expect(page.locator(".lede")).to_contain_text("The work failed a sealed test")
    expect(page.locator("#seal")).to_contain_text("double(617) == 1234")

    visitor.wallet.connect()
    expect(page.locator("main")).not_to_contain_text("double(617)")
    visitor.skip(DAY + 60)
    expect(page.locator("#seal")).to_contain_text("double(617) == 1234")
    assert visitor.board("get", task)["status"] == 7


def test_a_new_worker_goes_from_no_stake_to_a_first_payout(visitor, page):
    visitor.open("/workers/join/")
    visitor.fill({"Name": "Newcomer", "What you do": "Small exact tasks."}, review_says="Simulated from")
    visitor.sign("applications")
    expect(page.locator("main a[href^='/changes/']").first).to_be_visible()
    earlier = visitor.board("count")
    # Past the timelock, and into a day whose house tasks are not used up.
    visitor.skip(DAY)

    def hired_for():
        new = range(earlier + 1, visitor.board("count") + 1)
        return next((n for n in new if visitor.board("get", n)["model"].endswith(visitor.address[2:])), None)

    task = visitor.until(hired_for)
    visitor.open(f"/tasks/{task}/")
    page.get_by_role("link", name="Deliver the work").click()
    work = solve(page.locator("main details pre").first.text_content())
    visitor.fill({"Your work": work}, review_says=f"{len(work):,} bytes written")
    before = visitor.usdg()
    assert visitor.sign("tasks") == task

    assert visitor.until(lambda: (state := visitor.board("get", task))["status"] == 4 and state)["accepted"]
    visitor.skip(6 * HOUR + 60)
    terms = visitor.board("get", task)
    assert (
        visitor.until(lambda: visitor.usdg() - before)
        == terms["bounty"] * (10_000 - terms["feeBps"]) // 10_000
    )


def test_a_proposer_goes_from_the_live_values_to_a_queued_change(visitor, page):
    visitor.open("/proposals/new/")
    page.get_by_role("link", name="Appeal terms").click()
    visitor.fill(
        {"Appeal window": "36 hours", "Why": "A day is short over a weekend."}, review_says="Simulated from"
    )
    expect(page.locator("#review ins")).to_have_text("1 day 12 hours")
    visitor.sign("proposals")

    page.locator("main a[href^='/changes/']").first.click()
    expect(page.locator("main .lede").first).to_contain_text("Queued")
    expect(page.locator("main ins").first).to_have_text("1 day 12 hours")
