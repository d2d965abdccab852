"""Records a second, through the verifier in `follow` and through `verify --all`.

The product first hires for, delivers and grades some tasks, so every record is real. Their verdicts are then
wiped, and the clock runs from the verifier's first stored batch to its last.
"""

import json
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing
from statistics import median

from benchmarks import seeding
from benchmarks.measurement import Measurement
from benchmarks.rig import EMBEDDED, house_models, rig, sized
from decisions.keccak import keccak_hex
from tests.support.chat import ScriptedChat
from tests.support.market import BRIEF, DAY, USDG, Market, data_uri
from tests.support.product import wait_for

POSTERS, TASKS, ROUNDS = sized(40), sized(400), sized(5)
TARGET = 1_000


def _post(market: Market) -> None:
    """One poster may keep only a few house models busy, so there are many."""
    posters, deadline = [market.new_account() for _ in range(POSTERS)], market.now() + DAY
    calls = [(market.usdg.call("approve", market.board.address, TASKS * USDG), each) for each in posters]
    for number in range(TASKS):
        brief = json.dumps(BRIEF | {"title": f"Name prime number {number}"})
        post = market.board.call("post", USDG, deadline, keccak_hex(brief.encode()), data_uri(brief))
        calls.append((post, posters[number % POSTERS]))
    seeding.send_all(market, calls)


def _rate(database: sqlite3.Connection) -> float:
    def matching() -> int:
        return database.execute(
            "SELECT count(*) FROM governance_decision WHERE verdict = 'match'"
        ).fetchone()[0]

    wait_for(lambda: matching() == 2 * TASKS, seconds=900)
    database.execute("UPDATE governance_decision SET verdict = ''")
    first, started = wait_for(matching, every=0.005), time.perf_counter()
    wait_for(lambda: matching() == 2 * TASKS, every=0.005)
    return (2 * TASKS - first) / (time.perf_counter() - started)


def measure() -> Iterator[Measurement]:
    with closing(ScriptedChat()) as chat, rig(EMBEDDED, house_models(chat)) as running:
        product = running.product
        _post(running.market)
        product.start()
        with closing(sqlite3.connect(product.data / "portal.sqlite3", 30, isolation_level=None)) as database:
            rate = median(_rate(database) for _ in range(ROUNDS))
        yield Measurement("stored records, in the background (records/s)", rate, at_least=TARGET)

        started = time.perf_counter()
        counts = json.loads(product.run("verify", "--all", "--json").stdout)["counts"]
        seconds = time.perf_counter() - started
        assert counts["match"] == 2 * TASKS, counts
        yield Measurement("verify --all, with its start-up and downloads (records/s)", 2 * TASKS / seconds)
