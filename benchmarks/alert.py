"""How soon the guardian is told and protected, by a watching portal that holds the watcher's key."""

import re
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

from benchmarks import seeding
from benchmarks.latency import seconds_until
from benchmarks.measurement import Measurement, percentile
from benchmarks.rig import EMBEDDED, SERVICES, Rig, rig, sized
from governance.chain.identifiers import NO, YES
from tests.support.guarding import PASSWORD, fee, is_vetoed, keystore
from tests.support.market import CHANGE, DAY, Market
from tests.support.product import wait_for
from tests.support.public_node import Limits, PublicNode
from tests.support.receiver import Receiver

SAMPLES, FLOOD, PENDING_AT_THE_START = sized(10), sized(500), 10


@contextmanager
def _watching(database: str) -> Iterator[tuple[Rig, Receiver]]:
    with closing(Receiver()) as receiver, rig(database, {"ALERT_URLS": receiver.url}) as running:
        market, product = running.market, running.product
        market.configure(operated=False)
        key = keystore(market, market.watcher, product.folder / "watcher.json")
        product.env |= {"WATCHER_KEYSTORE": str(key), "WATCHER_KEYSTORE_PASSWORD": PASSWORD}
        yield running, receiver


def _is_alerted(receiver: Receiver, change: int) -> bool:
    """By an alert of its own, or by a line of a digest."""
    texts = (f"{each['title']}\n{each['message']}" for each in list(receiver.alerts))
    return any(re.search(rf"[Cc]hange {change}\b", text) for text in texts)


def _queue_harmless(market: Market, count: int) -> None:
    first, calls = market.read(market.log.call("count")) + 1, []
    for decision in range(first, first + count):
        allow = market.board.call("setWorkerAllowed", f"0x{0xA11CE0000 + decision:040x}", True)
        subject = market.contracts.change_subject(allow.to, allow.data)
        calls.append(market.log.call("record", CHANGE, subject, NO, YES, 9_000, NO, ""))
        calls.append(market.executor.call("queue", decision, allow.to, allow.data))
    seeding.send_all(market, ((call, market.brain) for call in calls))


def _breach(market: Market, receiver: Receiver) -> float:
    """The seconds until it has been both alerted and vetoed."""
    change = market.queue(call := fee(market, 900))
    seconds = seconds_until(lambda: is_vetoed(market, change) and _is_alerted(receiver, change))
    market.send(market.executor.call("clearVeto", call.to, call.function.selector), market.admin)
    return seconds


def _breaches(database: str) -> Iterator[Measurement]:
    with _watching(database) as (running, receiver):
        market, product = running.market, running.product.start()
        # The first veto opens the keystore.
        _breach(market, receiver)
        times = [_breach(market, receiver) for _ in range(SAMPLES)]
        yield Measurement("a breach to its alert and veto, median (s)", percentile(times, 50), at_most=1)
        _queue_harmless(market, FLOOD)
        first, *times = (_breach(market, receiver) for _ in range(1 + SAMPLES))
        yield Measurement(f"in the block after {FLOOD} new changes (s)", first, at_most=1)
        yield Measurement(f"behind {FLOOD} pending changes, median (s)", percentile(times, 50), at_most=1)
        yield Measurement(f"behind {FLOOD} pending changes, the slowest (s)", max(times), at_most=1)
        desk = [1_000 * product.get("/guardian/").elapsed.total_seconds() for _ in range(5)]
        yield Measurement(f"the desk with {FLOOD} pending changes (ms)", percentile(desk, 50), at_most=50)


def _first_start() -> Measurement:
    with _watching(EMBEDDED) as (running, receiver):
        market, product = running.market, running.product
        market.skip(365 * DAY)
        _queue_harmless(market, PENDING_AT_THE_START)
        changes = range(1, 1 + PENDING_AT_THE_START)
        with PublicNode(market.network.rpc, Limits(latency=0.05)) as node:
            node.serving(market.network).save(market.network_file)
            started = time.monotonic()
            product.start()
            wait_for(lambda: all(_is_alerted(receiver, change) for change in changes), 120)
            wait_for(lambda: len(product.get("/api/v1/guardian/").json()["pending"]) == len(changes))
            seconds = time.monotonic() - started
            assert product.get("/health").status_code == 503, "the history was too short to be in the way"
            product.stop()
    return Measurement("a first start to every pending change shown and alerted (s)", seconds, at_most=30)


def measure() -> Iterator[Measurement]:
    for database in (EMBEDDED, SERVICES):
        yield from (each.on(database) for each in _breaches(database))
    yield _first_start()
