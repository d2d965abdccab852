"""How the time from a posting to its hire grows with the number of staked workers."""

from collections.abc import Iterator

from benchmarks import seeding
from benchmarks.latency import seconds_until
from benchmarks.measurement import Measurement, percentile
from benchmarks.rig import EMBEDDED, rig, sized
from tests.support.market import HOUR, USDG, Market
from tests.support.product import wait_for

SIZES = tuple(map(sized, (10, 100, 1_000)))
SAMPLES = 9


def _enrol(market: Market, numbers: range) -> None:
    """Each stakes one base unit, the minimum here, and is allowed as if by a change."""
    workers = [f"0x{0xA11CE0000 + number:040x}" for number in numbers]
    market.node.request_all([("anvil_setBalance", (worker, hex(10**18))) for worker in workers])
    token, staking = market.brain_token, market.staking
    for calls in (
        ((token.call("transfer", worker, 1), market.deployer) for worker in workers),
        ((token.call("approve", staking.address, 1), worker) for worker in workers),
        ((staking.call("stake", 1, USDG // 10), worker) for worker in workers),
        (
            (market.board.call("setWorkerAllowed", worker, True), market.executor.address)
            for worker in workers
        ),
    ):
        seeding.send_all(market, calls)


def _hire(market: Market) -> float:
    task = market.post_house_task()
    return seconds_until(lambda: market.task(task)["status"] == 2)


def measure() -> Iterator[Measurement]:
    with rig(EMBEDDED) as running:
        market, product, enrolled = running.market, running.product, 0
        market.node.request("anvil_autoImpersonateAccount", True)
        market.force(market.executor.call("setParameters", 6_000, 2 * HOUR, 100, 2 * USDG, 200 * USDG))
        market.send(market.staking.call("setConfig", 1, HOUR, 2_000), market.admin)
        for size in SIZES:
            _enrol(market, range(enrolled, size))
            enrolled = size
            product.start()
            wait_for(lambda: product.get("/health").json()["block"] == market.head())
            times = [_hire(market) for _ in range(SAMPLES)]
            product.stop()
            yield Measurement(
                f"a hire among {size:,} workers, median (s)", percentile(times, 50), at_most=0.5
            )
