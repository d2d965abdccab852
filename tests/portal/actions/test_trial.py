"""Work is tried before its one delivery, and the trial never stands in the delivery's way."""

import pytest
from django.core.cache import cache
from playwright.sync_api import expect

from decisions.sandbox import examine
from decisions.sandbox.build import ensure_built
from governance.archive.results import stored_result
from governance.chain.signing import Signer
from governance.models import Task
from portal.web.throttling import sandbox_slot
from tests.portal.actions.test_wallets_in_a_browser import mirror_until
from tests.support.api import post
from tests.support.browser import PHONE, axe_violations, overflow
from tests.support.market import BRIEF
from tests.support.uploads import hired
from tests.support.wallet import Wallet

CHECKED = BRIEF | {"brief": "Write f.\n\n```python checks\nassert f() == 1\n```"}
RIGHT, WRONG = (f"```python\ndef f(): return {n}\n```" for n in (1, 2))
URL = "/actions/deliver/1/"


@pytest.fixture(autouse=True)
def runs(monkeypatch, market, sync):
    """The texts that reach the sandbox."""
    cache.clear()
    ensure_built()
    hired(market, brief=CHECKED)
    sync()
    texts, find = [], examine.find
    monkeypatch.setattr(
        examine, "find", lambda brief, text, **kw: texts.append(text) or find(brief, text, **kw)
    )
    return texts


def test_the_page_says_why_work_would_be_refused_and_delivers_it_all_the_same(act, market, runs):
    assert "passes the brief's public tests" in act(URL, market.worker, text=RIGHT).text
    page = act(URL, market.worker, text=WRONG)
    assert "This work would be refused. The result fails the brief's checks" in page.text
    page.sign()
    assert (stored_result(Task.objects.get()), runs) == (WRONG, [RIGHT, WRONG])


def test_the_endpoint_runs_the_work_once_and_only_for_the_hired_worker(market, client, runs, jev):
    body = {"from": market.worker, "task": 1, "text": WRONG}
    post(client, "transactions/deliver/", body | {"from": market.poster}, status=409)
    assert runs == []
    first = post(client, "transactions/deliver/", body)
    assert "assert f() == 1" in first["trial"]["reason"]
    assert first["warnings"] == [first["trial"]["words"]]
    signature = Signer(market.keys[market.worker]).sign_message(first["signFirst"]["message"])
    second = post(client, "transactions/deliver/", body | {"signature": signature})
    assert (second["trial"], len(second["steps"]), runs) == (first["trial"], 1, [WRONG])


@pytest.mark.slow
def test_a_busy_sandbox_or_a_spent_allowance_skips_the_trial_and_not_the_delivery(
    act, market, runs, settings
):
    with sandbox_slot("127.0.0.1"):
        assert "could not be tried" in act(URL, market.worker, text=RIGHT).text
    with sandbox_slot("one"), sandbox_slot("another"):
        page = act(URL, market.worker, text=RIGHT)
    assert ("could not be tried" in page.text, runs) == (True, [])
    settings.RATE_LIMITS = settings.RATE_LIMITS | {"preview": 1}
    assert "could not be tried" in act(URL, market.worker, text=WRONG).text
    assert page.sign() == "/tasks/1/"
    assert runs == []


def test_a_watched_network_is_said_to_run_everything_as_one_program(act, market):
    market.configure(operated=False, practice=False, brain="http://127.0.0.1:1")
    assert "runs everything as one program" in act(URL, market.worker, text=RIGHT).text


@pytest.mark.browser
@pytest.mark.django_db(transaction=True)
def test_a_worker_is_warned_of_a_missing_code_block_and_mends_it(live_server, page, market, sync):
    wallet = Wallet(page, market.node, {market.worker: market.keys[market.worker]})
    page.goto(live_server.url + URL)
    wallet.connect()
    page.get_by_label("Your work").fill("Here it is: def f(): return 1")
    expect(page.locator("#trial")).to_contain_text("has no Python code block", timeout=60_000)
    page.set_viewport_size(PHONE)
    assert (axe_violations(page), overflow(page)) == ([], 0)

    with sandbox_slot("127.0.0.1"):
        page.get_by_label("Your work").fill(RIGHT)
        expect(page.locator("#trial")).to_contain_text("could not be tried", timeout=60_000)
    page.get_by_role("button", name="Try again").click()
    expect(page.locator("#trial")).to_contain_text("passes the brief's public tests", timeout=60_000)
    page.click("#sign")
    mirror_until(page, sync, lambda: page.url.endswith("/tasks/1/"))
    assert stored_result(Task.objects.get()) == RIGHT
