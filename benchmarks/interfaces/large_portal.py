"""Reading a portal by command and by MCP, and an operator's care of its data, as its history grows."""

import json
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.interfaces.doors import agent, median_seconds, run_command
from benchmarks.measurement import Measurement
from benchmarks.pages.sites import histories, serving
from benchmarks.rig import EMBEDDED, new_market, sized
from portal.practice.accounts import POSTER
from tests.support.product import Product

SIZES, RUNS = (sized(1_000), sized(10_000)), 3
# What a tool needs besides its defaults.
GIVEN = {
    **{f"get_{noun}": {"id": 1} for noun in ("task", "decision", "application", "change")},
    **{f"list_{noun}s": {} for noun in ("task", "decision", "proposal", "change", "worker", "event")},
    **{f"get_{noun}": {} for noun in ("treasury", "guardian", "judge_quality", "constitution", "totals")},
    "get_worker": {"id": "claude"},
    "get_setting_history": {"setting": "feeBps"},
    "list_treasury_entries": {},
    "search": {"query": "invoice"},
}


def _reads(user: Product, url: str) -> Iterator[Measurement]:
    me = partial(run_command, user, "me", "--portal", url, "--address", POSTER.address)
    yield Measurement("`me` for a busy poster (s)", median_seconds([me] * RUNS))
    with agent(user, "--portal", url) as call:
        times = {tool: median_seconds([partial(call, tool, given)] * RUNS) for tool, given in GIVEN.items()}
    yield Measurement(f"the median of {len(times)} MCP reads (s)", median(times.values()))
    yield Measurement(f"the slowest, `{max(times, key=times.__getitem__)}` (s)", max(times.values()))


def _upkeep(operator: Product, heir: Product, url: str) -> Iterator[Measurement]:
    file = operator.folder / "backup.zip"
    yield Measurement("`backup` (s)", median_seconds([partial(run_command, operator, "backup", file)]))
    yield Measurement("`restore` (s)", median_seconds([partial(run_command, heir, "restore", file)]))
    with closing(sqlite3.connect(heir.data / "portal.sqlite3")) as database, database:
        database.execute("DELETE FROM governance_record WHERE payload_hash LIKE '0x0%'")
    started = time.monotonic()
    # A sixteenth are lost. It exits with 1, since that portal withholds the records of private work.
    filled = json.loads(heir.run("refill", "--portal", url, "--json").stdout)["records"]["filled"]
    assert filled
    yield Measurement(f"`refill` of {filled:,} records (s)", time.monotonic() - started)


def measure() -> Iterator[Measurement]:
    with histories(EMBEDDED, *SIZES) as databases, new_market() as market:
        for tasks, database in zip(SIZES, databases, strict=True):
            with tempfile.TemporaryDirectory() as folder, serving(database, market.network_file) as site:
                url, install = f"http://127.0.0.1:{site.port}", partial(Product, network=market.network_file)
                operator = install(Path(folder, "operator"), env={"DATABASE_URL": database})
                for each in (
                    *_reads(Product(Path(folder, "user")), url),
                    *_upkeep(operator, install(Path(folder, "heir")), url),
                ):
                    yield each.on(f"{tasks:,} tasks")
