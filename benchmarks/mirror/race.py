"""The timed runs. This process is alone in a network namespace with its node, database and indexers."""

import dataclasses
import json
import os
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import psycopg

from benchmarks.measurement import Measurement
from benchmarks.mirror import indexers, job
from benchmarks.mirror.histories import GENESIS_TIME, HISTORIES, History
from benchmarks.rig import start_services
from governance.chain.network import Network, parse_network
from governance.chain.rpc import Node
from governance.mirror.fold import DecodedEvent
from governance.mirror.reading import LogReader
from governance.models.sets import NUMBER_BITS, row_id
from portal.practice import anvil
from tests.support.product import own_database, wait_for

OURS = "ours"
# Ponder takes several times as long as the others, and so runs once.
ENTRANTS = {OURS: (indexers.ours, 3), "Envio": (indexers.envio, 3), "Ponder": (indexers.ponder, 1)}
SECONDS_ALLOWED = 900
SPANS = (("from_first_request", "without start-up"), ("from_launch", "with start-up"))


class Chain:
    """A history on a node, whose log tells when an indexer first asks for events."""

    def __init__(self, network: Network, output: Iterator[bytes]) -> None:
        self.network, self.asked_at = network, None
        threading.Thread(target=self._listen, args=(output,), daemon=True).start()

    def _listen(self, output: Iterator[bytes]) -> None:
        for chunk in output:
            if self.asked_at is None and b"eth_getLogs" in chunk:
                self.asked_at = time.monotonic()


@contextmanager
def serving(history: History) -> Iterator[Chain]:
    port = anvil.free_port()
    command = anvil.command(port, "--load-state", str(history.state_file), genesis_time=GENESIS_TIME)
    command.remove("--quiet")
    network = parse_network(json.loads(history.network_file.read_text()))
    with subprocess.Popen(command, stdout=subprocess.PIPE) as node:
        try:
            chain = Chain(replace(network, rpc=f"http://127.0.0.1:{port}"), iter(node.stdout.read1, b""))
            wait_for(lambda: anvil.is_listening(port), SECONDS_ALLOWED)
            yield chain
        finally:
            node.kill()


@dataclass(frozen=True)
class Run:
    from_launch: float
    from_first_request: float
    cpu_seconds: float
    rows: dict[str, list[tuple]]


def _rows(connection: psycopg.Connection, table: str, fields: list) -> list[tuple]:
    # Our keys also hold the number of the contract set.
    columns = (
        f"{each.attname} % {2**NUMBER_BITS}" if each.attname.endswith("id") else each.attname
        for each in fields
    )
    return connection.execute(f"SELECT {', '.join(columns)} FROM {table} ORDER BY id").fetchall()


def run(
    prepare: Callable[..., indexers.Launch],
    chain: Chain,
    work: dict,
    last: DecodedEvent,
    seconds: float = SECONDS_ALLOWED,
) -> Run:
    """Time an indexer until the `last` event shows in its table of tasks, then stop it and read its rows."""
    with (
        own_database(os.environ["TEST_DATABASE_URL"]) as database,
        psycopg.connect(database, autocommit=True) as connection,
        tempfile.TemporaryDirectory() as scratch,
        (Path(scratch) / "output").open("w+") as output,
    ):
        launch = prepare(chain.network, work, database, Path(scratch))
        keys = last.args["id"], row_id(1, last.args["id"])
        query = f"SELECT 1 FROM {launch.tables['task']} WHERE id IN {keys} AND last_event = {last.position}"

        def finished() -> bool:
            ended = process.poll() is not None
            with suppress(psycopg.errors.UndefinedTable):
                if connection.execute(query).fetchone():
                    return True
            if ended:
                raise RuntimeError(
                    f"{prepare.__name__} stopped early:\n{Path(output.name).read_text()[-5_000:]}"
                )
            return False

        connection.execute("CHECKPOINT")
        chain.asked_at, spent, launched = None, sum(os.times()[2:4]), time.monotonic()
        with subprocess.Popen(
            launch.command, cwd=launch.folder, env=launch.env, stdout=output, stderr=output
        ) as process:
            try:
                wait_for(finished, seconds, every=0.02)
                done = time.monotonic()
            finally:
                process.kill()
        rows = {name: _rows(connection, table, job.FIELDS[name]) for name, table in launch.tables.items()}
        return Run(done - launched, done - chain.asked_at, sum(os.times()[2:4]) - spent, rows)


def require_agreement(name: str, found: Run, expected: Run) -> None:
    for table, rows in expected.rows.items():
        if len(rows) != len(found.rows[table]):
            raise AssertionError(f"{name} has {len(found.rows[table])} {table}s, and we have {len(rows)}.")
        for ours, theirs in zip(rows, found.rows[table], strict=True):
            for field, one, other in zip(job.FIELDS[table], ours, theirs, strict=True):
                if one != other:
                    raise AssertionError(
                        f"{table} {ours[0]}: {field.name} is {other!r} for {name}, not {one!r}."
                    )


def race(history: History) -> Iterator[Measurement]:
    with serving(history) as chain:
        node = Node(chain.network.rpc, timeout=SECONDS_ALLOWED)
        head, reader = node.block().number, LogReader(chain.network, node)
        events = [event for logs in reader.ranges(0, head) for _, event in reader.decode(logs)]
        count, last = len(events), events[-1]
        # The others cannot tell how many blocks to ask for, and are given ranges of about 5,000 events.
        work = job.describe(chain.network, head, head * 5_000 // count, connections=200)
        runs: dict[str, list[Run]] = {name: [] for name in ENTRANTS}
        for turn in range(max(turns for _, turns in ENTRANTS.values())):
            for name, (prepare, turns) in ENTRANTS.items():
                if turn < turns:
                    runs[name].append(run(prepare, chain, work, last))
                    require_agreement(name, runs[name][-1], runs[OURS][0])

    yield Measurement(f"{history.name}, events in {head:,} blocks", count)
    yield Measurement(
        f"{history.name}, rows on which all three agree", sum(map(len, runs[OURS][0].rows.values()))
    )
    for span, label in SPANS:
        rates = {name: count / statistics.median(getattr(each, span) for each in runs[name]) for name in runs}
        for name, rate in rates.items():
            yield Measurement(f"{history.name}, {label}, {name} (events/s)", rate)
        lead = rates.pop(OURS) / max(rates.values())
        yield Measurement(f"{history.name}, {label}, ours over the faster (times)", lead, at_least=1)
    for name in runs:
        seconds = statistics.median(each.cpu_seconds for each in runs[name])
        yield Measurement(f"{history.name}, CPU of the indexer's process, {name} (s)", seconds)


def measurements() -> Iterator[Measurement]:
    for history in HISTORIES:
        yield from race(history)


def report(measured: Iterable[Measurement]) -> None:
    """Start the database, and print each measurement as a line of JSON."""
    os.environ.pop("TEST_DATABASE_URL", None)
    start_services()
    for each in measured:
        print(json.dumps(dataclasses.asdict(each)), flush=True)
