"""The guardian before the mirror has the history, through a public node."""

from dataclasses import replace
from urllib.parse import urlsplit

import pytest

from governance.chain.network import current_network
from governance.chain.rpc import Node, node_for
from governance.chain.units import checksum
from governance.guardian import announcer, simulation, snapshots
from governance.guardian.desk import shut_functions
from governance.guardian.simulation import refresh_simulations
from governance.guardian.watcher import Watcher
from governance.mirror import writing
from governance.mirror.follower import Follower
from governance.models import Acceptance, Alert, Change, Cursor, Snapshot
from governance.models.guardian import review_key
from tests.support.amending import naming, put_in_force
from tests.support.deciding import alert_titles
from tests.support.guarding import BREACH, PASSWORD, entries, entry, fee, is_vetoed, keystore, make_old
from tests.support.market import DAY, HOUR, USDG
from tests.support.proxy import fails
from tests.support.public_node import Limits

QUICK = Limits(calls=20, seconds=0.2, batch=3)


class Portal:
    """The steps of `follow`, taken one at a time. Each returns the alerts that it raised."""

    def __init__(self, public):
        self.public, self.network = public, current_network()
        self.node = node_for(self.network)
        self.follower, self.announcer = Follower(self.network, self.node), announcer.Announcer(self.network)
        self.readers = [snapshots.SnapshotReader(self.network, it, self.node) for it in self.network.sets]

    def read_getters(self):
        for reader in self.readers:
            reader.take()
        return self.announce()

    def read_history(self):
        self.follower.catch_up()
        return self.announce()

    def announce(self):
        known = list(Alert.objects.values_list("id", flat=True))
        self.announcer.announce()
        self.announcer.announce_slow_checks()
        return list(Alert.objects.exclude(id__in=known).order_by("id"))


@pytest.fixture
def start(db, market, public_node, monkeypatch):
    monkeypatch.setattr(announcer, "HEAD_START", 0)
    market.configure(operated=False, practice=False)
    return lambda **limits: Portal(public_node(replace(QUICK, **limits)))


def news(alerts):
    return [alert.title.partition(":")[0] for alert in alerts]


def unpause(market):
    return market.board.call("setPaused", False)


def clear_fee_veto(market):
    selector = fee(market, 0).function.selector
    market.send(market.executor.call("clearVeto", market.board.address, selector), market.admin)


@pytest.mark.slow
def test_every_pending_change_is_listed_and_alerted_once_with_no_log_read(market, start):
    market.change(fee(market, 200))
    market.queue(unpause(market))
    market.skip(15 * DAY)
    vetoed, held = market.queue(fee(market, 100)), market.queue(fee(market, 150))
    market.veto(vetoed)
    breach = market.queue(market.executor.call("setParameters", 5_000, DAY, 5, 2 * USDG, 10 * USDG))
    application = market.queue(market.board.call("setWorkerAllowed", market.worker, True))
    portal = start()

    alerts = portal.read_getters()
    assert news(alerts) == [
        f"Change {breach} is queued and breaches the constitution",
        f"Change {application} is queued",
        f"Change {held} is queued behind a veto",
    ]
    assert "Change threshold: 60% → 50%" in alerts[0].body
    assert "Allowed to take tasks: no → yes" in alerts[1].body
    assert "Fee: 2% → 1.5%" in alerts[2].body
    assert [flag.code for flag in entry(application).flags] == ["history-unknown"]
    assert entry(held).status.shut_by.number == vetoed
    assert [each.name for each in shut_functions(entries())] == ["setFee on TaskBoard"]
    assert not portal.public.params_of("eth_getLogs")
    assert not Change.objects.exists()

    assert portal.read_history() == []
    assert not Snapshot.objects.exists()
    assert [each.change.number for each in entries()] == [breach, application, held]
    assert "no-bond" in [flag.code for flag in entry(application).flags]


def test_old_changes_are_not_read_unless_one_shuts_a_function_and_a_refresh_costs_two_calls(
    market, start, monkeypatch
):
    monkeypatch.setattr(snapshots, "CHANGES_A_READ", 2)
    market.veto(market.queue(fee(market, 200)))
    for _ in range(4):
        market.queue(unpause(market))
    market.skip(45 * DAY)
    market.queue(unpause(market))
    portal = start()
    assert news(portal.read_getters()) == ["Change 6 is queued"]
    assert [each.vetoed.number for each in shut_functions(entries())] == [1]

    before = len(portal.public.calls)
    portal.read_getters()
    assert len(portal.public.calls) - before == 2

    clear_fee_veto(market)
    portal = start()
    portal.read_getters()
    asked = str(portal.public.params_of("eth_call"))
    getters = [market.executor.call("getChange", number).data.hex() for number in range(1, 7)]
    assert [each in asked for each in getters] == [False] * 4 + [True] * 2


def test_a_change_behind_an_expired_one_with_a_shorter_timelock_is_found(market, start, monkeypatch):
    monkeypatch.setattr(snapshots, "CHANGES_A_READ", 1)
    for timelock in (30 * DAY, HOUR):
        market.force(market.executor.call("setParameters", 6_000, timelock, 5, 2 * USDG, 10 * USDG))
        market.queue(unpause(market))
    market.skip(20 * DAY)
    assert news(start().read_getters()) == ["Change 1 is queued"]


@pytest.mark.slow
def test_the_link_the_desk_the_api_the_feeds_and_each_way_to_veto_work(market, start, client):
    market.queue(fee(market, 900))
    portal = start()
    (alert,) = portal.read_getters()
    link, title = urlsplit(alert.link).path, "Raise the fee from 3% to 9%"

    for path in (link, "/guardian/"):
        page = client.get(path).text
        assert all(words in page for words in (title, BREACH, "History not read yet", "Veto with a wallet"))
    for path in ("/changes/", "/guardian/feed.atom", "/actions/veto/1/", "/guardian/safe/veto/1/"):
        assert client.get(path).status_code == 200
    assert title in client.get("/guardian/feed.atom").text
    assert "STATUS:CONFIRMED" in client.get("/guardian/calendar.ics").text
    assert [each["id"] for each in client.get("/api/v1/guardian/").json()["pending"]] == [1]
    for query, found in (("", 1), ("?state=queued&function=setFee", 1), ("?state=vetoed", 0)):
        assert len(client.get(f"/api/v1/changes/{query}").json()["results"]) == found
    shown = client.get("/api/v1/changes/1/").json()
    assert (shown["state"], shown["decision"]) == ("queued", None)
    assert [flag["code"] for flag in shown["guardian"]["flags"]] == ["history-unknown"]

    body = {"from": market.guardian, "change": 1, "reason": "No."}
    reply = client.post("/api/v1/transactions/veto/", body, content_type="application/json")
    veto = market.gate.call("veto", 1, "No.")
    assert veto.data.hex() in reply.text
    market.send(veto, market.guardian)
    assert news(portal.read_getters()) == ["Change 1 was vetoed"]
    assert "Still shut" in client.get(link).text
    assert "STATUS:CANCELLED" in client.get("/guardian/calendar.ics").text
    assert portal.read_history() == []


def test_the_watcher_vetoes_a_breach_and_nothing_that_is_only_suspicious(market, start, settings, tmp_path):
    lookalike = market.guardian[:12] + "0" * 20 + market.guardian[32:]
    put_in_force(market, naming(lookalike))
    market.configure(constitution=naming(lookalike))
    payment = market.queue(market.executor.call("transfer", lookalike, USDG))
    breach = market.queue(fee(market, 900))
    settings.WATCHER_KEYSTORE = keystore(market, market.watcher, tmp_path / "watcher.json")
    settings.WATCHER_KEYSTORE_PASSWORD = PASSWORD
    portal = start()
    portal.read_getters()
    watcher = Watcher(portal.network, portal.node)
    for _ in range(2):
        watcher.step()
        market.mine()
    assert entry(payment).is_grave
    assert (is_vetoed(market, payment), is_vetoed(market, breach)) == (False, True)


def test_the_watcher_refuses_the_brains_key_before_the_history_names_it(market, start, settings, tmp_path):
    market.configure(operated=True)
    settings.WATCHER_KEYSTORE = keystore(market, market.brain, tmp_path / "watcher.json")
    settings.WATCHER_KEYSTORE_PASSWORD = PASSWORD
    portal = start()
    portal.read_getters()
    Watcher(portal.network, portal.node).step()
    assert alert_titles() == ["The automatic veto is off"]


@pytest.mark.slow
def test_what_happens_during_the_first_sync_is_reported_and_what_came_before_is_not(market, start):
    market.change(fee(market, 200))
    market.pause()
    portal = start()
    assert portal.read_getters() == []
    market.skip(60)
    change = market.queue(fee(market, 250))
    assert news(portal.read_getters()) == [f"Change {change} is queued"]
    market.pause(False)
    market.execute(change)
    assert news(portal.read_getters()) == [f"Change {change} has run"]
    assert news(portal.read_history()) == ["The board was unpaused"]


@pytest.mark.parametrize("is_released_first", [True, False])
@pytest.mark.slow
def test_a_released_change_is_announced_once_and_stays_accepted_even_through_a_rebuild(
    market, start, is_released_first
):
    market.queue(fee(market, 200))
    held = market.queue(fee(market, 250))
    market.veto(1)
    portal = start()
    if not is_released_first:
        assert news(portal.read_getters()) == ["Change 2 is queued behind a veto"]
    clear_fee_veto(market)
    market.skip(60)
    assert news(portal.read_getters()) == [f"Change 2 is {'queued' if is_released_first else 'released'}"]
    entry(held).accept(market.guardian)

    assert portal.read_history() == []
    assert entry(held).status.released_at
    assert entry(held).acceptance
    writing.forget(portal.network, Cursor.load())
    assert portal.read_getters() == []
    assert entry(held).acceptance
    assert portal.read_history() == []


def test_the_mirror_takes_over_though_a_release_was_announced_and_accepted_under_both_keys(market, start):
    market.queue(fee(market, 200))
    held = market.queue(fee(market, 250))
    market.veto(1)
    clear_fee_veto(market)
    released_at, portal = market.node.block().timestamp, start()
    market.skip(60)
    portal.read_getters()
    entry(held).accept(market.guardian)
    true_key = review_key(entry(held).change.fingerprint, released_at)
    Alert.objects.create(key=f"change:{true_key}:first")
    Acceptance.objects.create(key=true_key)

    assert portal.read_history() == []
    assert (Snapshot.objects.exists(), entry(held).review_key) == (False, true_key)
    market.queue(unpause(market))
    assert news(portal.read_history()) == ["Change 3 is queued"]


@pytest.mark.slow
def test_a_timelock_that_has_changed_since_neither_repeats_an_alert_nor_loses_a_reminder(market, start):
    market.queue(unpause(market))
    market.force(market.executor.call("setParameters", 6_000, 3 * DAY, 5, 2 * USDG, 10 * USDG))
    portal = start()
    assert news(portal.read_getters()) == ["Change 1 is queued"]
    assert portal.read_history() == []
    market.skip(2 * HOUR - 300)
    (reminder,) = portal.read_history()
    assert (reminder.title[:19], reminder.severity) == ("Change 1 can run in", "critical")


@pytest.mark.slow
def test_grave_flags_that_only_the_history_shows_share_one_alert(market, start):
    market.allow(market.worker)
    twins = [market.worker[:12] + digit * 20 + market.worker[32:] for digit in "01"]
    put_in_force(market, naming(*twins))
    market.configure(constitution=naming(*twins))
    for twin in twins:
        market.queue(market.executor.call("transfer", twin, USDG))
    portal = start()
    assert [alert.severity for alert in portal.read_getters()] == ["warning", "warning"]
    (summary,) = portal.read_history()
    assert summary.severity == "critical"
    assert all(f"{checksum(twin)} looks like an allowed worker" in summary.body for twin in twins)
    assert portal.read_history() == []


@pytest.mark.slow
def test_an_older_set_bars_only_the_exact_call_and_needs_no_getter(market, start, monkeypatch):
    monkeypatch.setattr(snapshots, "LOG_RANGES_A_READ", 2)
    make_old(market)
    first, _, _ = (market.queue(fee(market, bps)) for bps in (200, 200, 250))
    market.send(market.executor.call("veto", first), market.guardian)
    # The dispatcher no longer knows the selector of `getChange`.
    selector = market.executor.call("getChange", 1).function.selector[2:]
    code = market.node.request("eth_getCode", market.executor.address, "latest")
    market.node.request("anvil_setCode", market.executor.address, code.replace(selector, "deadbeef"))
    market.skip(HOUR - 60)
    market.add_set()
    market.queue(unpause(market))
    portal = start(provider="drpc")

    assert news(portal.read_getters()) == ["Change 1 is queued"]
    assert not Snapshot.objects.get(pk=1).is_complete
    assert news(portal.read_getters()) == [
        "Change 3 of set 3.3.0 is queued",
        "Change 2 of set 3.3.0 is queued behind a veto",
    ]
    assert Snapshot.objects.get(pk=1).is_complete
    assert portal.read_history() == []


def test_while_the_node_serves_no_logs_a_new_change_alerts_and_a_known_one_keeps_its_flags(market, start):
    known = market.queue(unpause(market))
    portal = start()
    portal.read_history()
    portal.public.on("eth_getLogs", fails())
    new = market.queue(fee(market, 900))
    Cursor.objects.update(current_at=1)
    assert portal.readers[0].step()
    assert news(portal.announce()) == [f"Change {new} is queued and breaches the constitution"]
    assert "no-bond" in [flag.code for flag in entry(known).flags]
    portal.public.off("eth_getLogs")
    assert portal.read_history() == []


def test_with_the_mirror_level_and_nothing_happening_the_node_is_not_asked(
    market, sync, proxy, settings, tmp_path, monkeypatch
):
    monkeypatch.setattr(simulation, "FRESH_SECONDS", 0)
    settings.WATCHER_KEYSTORE = keystore(market, market.watcher, tmp_path / "watcher.json")
    settings.WATCHER_KEYSTORE_PASSWORD = PASSWORD
    market.queue(market.executor.call("transfer", market.poster, USDG))
    sync()
    network, node = current_network(), Node(proxy.url)
    reader, watcher = snapshots.SnapshotReader(network, network.active, node), Watcher(network, node)
    refresh_simulations(node, entries())
    before = len(proxy.calls)
    reader.step()
    watcher.step()
    refresh_simulations(node, entries())
    assert len(proxy.calls) == before > 0
