"""The one sender for a key. It keeps many transactions in flight, and never shares or skips a nonce."""

import logging
import time
from collections.abc import Sequence
from datetime import timedelta

from django.db.models import Max
from django.utils import timezone

from governance.alerts import Severity, raise_alert
from governance.brain import keys, receipts
from governance.brain.durability import durably
from governance.brain.look import Later, Look
from governance.brain.vetting import call_of, give_up, vet
from governance.chain.rpc import NodeError, Sendable
from governance.chain.signing import RawCall, Signer, outbid
from governance.chain.units import checksum, decimal_text
from governance.models import Broadcast, Transaction
from governance.models.transactions import IN_FLIGHT, Progress

logger = logging.getLogger(__name__)

MOST_IN_FLIGHT = 64
RESEND_AFTER = timedelta(seconds=5)
FILL_GAP_AFTER = timedelta(seconds=60)
SECONDS_A_LOOK = 5
# From the start of one step to the start of the next.
SHORTEST_PERIOD, LONGEST_PERIOD = 0.004, 0.25
# The operator is warned when the balance pays for less gas than this, which is about fifty decisions.
LOW_GAS = 25_000_000


class Sender:
    def __init__(self, look: Look, signer: Signer) -> None:
        self.look, self.node, self.signer = look, look.node, signer
        self.transactions = Transaction.objects.filter(sender=signer.address)
        self.broadcasts = Broadcast.objects.filter(sender=signer.address)
        self.short_of_money, self.just_sent = False, 0

    def step(self) -> bool:
        """Collect what was mined, and send what is new or was lost. True while anything is in flight."""
        self.nonce, self.balance, self.gas_price = self.node.account(self.signer.address)
        receipts.collect(self.look, self.signer.address, self.nonce)
        # The latest bytes for each nonce that the chain has not used: in flight, or undone by a reorg.
        unused = self.broadcasts.filter(nonce__gte=self.nonce).select_related("transaction")
        pending = list({each.nonce: each for each in unused.order_by("nonce", "replaces")}.values())
        overdue = timezone.now() - RESEND_AFTER
        outgoing = self._renewed([each for each in pending if not each.sent_at or each.sent_at < overdue])
        if pending and pending[0].nonce > self.nonce:
            outgoing += self._gap_before(pending[0])
        outgoing += self._signed_new(MOST_IN_FLIGHT - len(pending))
        # An obsolete transaction may be waiting in the node behind a gap, and is mined once the gap closes.
        self._send([each for each in reversed(outgoing) if each.filler])
        self._send([each for each in outgoing if not each.filler])
        self.just_sent = len(outgoing)
        return bool(pending) or self.transactions.filter(progress__in=IN_FLIGHT).exists()

    def _sign(self, call: Sendable, **fields: int | Transaction) -> Broadcast:
        broadcast = Broadcast(sender=self.signer.address, **fields)
        signed = self.signer.sign(
            call,
            chain_id=self.look.network.chain_id,
            nonce=broadcast.nonce,
            gas=broadcast.gas,
            gas_price=broadcast.gas_price,
        )
        broadcast.raw, broadcast.hash = signed.raw, signed.hash
        return broadcast

    def _replaced(self, old: Broadcast, *, filler: bool) -> Broadcast:
        call = RawCall(self.signer.address) if filler else call_of(old.transaction)
        new = self._sign(
            call,
            transaction=old.transaction,
            nonce=old.nonce,
            replaces=old.replaces + 1,
            filler=filler,
            gas=old.gas,
            gas_price=max(outbid(old.gas_price), self.gas_price),
        )
        with durably():
            new.save()
        return new

    def _renewed(self, stale: Sequence[Broadcast]) -> list[Broadcast]:
        """Each again, at today's price, or a self-transfer in its place if it must no longer be mined."""
        wanted = [
            each
            for each in stale
            if not each.filler and each.transaction.progress in (Progress.SIGNED, Progress.MINED)
        ]
        findings = vet(self.look, [each.transaction for each in wanted])
        sound = {each.id for each, vetted in zip(wanted, findings, strict=True) if vetted.gas}
        renewed = []
        for each in stale:
            filler = each.id not in sound
            unchanged = filler == each.filler and each.gas_price >= self.gas_price
            renewed.append(each if unchanged else self._replaced(each, filler=filler))
        return renewed

    def _gap_before(self, first: Broadcast) -> list[Broadcast]:
        """A reorg dropped something that this key signed elsewhere. It gets a while to come back."""
        if first.transaction.created_at > timezone.now() - FILL_GAP_AFTER:
            return []
        with durably():
            nothing = Transaction.objects.create(
                sender=self.signer.address, to=self.signer.address, not_after=0, progress=Progress.OBSOLETE
            )
            fields = {"nonce": self.nonce, "gas": first.gas, "gas_price": self.gas_price}
            filler = self._sign(call_of(nothing), transaction=nothing, filler=True, **fields)
            filler.save()
        return [filler]

    def _signed_new(self, room: int) -> list[Broadcast]:
        wanted = list(
            self.transactions.filter(progress=Progress.WANTED).order_by("not_after", "id")[: max(room, 0)]
        )
        if not wanted:
            return []
        nonce = max(self.nonce, self.broadcasts.aggregate(last=Max("nonce", default=-1))["last"] + 1)
        price, left = self.gas_price, self.balance
        signed: list[Broadcast] = []
        for each, vetted in zip(wanted, vet(self.look, wanted), strict=True):
            if not vetted.gas:
                give_up(each, vetted)
            elif (left := left - vetted.gas * price) >= 0:
                fields = {"nonce": nonce + len(signed), "gas": vetted.gas, "gas_price": price}
                signed.append(self._sign(call_of(each), transaction=each, **fields))
        self.short_of_money = left < 0 and not signed
        if left < LOW_GAS * price:
            self._warn_of_gas()
        with durably():
            unsigned = self.transactions.filter(
                id__in=[each.transaction.id for each in signed], progress=Progress.WANTED
            )
            if unsigned.update(progress=Progress.SIGNED) != len(signed):
                raise Later("Another sender took over.", at=0)
            return Broadcast.objects.bulk_create(signed)

    def _send(self, broadcasts: Sequence[Broadcast]) -> None:
        """A refusal may only mean that the node has the bytes already. The nonce says what became of them."""
        if not broadcasts:
            return
        replies = self.node.batch(
            [("eth_sendRawTransaction", ["0x" + each.raw.hex()]) for each in broadcasts]
        )
        self.broadcasts.filter(id__in=[each.id for each in broadcasts]).update(sent_at=timezone.now())
        for each, reply in zip(broadcasts, replies, strict=True):
            if isinstance(reply, NodeError):
                logger.info("Nonce %d was not taken. %s", each.nonce, reply)
                if self.balance < each.gas * each.gas_price:
                    self.short_of_money = True
                    self._warn_of_gas()

    def _warn_of_gas(self) -> None:
        out = self.short_of_money
        raise_alert(
            f"gas:{self.signer.address}:{out}:{timezone.now():%F}",
            Severity.CRITICAL if out else Severity.WARNING,
            f"A key has {'run out of' if out else 'little'} gas money",
            f"{checksum(self.signer.address)} holds {decimal_text(self.balance, 18)} of the chain's coin."
            " Send it more. Stored answers are kept, and are sent as soon as it can pay.",
            "/status/",
        )


def look_at_sender(look: Look, address: str) -> None:
    signer = keys.signer_of(look.network, address)
    if signer is None:
        # The key was replaced. Each job orders again from the new one, under the same conditions.
        Transaction.objects.filter(sender=address, progress__in=IN_FLIGHT).update(progress=Progress.OBSOLETE)
        return
    sender, period = Sender(look, signer), SHORTEST_PERIOD
    began = time.monotonic()
    ends = began + SECONDS_A_LOOK
    while sender.step():
        if sender.short_of_money:
            raise Later("The key has run out of gas money.", at_most=10)
        if time.monotonic() > ends:
            raise Later("Waiting for the chain to mine a transaction.", at=look.now + 1)
        # Under load it waits for a fuller batch, since a step costs the node much the same whatever it sends.
        period = min(SHORTEST_PERIOD * sender.just_sent**2 or period * 2, LONGEST_PERIOD)
        time.sleep(max(began + period - time.monotonic(), SHORTEST_PERIOD))
        began = time.monotonic()
