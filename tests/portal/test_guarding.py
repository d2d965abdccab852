"""The guardian's desk as it runs: real `follow` and web processes, with no Celery and no Jev anywhere."""

import html
import os
import resource
import shlex
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, closing

import pytest

from portal.practice.anvil import free_port, is_listening
from tests.support.browser import PHONE, axe_violations, overflow
from tests.support.guarding import (
    BREACH,
    PASSWORD,
    call_in,
    fee,
    is_vetoed,
    keystore,
    queue_with_soothing_text,
    safe_behind_the_gate,
)
from tests.support.market import DAY, USDG
from tests.support.product import wait_for
from tests.support.proxy import fails
from tests.support.public_node import Limits, PublicNode
from tests.support.system_one import MODEL
from tests.support.wallet import Wallet, sign

pytestmark = pytest.mark.whole


@pytest.fixture
def portal(market, make_product, alert_receiver):
    """A migrated data folder for the market's network, whose parts the test starts one by one."""
    market.configure(practice=False, accounts={})
    port = free_port()
    env = {"ALERT_URLS": alert_receiver.url, "SECRET_KEY": "test", "PORTAL_URL": f"http://127.0.0.1:{port}"}
    portal = make_product(network=market.network_file, env=env)
    portal.url, portal.port = env["PORTAL_URL"], port
    portal.data.mkdir()
    assert portal.run("migrate").returncode == 0
    with ExitStack() as stack:

        def start(*command, **env):
            process = stack.enter_context(subprocess.Popen(command, env=portal.env | env))
            stack.callback(process.kill)
            return process

        portal.follow = lambda **env: start(*portal.command, "follow", **env)
        portal.serve = lambda: start(
            *(sys.executable, "-m", "gunicorn", "portal.wsgi", "--threads=4", f"--bind=127.0.0.1:{port}"),
            *("--log-level=error", "--no-control-socket"),
            DJANGO_SETTINGS_MODULE="portal.settings",
        )
        yield portal


@pytest.mark.browser
def test_a_rogue_change_alerts_and_is_vetoed_in_each_of_the_three_ways(
    market, portal, alert_receiver, page, tmp_path, record_property
):
    safe = safe_behind_the_gate(market)
    follow, web = portal.follow(), portal.serve()
    wait_for(lambda: is_listening(portal.port) and "Nothing is queued" in portal.get("/guardian/").text)

    def attack():
        change, mined = queue_with_soothing_text(market), time.monotonic()
        alert = alert_receiver.wait_for(f"Change {change} is queued")
        record_property("seconds to the alert", time.monotonic() - mined)
        assert alert["title"].startswith("Critical")
        assert BREACH in alert["message"]
        return change, alert["message"]

    def confirm_and_reopen(change):
        assert is_vetoed(market, change)
        alert_receiver.wait_for(f"Change {change} was vetoed")
        call = fee(market, 900)
        market.send(market.executor.call("clearVeto", call.to, call.function.selector), market.admin)
        market.settle(change, change)

    # A browser wallet, on a phone, from the alert's link.
    change, message = attack()
    wallet = Wallet(page, market.node, {market.watcher: market.keys[market.watcher]})
    page.set_viewport_size(PHONE)
    page.goto(f"{portal.url}/guardian/")
    page.get_by_text("It would run.").wait_for()
    assert (axe_violations(page), overflow(page)) == ([], 0)
    page.goto(message.splitlines()[-1])
    wallet.connect()
    page.get_by_role("link", name="Veto with a wallet").click()
    page.get_by_text("A veto also shuts setFee").wait_for()
    sign(page)
    confirm_and_reopen(change)
    page.close()

    # Two of a Safe's three owners.
    change, _ = attack()
    assert "A veto also shuts" in html.unescape(portal.get(f"/guardian/safe/veto/{change}/").text)
    safe.execute(call_in(portal.get(f"/guardian/safe/veto/{change}/?reason=Rogue&download=1").content))
    confirm_and_reopen(change)

    # The alert's own command, on a machine with only a keystore, while the portal is down.
    change, message = attack()
    for process in (follow, web):
        process.kill()
        process.wait()
    _, *arguments = shlex.split(next(line for line in message.splitlines() if "--keystore" in line))
    keystore(market, market.watcher, tmp_path / arguments[-1])
    env = {"PATH": os.environ["PATH"], "PORTAL_DATA": str(tmp_path / "nothing")}
    done = portal.run(*arguments, env=env, cwd=tmp_path, input=PASSWORD)
    assert done.returncode == 0, done.stderr
    assert is_vetoed(market, change)
    assert not (tmp_path / "nothing").exists()


def test_on_a_watched_network_the_watcher_vetoes_a_breach_by_itself(market, portal, alert_receiver, tmp_path):
    # Only a set that holds no constitution goes by the file's floors.
    market.use_old_release()
    market.configure(operated=False, floors={"preset": "brainchain", "maxFeeBps": 350})
    harmless = market.queue(market.board.call("setPaused", False))
    watcher = market.new_account()
    market.send(market.gate.call("setWatcher", watcher), market.guardian)
    key = keystore(market, watcher, tmp_path / "watcher.json")
    portal.follow(WATCHER_KEYSTORE=str(key), WATCHER_KEYSTORE_PASSWORD=PASSWORD)
    alert_receiver.wait_for(f"Change {harmless} is queued")
    breach = market.queue(fee(market, 400))
    assert "Automatic veto" in alert_receiver.wait_for(f"Change {breach} was vetoed")["message"]
    assert (is_vetoed(market, harmless), is_vetoed(market, breach)) == (False, True)


@pytest.mark.embedded
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux sets another process's limits")
@pytest.mark.skipif(bool(os.environ.get("TEST_DATABASE_URL")), reason="the limit binds only SQLite")
def test_a_follow_that_can_write_to_no_file_still_alerts_and_vetoes(market, portal, alert_receiver, tmp_path):
    market.configure(operated=False)
    watcher = market.new_account()
    market.send(market.gate.call("setWatcher", watcher), market.guardian)
    key = keystore(market, watcher, tmp_path / "watcher.json")
    follow = portal.follow(WATCHER_KEYSTORE=key, WATCHER_KEYSTORE_PASSWORD=PASSWORD)
    alert_receiver.wait_for(f"Change {market.queue(fee(market, 200))} is queued")
    with closing(sqlite3.connect(portal.data / "portal.sqlite3", isolation_level=None)) as database:
        resource.prlimit(follow.pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
        # This spares the test the half minute after which the mirror counts as behind.
        database.execute("UPDATE governance_cursor SET current_at = current_at - 60")
        change = market.queue(fee(market, 900))
        wait_for(lambda: is_vetoed(market, change))
        assert alert_receiver.wait_for(BREACH)["type"] == "failure"
        assert database.execute("SELECT count(*) FROM governance_change").fetchone() == (1,)


@pytest.mark.embedded
@pytest.mark.skipif(bool(os.environ.get("TEST_DATABASE_URL")), reason="the limit binds only SQLite")
def test_up_starts_and_guards_though_no_file_can_be_written_not_even_its_log(
    market, portal, alert_receiver, jev, tmp_path
):
    watcher = market.new_account()
    market.send(market.gate.call("setWatcher", watcher), market.guardian)
    portal.env |= {"JEV_URL": jev.url, "JEV_MODEL": MODEL}
    for role, account in (("BRAIN", market.new_account()), ("WATCHER", watcher)):
        key = keystore(market, account, tmp_path / f"{role}.json")
        portal.env |= {f"{role}_KEYSTORE": str(key), f"{role}_KEYSTORE_PASSWORD": PASSWORD}
    market.post()
    with closing(sqlite3.connect(portal.data / "portal.sqlite3", isolation_level=None)) as database:
        follow = portal.follow()
        # At its start `follow` wakes every job, which is then a write.
        wait_for(
            lambda: database.execute("SELECT * FROM governance_job WHERE about LIKE 'task:%'").fetchall()
        )
        follow.kill()
        follow.wait()
        database.execute("UPDATE governance_cursor SET current_at = current_at - 60")
        portal.command = ["sh", "-c", 'ulimit -f 0; exec "$@"', "sh", *portal.command]
        up = portal.launch().process
        wait_for(lambda: up.poll() is not None or is_listening(portal.port))
        change = market.queue(fee(market, 900))
        wait_for(lambda: up.poll() is not None or is_vetoed(market, change))
        assert up.poll() is None
        alert_receiver.wait_for(BREACH)
        assert "The mirror is behind" in portal.get("/guardian/").text
        assert portal.log == ""


def test_the_outbox_is_emptied_while_the_node_is_down_from_the_start(portal, proxy, alert_receiver):
    proxy.on("*", fails(status=502))
    raising = "from governance.alerts import raise_alert; raise_alert('k', 'info', 'Left from before', '')"
    assert portal.run("shell", "--command", raising).returncode == 0
    portal.follow(RPC_URL=proxy.url)
    alert_receiver.wait_for("Left from before", timeout=60)


@pytest.mark.browser
def test_on_a_first_start_through_a_public_node_changes_are_guarded_before_any_history_is_read(
    market, portal, alert_receiver, page, tmp_path, record_property
):
    market.configure(operated=False)
    market.change(fee(market, 200))
    market.skip(60 * DAY)
    payment = market.queue(market.executor.call("transfer", market.poster, USDG))
    breach = queue_with_soothing_text(market)
    watcher = market.new_account()
    market.send(market.gate.call("setWatcher", watcher), market.guardian)
    key = keystore(market, watcher, tmp_path / "watcher.json")
    may_read_logs = threading.Event()

    def held_back(params, forward):
        may_read_logs.wait(120)
        return forward()

    with PublicNode(market.network.rpc, Limits(batch=3, latency=0.05)) as node:
        node.serving(market.network).save(market.network_file)
        node.on("eth_getLogs", held_back)
        started = time.monotonic()
        portal.follow(WATCHER_KEYSTORE=str(key), WATCHER_KEYSTORE_PASSWORD=PASSWORD)
        alert = alert_receiver.wait_for(f"Change {payment} is queued", timeout=60)
        record_property("seconds to the alert", time.monotonic() - started)
        alert_receiver.wait_for(f"Change {breach} was vetoed", timeout=60)
        assert is_vetoed(market, breach)
        assert "Veto within 1 hour" in alert["message"]

        portal.serve()
        wait_for(lambda: is_listening(portal.port))
        wallet = Wallet(page, market.node, {market.guardian: market.keys[market.guardian]})
        page.goto(f"{portal.url}/guardian/")
        page.get_by_text("Every pending change is here").wait_for()
        assert (axe_violations(page), overflow(page)) == ([], 0)
        page.goto(alert["message"].splitlines()[-1])
        wallet.connect()
        page.get_by_role("link", name="Veto with a wallet").click()
        page.get_by_label("Reason").fill("Not ours.")
        sign(page)
        assert page.url == f"{portal.url}/changes/{payment}/"
        alert_receiver.wait_for(f"Change {payment} was vetoed", timeout=60)

        heard = list(alert_receiver.titles)
        may_read_logs.set()
        wait_for(lambda: "straight from the contracts" not in portal.get("/guardian/").text, 120, 0.5)
        market.pause()
        alert_receiver.wait_for("The board was paused", timeout=60)
        assert alert_receiver.titles == [*heard, "Critical: The board was paused"]
