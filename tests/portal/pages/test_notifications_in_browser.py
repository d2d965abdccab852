"""Notifications as a person meets them, with the whole product running."""

import httpx
import pytest
from playwright.sync_api import expect
from standardwebhooks.webhooks import Webhook

from tests.support.browser import axe_violations, overflow
from tests.support.product import wait_for
from tests.support.subscribers import Endpoint
from tests.support.wallet import sign_in

pytestmark = pytest.mark.browser
PATIENCE = 60_000


def check(page):
    for width in (1280, 360):
        page.set_viewport_size({"width": width, "height": 800})
        assert (overflow(page), axe_violations(page)) == (0, []), (page.url, width)


def add(page, url, medium, destination):
    page.goto(f"{url}/me/notifications/")
    page.get_by_label("Send by").select_option(medium)
    page.get_by_label("E-mail address or webhook URL").fill(destination)
    page.get_by_label("Queued changes").check()
    check(page)
    page.get_by_role("button", name="Send the link to confirm").click()


def test_a_person_confirms_hears_of_a_change_and_unsubscribes(start_product, page):
    with Endpoint() as endpoint:
        product = start_product(env={"WEBHOOK_TRUSTED_ORIGINS": endpoint.origin})
        page.goto(f"{product.url}/me/notifications/")
        sign_in(page, "proposer")

        add(page, product.url, "webhook", f"{endpoint.origin}/hook")
        webhook = Webhook(page.get_by_text("whsec_").inner_text().strip())
        wait_for(lambda: endpoint.requests)
        httpx.post(endpoint.requests[0].json["data"]["confirmUrl"]).raise_for_status()
        expect(page.locator(".lede")).to_contain_text("Active", timeout=PATIENCE)
        check(page)

        add(page, product.url, "email", "a.rather.long.name.for.a.mailbox@mail.example.com")
        check(page)
        page.get_by_role("link", name="read the mail on its page").click()
        page.get_by_role("link", name="/confirm/").click(timeout=PATIENCE)
        check(page)
        page.get_by_role("button", name="Confirm").click()
        expect(page.locator("h1")).to_have_text("Confirmed")

        page.goto(f"{product.url}/practice/")
        page.get_by_role("button", name="Queue a fresh change").click()
        page.goto(f"{product.url}/practice/mail/")
        expect(page.locator("main")).to_contain_text("Change 1 was queued", timeout=PATIENCE)
        check(page)
        page.get_by_role("link", name="/end/").first.click()
        check(page)
        page.get_by_role("button", name="End them").click()
        expect(page.locator("h1")).to_have_text("These notifications have ended")

        wait_for(lambda: any(b"Queued" in each.body for each in endpoint.requests))
        verified = [webhook.verify(each.body, each.lower_headers) for each in endpoint.requests[1:]]
        told = [notice["headline"] for message in verified for notice in message["data"]["notices"]]
        assert {"Proposal 1 was adopted", "Change 1 was queued"} <= set(told)
        assert product.get("/api/v1/events/?kind=Queued").json()["results"][0]["change"] == 1
        assert "loop failed" not in product.log
