"""Signing and sending a batch's posts, several at a time, so that each row becomes exactly one task."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import cast

from decisions.documents import data_uri, seals
from decisions.documents.brief import Brief
from governance.chain.abi import BOARD, INTERFACES
from governance.chain.calls import Call
from governance.chain.reverts import Revert
from governance.chain.rpc import Sendable
from governance.chain.sending import Transactor
from governance.client.checking import CheckedPlan
from governance.client.journal import Journal, SignedPost, Uploaded
from governance.client.notices import BoardStatus
from governance.client.portal import ClientError
from governance.client.session import Client

WINDOW = 32
"""Transactions in flight at once. A node's pool keeps a limited number for each sender."""
MINED_WITHIN = 60
FRUITLESS_ROUNDS = 4
# The board measures a task's duration from its block, which comes later than the signing.
TIME_TO_MINE, CLOCK_DRIFT = 600, 60
_GET = INTERFACES[BOARD].functions["get"]


@dataclass(frozen=True)
class RowToPost:
    """A row that is to become a task."""

    key: str
    brief: Brief
    raw: bytes
    brief_hash: str
    sealed_text: str


Slots = dict[int, RowToPost | None]
"""What to sign at each nonce. None only uses the nonce up."""


@dataclass
class BatchPlan:
    """What `Batch.post` would do."""

    bounty: int
    seconds: int
    postings: list[RowToPost] = field(default_factory=list)
    already_posted: int = 0
    still_open: list[RowToPost] = field(default_factory=list)
    """Those already posted that wait for a hire, and maybe for their sealed text."""
    bad_rows: dict[int, str] = field(default_factory=dict)
    """Why each cannot be posted, by its number in the file."""
    first: CheckedPlan | None = None
    """The portal's plan for the first posting, with its terms and warnings."""
    warnings: list[str] = field(default_factory=list)

    @property
    def cost(self) -> int:
        return self.bounty * len(self.postings)


class BatchSender:
    """Every post is in the journal before it is broadcast, so a later run can take over from any point."""

    def __init__(self, client: Client, journal: Journal) -> None:
        self.client, self.journal = client, journal
        self._board, self._poster = client.network.active.board, client.signer.address

    def post(self, plan: BatchPlan, progress: Callable[[int], object]) -> None:
        """Approve the total once, and post each row.

        The calls are built here, and the portal has no say in them.
        """
        self._upload_seals(plan.still_open)
        if not plan.postings:
            return
        # For a retry, the task that the row had before.
        before = {posting.key: self.journal.tasks.get(posting.key) for posting in plan.postings}

        def left() -> list[RowToPost]:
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
            self._upload_seals(postings)
            remaining = len(left())
            fruitless = 0 if remaining < len(postings) else fruitless + 1
            progress(len(plan.postings) - remaining)
            if fruitless == FRUITLESS_ROUNDS:
                raise ClientError(f"{failure} Run this again to post the {remaining:,} that are left.")
        self.client.await_mirror(self.client.node.block().number)

    def _slots_in_flight(self, nonce: int, postings: Sequence[RowToPost]) -> Slots:
        """Each row keeps the nonce of its earlier attempt, so that only one of the two can be mined."""
        flying = self.journal.in_flight
        by_nonce = {flying[each.key].nonce: each for each in postings if each.key in flying}
        last = max(attempt.nonce for attempt in flying.values())
        return {number: by_nonce.get(number) for number in range(nonce, last + 1)}

    def _new_slots(self, transactor: Transactor, postings: list[RowToPost], bounty: int) -> Slots:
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
        limits = self._gas_limits(calls, now)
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
                what = posting.key, self._board.address, posting.brief_hash, deadline
                attempts.append(SignedPost(*what, nonce, signed[-1].gas_price, count))
        self.journal.add(attempts)
        errors = transactor.broadcast([each.raw for each in signed])
        taken = next((position for position, error in enumerate(errors) if error), len(errors))
        self._await_nonce(min(slots) + taken)
        self.journal.reconcile(node)
        return str(errors[taken]) if errors[taken:] else "The posts were sent, and have made no tasks."

    def _gas_limits(self, calls: Sequence[Sendable], now: int) -> list[int | Revert]:
        """Posts differ only in their briefs, so the longest is tried for all. Unused gas costs nothing."""
        longest = {call.to: call for call in sorted(calls, key=lambda call: len(call.data))}
        tried = self.client.node.dry_run(list(longest.values()), self._poster, now)
        limits = dict(zip(longest, tried, strict=True))
        return [limits[call.to] for call in calls]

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

    def _call(self, posting: RowToPost, plan: BatchPlan, deadline: int) -> Call:
        return self._board.call(
            "post", plan.bounty, deadline, posting.brief_hash, data_uri.encode(posting.raw)
        )

    def _await_nonce(self, nonce: int) -> None:
        give_up, pause = time.monotonic() + MINED_WITHIN, 0.005
        while self.client.node.nonce(self._poster) < nonce and time.monotonic() < give_up:
            time.sleep(pause := min(pause * 2, 1))

    def _upload_seals(self, postings: Sequence[RowToPost]) -> None:
        """The brain hires nobody for a sealed brief until it holds the text."""
        journal, client = self.journal, self.client
        due = [
            each
            for each in postings
            if each.sealed_text and each.key in journal.tasks and each.brief_hash not in journal.uploaded
        ]
        if due:
            client.await_mirror(client.node.block().number)
        for posting in due:
            # A row that is to be retried still has its old task.
            if (attempt := journal.attempts[posting.key][-1]).brief_hash == posting.brief_hash:
                what = client.network.chain_id, attempt.board, posting.brief_hash, posting.sealed_text
                signature = client.signer.sign_message(seals.upload_message(*what))
                client.portal.upload_sealed(journal.tasks[posting.key], posting.sealed_text, signature)
                journal.add([Uploaded(posting.brief_hash)])
