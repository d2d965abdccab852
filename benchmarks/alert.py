"""From the block that queues a change to its alert at a webhook, with few changes pending and with many."""

from collections.abc import Iterator
from contextlib import closing

from benchmarks import seeding
from benchmarks.latency import seconds_until
from benchmarks.measurement import Measurement, percentile
from benchmarks.rig import EMBEDDED, SERVICES, Rig, rig
from governance.chain.identifiers import NO, YES
from tests.support.market import CHANGE, Market
from tests.support.receiver import Receiver

SAMPLES, FLOOD = 20, 300


def _alerted(running: Rig, receiver: Receiver) -> float:
    market = running.market
    fee = 100 + market.read(market.executor.call("changeCount"))
    title = f"Change {market.queue(market.board.call('setFee', fee, market.admin))} is queued"
    return seconds_until(lambda: any(title in each for each in receiver.titles))


def _flood(market: Market) -> None:
    """What a stolen brain key could queue."""
    first, calls = market.read(market.log.call("count")) + 1, []
    for decision in range(first, first + FLOOD):
        payment = market.executor.call("transfer", market.poster, decision)
        subject = market.contracts.change_subject(payment.to, payment.data)
        calls.append(market.log.call("record", CHANGE, subject, NO, YES, 9_000, NO, ""))
        calls.append(market.executor.call("queue", decision, payment.to, payment.data))
    seeding.send_all(market, ((call, market.brain) for call in calls))


def measure() -> Iterator[Measurement]:
    for database in (EMBEDDED, SERVICES):
        with closing(Receiver()) as receiver, rig(database, {"ALERT_URLS": receiver.url}) as running:
            running.product.start()
            times = [_alerted(running, receiver) for _ in range(SAMPLES)]
            yield Measurement(f"on {database}, median (s)", percentile(times, 50), at_most=1)
            yield Measurement(f"on {database}, p95 (s)", percentile(times, 95), at_most=1)
            if database != EMBEDDED:
                continue
            _flood(running.market)
            receiver.wait_for(f"Change {SAMPLES + FLOOD} is queued", timeout=300)
            times = [_alerted(running, receiver) for _ in range(SAMPLES // 2)]
            yield Measurement(f"behind {FLOOD} pending changes, median (s)", percentile(times, 50), at_most=1)
            desk = [running.product.get("/guardian/").elapsed.total_seconds() for _ in range(5)]
            yield Measurement(
                f"the desk with {FLOOD} pending changes (ms)", 1_000 * percentile(desk, 50), at_most=50
            )
