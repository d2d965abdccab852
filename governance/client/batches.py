"""Posting a task for each row, exactly once, and recalling those that nobody was hired for."""

import math
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

from decisions.advice.tables.rows import Row
from decisions.documents import data_uri
from decisions.documents.brief import Brief, BriefError
from decisions.keccak import keccak_hex
from governance.chain.abi import BOARD, INTERFACES
from governance.chain.calls import Call
from governance.chain.reverts import Revert
from governance.chain.sending import Transactor
from governance.chain.units import checksum, duration, usdg
from governance.client.checking import CheckedPlan
from governance.client.filling import BriefTemplate
from governance.client.journal import Attempt, Journal, Opened, journal_of, row_keys
from governance.client.notices import BoardStatus
from governance.client.portal import ClientError, InvalidRequest
from governance.client.session import Client

WINDOW = 32
"""Transactions in flight at once. A node's pool keeps a limited number for each sender."""
MINED_WITHIN = 60
FRUITLESS_ROUNDS = 4
# The board measures a task's duration from its block, which comes later than the signing.
TIME_TO_MINE, CLOCK_DRIFT = 600, 60
_RECENT_TASKS = 200
_GET = INTERFACES[BOARD].functions["get"]


@dataclass(frozen=True)
class Posting:
    """A row that is to become a task."""

    key: str
    brief: Brief
    raw: bytes


Slots = dict[int, Posting | None]
"""What to sign at each nonce. None only uses the nonce up."""


@dataclass(frozen=True)
class BatchPlan:
    """What `Batch.post` would do."""

    postings: list[Posting]
    bounty: int
    seconds: int
    already_posted: int
    bad_rows: dict[int, str]
    """Why each cannot be posted, by its number in the file."""
    first: CheckedPlan | None
    """The portal's plan for the first of them, with its terms and warnings."""
    warnings: list[str]

    @property
    def cost(self) -> int:
        return self.bounty * len(self.postings)


class Batch:
    """Rows, with the journal of what has been posted for them. Get one from `open_rows` or `open_single`."""

    def __init__(self, client: Client, journal: Journal, rows: Sequence[Row]) -> None:
        self.client, self.journal, self.rows = client, journal, rows
        self._board, self._poster = client.network.active.board, client.signer.address
        if journal.opened and journal.opened.poster != self._poster:
            raise InvalidRequest(
                f"These rows were posted by {checksum(journal.opened.poster)}. Use that key or, to post them "
                "again from this one, copy the file under another name."
            )
        if any(client.network.set_of(journal.board_of(row).address) is None for row in journal.attempts):
            raise InvalidRequest(f"{journal.path} is of another network on this chain. Copy the rows' file.")
        self._columns = journal.opened.columns if journal.opened else []

    @property
    def tasks(self) -> list[int | None]:
        """Each row's task."""
        return [self.journal.tasks.get(key) for key in row_keys(self.rows, self._columns)]

    def plan(self, brief: Brief, bounty: int, seconds: int, *, retry: bool = False) -> BatchPlan:
        """Find the rows that have no task or, with `retry`, whose task was refunded. Nothing is signed."""
        fill = self._filler(brief)
        tasks = self.journal.read_tasks(self.client.node)
        postings, bad_rows, posted, differing = [], {}, 0, 0
        for key, row in zip(row_keys(self.rows, self._columns), self.rows, strict=True):
            task = tasks.get(key)
            is_due = not task or (retry and task["status"] == BoardStatus.REFUNDED)
            posted += not is_due
            try:
                filled = fill(row)
                raw = filled.encode()
                if filled.flaw:
                    raise BriefError(filled.flaw)
            except BriefError as error:
                bad_rows |= {row.source_row: str(error)} if is_due else {}
                continue
            if is_due:
                postings.append(Posting(key, filled, raw))
            elif task:
                differing += task["briefHash"] != keccak_hex(raw)
        warnings = []
        if differing:
            warnings.append(
                f"{differing:,} of the rows were posted with another brief, and are not posted again. To "
                "post them with this brief as well, copy their file under another name."
            )
        first = self._try_first(postings, bounty, seconds) if postings else None
        return BatchPlan(postings, bounty, seconds, posted, bad_rows, first, warnings)

    def _filler(self, brief: Brief) -> Callable[[Row], Brief]:
        template, columns = BriefTemplate(brief), {name for row in self.rows for name in row.values}
        if brief.flaw:
            raise InvalidRequest(brief.flaw)
        if not columns:
            return lambda row: brief
        try:
            template.check_against(columns)
        except BriefError as error:
            raise InvalidRequest(str(error)) from None
        self._columns = self._columns or template.columns
        require_columns(self._columns, self.rows)
        return template.fill

    def _try_first(self, postings: list[Posting], bounty: int, seconds: int) -> CheckedPlan:
        held = self.client.node.read(self.client.network.usdg_token.call("balanceOf", self._poster))
        if held < (cost := bounty * len(postings)):
            raise ClientError(f"This takes {usdg(cost)}, and your account holds {usdg(held)}.")
        brief = postings[0].brief
        fields = {
            "title": brief.title,
            "brief": brief.text,
            "levels": "\n".join(" ".join(level.split()) for level in brief.levels),
            "paidLevels": brief.pass_index + 1,
            "bounty": usdg(bounty),
            "duration": duration(seconds),
        }
        return self.client.plan("post", fields)

    def post(self, plan: BatchPlan, progress: Callable[[int], object] = lambda posted: None) -> None:
        """Approve the total once, and post each row. `progress` is told how many have their task.

        The calls are built here, and the portal has no say in them. Safe to run again from any point.
        """
        if not plan.postings:
            return
        self.client.require_gas_money()
        if not self.journal.opened:
            self.journal.add([Opened(self._poster, self._columns)])
        # For a retry, the task that the row had before.
        before = {posting.key: self.journal.tasks.get(posting.key) for posting in plan.postings}

        def left() -> list[Posting]:
            return [
                each for each in plan.postings if self.journal.tasks.get(each.key) in (None, before[each.key])
            ]

        fruitless = 0
        while postings := left():
            with self.client.sending() as transactor:
                # Read first: an attempt that `reconcile` leaves in flight then has this nonce or a later one.
                nonce = self.client.node.nonce(self._poster)
                self.journal.reconcile(self.client.node)
                if self.journal.in_flight:
                    slots = self._slots_in_flight(nonce, postings)
                else:
                    slots = self._new_slots(transactor, left(), plan.bounty)
                failure = self._send(transactor, slots, plan) if slots else ""
            if not left():
                self.journal.read_tasks(self.client.node)
            remaining = len(left())
            fruitless = 0 if remaining < len(postings) else fruitless + 1
            progress(len(plan.postings) - remaining)
            if fruitless == FRUITLESS_ROUNDS:
                raise ClientError(f"{failure} Run this again to post the {remaining:,} that are left.")
        self.client.await_mirror(self.client.node.block().number)

    def _slots_in_flight(self, nonce: int, postings: Sequence[Posting]) -> Slots:
        """Each row keeps the nonce of its earlier attempt, so that only one of the two can be mined."""
        flying = self.journal.in_flight
        by_nonce = {flying[each.key].nonce: each for each in postings if each.key in flying}
        last = max(attempt.nonce for attempt in flying.values())
        return {number: by_nonce.get(number) for number in range(nonce, last + 1)}

    def _new_slots(self, transactor: Transactor, postings: list[Posting], bounty: int) -> Slots:
        token, node, cost = self.client.network.usdg_token, self.client.node, bounty * len(postings)
        # A run that was killed may have left its approval on the way.
        self._await_nonce(node.nonce(self._poster, "pending"))
        if node.read(token.call("allowance", self._poster, self._board.address)) < cost:
            transactor.transact(token.call("approve", self._board.address, cost))
        return dict(enumerate(postings[:WINDOW], node.nonce(self._poster)))

    def _send(self, transactor: Transactor, slots: Slots, plan: BatchPlan | None) -> str:
        """Sign, record and broadcast, and wait. Returns what to say if no task comes of it."""
        node, earlier = self.client.node, {each.nonce: each for each in self.journal.in_flight.values()}
        now, price = node.now(), node.gas_price()
        config, count = node.read_all([self._board.call("config"), self._board.call("count")])
        shortest, longest = config["minDuration"] + TIME_TO_MINE, config["maxDuration"] - CLOCK_DRIFT
        deadline = now + min(max(plan.seconds if plan else 0, shortest), longest)
        calls = [
            self._call(posting, plan, deadline) if posting and plan else transactor.filler
            for posting in slots.values()
        ]
        limits = node.dry_run(calls, self._poster, now)
        if revert := next((limit for limit in limits if isinstance(limit, Revert)), None):
            if not earlier or not any(slots.values()):
                raise revert
            # The earlier attempts have just been mined, or cannot be. Using up their nonces settles it.
            return self._send(transactor, dict.fromkeys(slots), plan)
        signed, attempts = [], []
        for (nonce, posting), call, gas in zip(slots.items(), calls, cast(list[int], limits), strict=True):
            if nonce in earlier:
                signed.append(transactor.replace(earlier[nonce], call, gas=gas, gas_price=price))
            else:
                signed.append(transactor.sign(call, nonce=nonce, gas=gas, gas_price=price))
            if posting:
                what = posting.key, self._board.address, keccak_hex(posting.raw), deadline
                attempts.append(Attempt(*what, nonce, signed[-1].gas_price, count))
        self.journal.add(attempts)
        errors = transactor.broadcast([each.raw for each in signed])
        taken = next((position for position, error in enumerate(errors) if error), len(errors))
        self._await_nonce(min(slots) + taken)
        self.journal.reconcile(node)
        return str(errors[taken]) if errors[taken:] else "The posts were sent, and have made no tasks."

    def open_tasks(self) -> list[Call]:
        """The `cancel` of each task that nobody has been hired for."""
        tasks = self.journal.read_tasks(self.client.node)
        rows = [row for row, task in tasks.items() if task["status"] == BoardStatus.OPEN]
        calls = [self.journal.board_of(row).call("cancel", self.journal.tasks[row]) for row in rows]
        sets = {self.client.network.set_of(call.to) for call in calls}
        if not all(contracts and contracts.features.cancelling for contracts in sets):
            raise ClientError("These contracts cannot cancel a task. Each is refunded at its deadline.")
        return calls

    def cancel(self, progress: Callable[[int], object] = lambda cancelled: None) -> list[int]:
        """Recall every task that is still open, and any post in flight. Returns the tasks' ids."""
        node = self.client.node
        cancelled: list[int] = []
        with self.client.sending() as transactor:
            nonce = node.nonce(self._poster)
            self.journal.read_tasks(node)
            if self.journal.in_flight:
                self._send(transactor, self._slots_in_flight(nonce, ()), None)
            for call in self.open_tasks():
                try:
                    transactor.transact(call)
                except Revert:
                    # Unless a worker was hired meanwhile.
                    if node.read(replace(call, function=_GET))["status"] == BoardStatus.OPEN:
                        raise
                else:
                    cancelled.append(call.args[0])
                    progress(len(cancelled))
        self.client.await_mirror(node.block().number)
        return cancelled

    def _call(self, posting: Posting, plan: BatchPlan, deadline: int) -> Call:
        return self._board.call(
            "post", plan.bounty, deadline, keccak_hex(posting.raw), data_uri.encode(posting.raw)
        )

    def _await_nonce(self, nonce: int) -> None:
        give_up, pause = time.monotonic() + MINED_WITHIN, 0.005
        while self.client.node.nonce(self._poster) < nonce and time.monotonic() < give_up:
            time.sleep(pause := min(pause * 2, 1))

    def likely_wait(self, tasks: int) -> int | None:
        """Seconds until so many tasks are graded, going by the board's latest. None if it has graded none.

        A poster gets about one place for each worker, and each task takes the median from post to grade.
        """
        node = self.client.node
        count = node.read(self._board.call("count"))
        recent = node.read_all([self._board.call("get", n + 1) for n in range(count)[-_RECENT_TASKS:]])
        if not (graded := [task for task in recent if task["gradedAt"]]):
            return None
        turn = statistics.median_low(task["gradedAt"] - task["postedAt"] for task in graded)
        return math.ceil(tasks / len({task["model"] for task in graded})) * max(int(turn), 1)


def require_columns(columns: Sequence[str], rows: Sequence[Row]) -> None:
    if missing := set(columns) - {name for row in rows for name in row.values}:
        raise InvalidRequest(
            f"The rows were posted with the column {min(missing)}, which they no longer have."
        )


@contextmanager
def open_rows(client: Client, file: Path, rows: Sequence[Row]) -> Iterator[Batch]:
    """The rows that were read from that file. Their journal is kept beside it."""
    with Journal.writing(journal_of(file, client.network.chain_id)) as journal:
        try:
            yield Batch(client, journal, rows)
        finally:
            if not journal.opened:
                journal.path.unlink()


@contextmanager
def open_single(client: Client, brief: Brief) -> Iterator[Batch]:
    """One task. A post that was interrupted is resumed, and one that ended can be made again."""
    path = client.key_file(f"{keccak_hex(ascii(brief).encode())[2:18]}.journal")
    with Journal.writing(path) as journal:
        yield Batch(client, journal, [Row(1, {})])
        if not journal.in_flight:
            path.unlink()
