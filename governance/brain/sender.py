"""The job that sends one key's transactions. It keeps many in flight, and never shares or skips a nonce.

Signed bytes are stored before they are broadcast, so a crash at any point loses and repeats nothing.
"""

import logging
import time
from collections.abc import Sequence
from datetime import timedelta

from django.db import transaction as db
from django.db.models import Max, Min
from django.utils import timezone

from governance.alerts import Severity, raise_alert
from governance.brain import keys
from governance.brain.context import StepContext
from governance.brain.durability import durably
from governance.brain.receipts import ReceiptCollector, dry_run, give_up
from governance.chain.pacing import Priority, priority
from governance.chain.rpc import RateLimited, Unreachable
from governance.chain.sending import Signed, Transactor
from governance.chain.signing import Signer
from governance.chain.units import checksum, decimal_text
from governance.models import Broadcast, Transaction
from governance.models.transactions import IN_FLIGHT, Progress
from governance.scheduling.jobs import Done, Next, Retry, Wait
from governance.scheduling.turns import in_turns

logger = logging.getLogger(__name__)

MOST_IN_FLIGHT = 64
# Accounts take turns between rounds, and a decision needs three. A longer round lets a flood delay others.
MOST_A_ROUND = 12
RESEND_AFTER = timedelta(seconds=5)
FILL_GAP_AFTER = timedelta(seconds=60)
# The operator is warned when the balance pays for less gas than this, which is about fifty decisions.
LOW_GAS = 25_000_000
# The rest are in seconds.
LONGEST_RUN = 5
NEAR_DEADLINE = 15 * 60
PRICE_KEPT_FOR = 2
# From the start of one round to the start of the next.
SHORTEST_PERIOD, BUSY_PERIOD, LONGEST_PERIOD = 0.004, 0.25, 1


def sender_step(context: StepContext, address: str) -> Next:
    """Send in rounds until nothing is in flight. A key with nothing to send has no job, and calls no node."""
    signer = keys.signer_of(context.network, address)
    if signer is None:
        # The key was replaced. Each job asks again of the new one, under the same conditions.
        Transaction.objects.filter(sender=address, progress__in=IN_FLIGHT).update(progress=Progress.OBSOLETE)
        return Done()
    sender, period = KeySender(context, signer), SHORTEST_PERIOD
    ends = time.monotonic() + LONGEST_RUN
    deadline = sender.nearest_deadline()
    while True:
        began, is_urgent = time.monotonic(), deadline is not None and deadline - context.now < NEAR_DEADLINE
        with priority(Priority.URGENT if is_urgent else Priority.NORMAL):
            sent = sender.send_round()
        deadline = sender.nearest_deadline()
        if deadline is None and not sender.pending:
            return Done()
        if sender.short_of_money:
            return Retry("gas", "The key has run out of gas money.", longest=10)
        if time.monotonic() > ends:
            return Wait("Waiting for the chain to mine a transaction.", until=context.now + 1)
        # Under load it waits for a fuller batch, since much of a round's cost is the same whatever it sends.
        for_more = min(SHORTEST_PERIOD * sent**2, BUSY_PERIOD) if sent < MOST_A_ROUND else SHORTEST_PERIOD
        period = for_more if sent else min(period * 2, LONGEST_PERIOD)
        time.sleep(max(began + period - time.monotonic(), SHORTEST_PERIOD))


class KeySender:
    def __init__(self, context: StepContext, signer: Signer) -> None:
        self.context, self.address = context, signer.address
        self.transactor = Transactor(context.node, signer, context.network.chain_id)
        self.receipts = ReceiptCollector(context, signer.address)
        self.transactions = Transaction.objects.filter(sender=signer.address)
        self.broadcasts = Broadcast.objects.filter(sender=signer.address)
        # The latest bytes for each nonce that the chain has not used: in flight, or undone by a reorg.
        self.pending: list[Broadcast] = []
        self.nonce = self.balance = self.gas_price = 0
        self.price_expires = 0.0
        self.short_of_money = False

    def nearest_deadline(self) -> int | None:
        """The nearest deadline of a transaction in flight, or None if there is none."""
        in_flight = self.transactions.filter(progress__in=IN_FLIGHT)
        deadline: int | None = in_flight.aggregate(nearest=Min("not_after"))["nearest"]
        return deadline

    def send_round(self) -> int:
        """Collect what was mined, and send what is new or was lost. Returns how many were sent."""
        self._read_account()
        self.receipts.collect(self.nonce)
        unused = self.broadcasts.filter(nonce__gte=self.nonce).select_related("transaction")
        self.pending = list({each.nonce: each for each in unused.order_by("nonce", "replaces")}.values())
        overdue = timezone.now() - RESEND_AFTER
        outgoing = self._renewed(
            [each for each in self.pending if not each.sent_at or each.sent_at < overdue]
        )
        if self.pending and self.pending[0].nonce > self.nonce:
            outgoing += self._gap_before(self.pending[0])
        outgoing += self._signed_new(min(MOST_IN_FLIGHT - len(self.pending), MOST_A_ROUND))
        # An obsolete transaction may be waiting in the node behind a gap, and is mined once the gap closes.
        self._broadcast([each for each in reversed(outgoing) if each.filler])
        self._broadcast([each for each in outgoing if not each.filler])
        return len(outgoing)

    def _read_account(self) -> None:
        """The nonce costs one node call. The balance and the price cost three, so they are kept a while."""
        if time.monotonic() < self.price_expires:
            self.nonce = self.context.node.nonce(self.address)
        else:
            self.nonce, self.balance, self.gas_price = self.context.node.account(self.address)
            self.price_expires = time.monotonic() + PRICE_KEPT_FOR

    def _row(
        self, signed: Signed, transaction: Transaction, *, replaces: int = 0, filler: bool = False
    ) -> Broadcast:
        return Broadcast(
            transaction=transaction,
            sender=self.address,
            nonce=signed.nonce,
            replaces=replaces,
            filler=filler,
            gas=signed.gas,
            gas_price=signed.gas_price,
            raw=signed.raw,
            hash=signed.hash,
        )

    def _renewed(self, stale: Sequence[Broadcast]) -> list[Broadcast]:
        """Each again, at today's price, or a filler in its place if it must no longer be mined."""
        wanted = [
            each
            for each in stale
            if not each.filler and each.transaction.progress in (Progress.SIGNED, Progress.MINED)
        ]
        trials = dry_run(self.context, [each.transaction for each in wanted])
        sound = {each.id for each, trial in zip(wanted, trials, strict=True) if trial.gas}
        renewed = []
        for each in stale:
            filler = each.id not in sound
            unchanged = filler == each.filler and each.gas_price >= self.gas_price
            renewed.append(each if unchanged else self._replaced(each, filler=filler))
        return renewed

    def _replaced(self, old: Broadcast, *, filler: bool) -> Broadcast:
        call = self.transactor.filler if filler else old.transaction.call
        signed = self.transactor.replace(old, call, gas=old.gas, gas_price=self.gas_price)
        new = self._row(signed, old.transaction, replaces=old.replaces + 1, filler=filler)
        with durably():
            new.save()
        return new

    def _gap_before(self, first: Broadcast) -> list[Broadcast]:
        """A reorg dropped something that this key signed elsewhere. It gets a while to come back."""
        if first.transaction.created_at > timezone.now() - FILL_GAP_AFTER:
            return []
        call = self.transactor.filler
        signed = self.transactor.sign(call, nonce=self.nonce, gas=first.gas, gas_price=self.gas_price)
        with durably():
            nothing = Transaction.objects.create(
                sender=self.address, to=self.address, not_after=0, progress=Progress.OBSOLETE
            )
            filler = self._row(signed, nothing, filler=True)
            filler.save()
        return [filler]

    def _signed_new(self, room: int) -> list[Broadcast]:
        """Sign and store the wanted transactions: each account's in turn, by their deadlines.

        Of those with one deadline, a job's second call goes before a later job's first.
        """
        unsigned = self.transactions.filter(progress=Progress.WANTED)
        wanted = list(in_turns(unsigned, "not_after", "about", "id")[: max(room, 0)])
        if not wanted:
            return []
        nonce = max(self.nonce, self.broadcasts.aggregate(last=Max("nonce", default=-1))["last"] + 1)
        price, left = self.gas_price, self.balance
        new: list[Broadcast] = []
        for each, trial in zip(wanted, dry_run(self.context, wanted), strict=True):
            if not trial.gas:
                give_up(each, trial.revert)
            elif (left := left - trial.gas * price) >= 0:
                signed = self.transactor.sign(
                    each.call, nonce=nonce + len(new), gas=trial.gas, gas_price=price
                )
                new.append(self._row(signed, each))
        self.short_of_money = left < 0 and not new
        if left < LOW_GAS * price:
            self._warn_of_gas()
            # So little is left that the next round must know exactly how much.
            self.price_expires = 0
        with durably():
            ours = unsigned.filter(id__in=[each.transaction.id for each in new])
            if ours.update(progress=Progress.SIGNED) == len(new):
                return Broadcast.objects.bulk_create(new)
            # This sender has outlived its lease, and its successor has signed some of them.
            db.set_rollback(True)
            return []

    def _broadcast(self, broadcasts: Sequence[Broadcast]) -> None:
        """A transaction that the node refuses is sent again later. Its nonce says what became of it."""
        if not broadcasts:
            return
        errors = self.transactor.broadcast([bytes(each.raw) for each in broadcasts])
        replies = list(zip(broadcasts, errors, strict=True))
        arrived = [each.id for each, error in replies if not isinstance(error, RateLimited | Unreachable)]
        self.broadcasts.filter(id__in=arrived).update(sent_at=timezone.now())
        for each, error in replies:
            if isinstance(error, RateLimited | Unreachable):
                # The round ends here, since nothing may follow a filler that did not arrive.
                raise error
            if error:
                logger.info("Nonce %d was not taken. %s", each.nonce, error)
                if self.balance < each.gas * each.gas_price:
                    self.short_of_money = True
                    self._warn_of_gas()

    def _warn_of_gas(self) -> None:
        out = self.short_of_money
        raise_alert(
            f"gas:{self.address}:{out}:{timezone.now():%F}",
            Severity.CRITICAL if out else Severity.WARNING,
            f"A key has {'run out of' if out else 'little'} gas money",
            f"{checksum(self.address)} holds {decimal_text(self.balance, 18)} of the chain's coin."
            " Send it more. Stored answers are kept, and are sent as soon as it can pay.",
            "/status/",
        )
