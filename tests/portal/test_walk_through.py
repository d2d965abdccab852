"""Follows docs/first-ten-minutes.md in Chromium, on a new practice network.

To retake that page's pictures:

    RETAKE_PICTURES=1 ./run test --whole tests/portal/test_walk_through.py
    pngquant --force --ext .png --nofs 64 docs/pictures/*.png
"""

import os
import re

import pytest
from playwright.sync_api import expect

from portal.checkout import ROOT
from tests.support.product import running_product
from tests.support.wallet import sign, sign_in

pytestmark = [pytest.mark.whole, pytest.mark.browser]
expect.set_options(timeout=60_000)

GUIDE = ROOT / "docs/first-ten-minutes.md"
WINDOW = {"width": 1000, "height": 720}


def work_in_the_guide():
    return re.search(r"^```python\n.*?^```", GUIDE.read_text(), re.DOTALL | re.MULTILINE)[0]


def post_a_task(page, photograph):
    sign_in(page, "poster")
    page.get_by_role("link", name="Code with checks").click()
    page.get_by_label("Bounty", exact=True).fill("5")
    expect(page.locator("#review:not([data-stale])")).to_contain_text("holds 5.00 USDG")
    photograph("post")
    sign(page)
    expect(page.locator("main")).to_contain_text("The practice account “Worker” can deliver")


def deliver_it(page, photograph):
    work = work_in_the_guide()
    sign_in(page, "worker")
    page.get_by_role("link", name="Deliver the work").click()
    page.get_by_label("Your work", exact=True).fill(work)
    expect(page.locator("#review:not([data-stale])")).to_contain_text(f"{len(work)} bytes written")
    photograph("deliver", down_to="#sign")
    sign(page)
    expect(page.locator("main .lede").first).to_contain_text("Accepted")
    photograph("task")


def read_its_decision(page, photograph):
    page.locator(".timeline a[href*='/decisions/']").last.click()
    expect(page.locator("main .lede").first).to_contain_text("Accepted")
    expect(page.locator("main")).to_contain_text("The record is the one on chain")
    photograph("decision")


def veto_a_change(page, photograph):
    sign_in(page, "guardian")
    page.get_by_role("link", name="Guardian", exact=True).first.click()
    veto = page.get_by_role("link", name="Veto with a wallet").first
    expect(veto).to_be_visible()
    photograph("desk")
    veto.click()
    page.get_by_label("Reason", exact=True).fill("A lower bond invites careless appeals.")
    expect(page.locator("#review:not([data-stale])")).to_contain_text("A veto also shuts")
    photograph("veto")
    sign(page)
    expect(page.locator("main .lede").first).to_contain_text("Vetoed")


def test_the_first_ten_minutes_go_as_the_guide_says(page, tmp_path):
    folder = GUIDE.parent / "pictures" if os.environ.get("RETAKE_PICTURES") else tmp_path
    taken = []

    def photograph(name, down_to="h1"):
        page.evaluate("scrollTo(0, 0)")
        page.locator(down_to).scroll_into_view_if_needed()
        page.screenshot(path=folder / f"{name}.png")
        taken.append(name)

    page.set_viewport_size(WINDOW)
    with running_product(tmp_path / "product", empty=False) as product:
        page.goto(f"{product.url}/tasks/new/")
        for step in (post_a_task, deliver_it, read_its_decision, veto_a_change):
            step(page, photograph)
        # An open page would go on asking the stopped server for updates.
        page.close()
    assert taken == re.findall(r"\(pictures/(\w+)\.png\)", GUIDE.read_text())
