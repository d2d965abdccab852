import pytest
from playwright.sync_api import expect

from tests.support.browser import PHONE, axe_violations, overflow
from tests.support.eventful import make_eventful

pytestmark = pytest.mark.browser

PATHS = ("/", "/decisions/", "/decisions/5/", "/proposals/2/", "/changes/2/", "/constitution/", "/questions/")


def test_the_governance_pages_fit_a_phone_filter_and_stay_current(
    live_server, market, brain, jev, sync, page
):
    make_eventful(market, brain, jev, lambda text: text + "W" * 50)
    page.set_viewport_size(PHONE)
    for path in PATHS:
        page.goto(live_server.url + path)
        assert (path, overflow(page), axe_violations(page)) == (path, 0, [])

    page.goto(f"{live_server.url}/changes/")
    page.get_by_label("State").select_option("vetoed")
    expect(page.locator("tbody tr")).to_have_count(1)
    page.wait_for_url("**state=vetoed**")
    market.veto(2)
    sync()
    expect(page.locator("tbody tr")).to_have_count(2, timeout=30_000)
