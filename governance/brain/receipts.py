"""What a transaction would do if it were sent now, and what became of those that were sent."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import timedelta

from django.db import transaction as db
from django.db.models import BigIntegerField, Case, When
from django.utils import timezone

from governance.alerts import Severity, quoted, raise_alert
from governance.brain.context import StepContext
from governance.brain.transactions import following, in_doubt_at, still_hold
from governance.chain.abi import LOG
from governance.chain.blocks import Receipt
from governance.chain.logs import Log, decode_event
from governance.chain.reverts import Revert
from governance.models import Broadcast, Job, Transaction
from governance.models.transactions import Progress
from governance.scheduling.jobs import SENDING

# Behind one URL, the machine that knows a nonce to be used may not be the one that is asked for the receipt.
# That one would also say that the call is still wanted, and it would be made twice.
RECEIPT_LAG = timedelta(seconds=60)
# The latest logs cost two node calls however many transactions they show, and receipts cost one each.
MOST_RECEIPTS = 2
RECENT_BLOCKS = 200


@dataclass(frozen=True)
class DryRun:
    """What simulating a transaction found: its gas limit, or its revert. With neither, it is obsolete."""

    gas: int | None = None
    revert: Revert | None = None


def dry_run(context: StepContext, transactions: Sequence[Transaction]) -> list[DryRun]:
    """Try each call, and read its conditions again. This comes before every broadcast. All share a sender."""
    if not transactions:
        return []
    trials = context.node.dry_run([each.call for each in transactions], transactions[0].sender, context.now)
    # Read second, so that a call which fails because someone else got there first is seen to be obsolete.
    holding = still_hold(context.node, [each.conditions for each in transactions])
    found = []
    for each, trial, holds in zip(transactions, trials, holding, strict=True):
        if not holds or context.now > each.not_after:
            found.append(DryRun())
        else:
            found.append(DryRun(revert=trial) if isinstance(trial, Revert) else DryRun(gas=trial))
    return found


def give_up(transaction: Transaction, revert: Revert | None = None) -> None:
    """Note that the transaction failed or, with no revert, is obsolete. Wake the job that asked for it."""
    with db.atomic():
        # A sender that outlived its lease must not give up what its successor has signed since.
        Transaction.objects.filter(id=transaction.id, progress=transaction.progress).update(
            progress=Progress.FAILED if revert else Progress.OBSOLETE,
            changed_at=timezone.now(),
            error=revert.name if revert else "",
            cause=revert.sentence if revert else "",
        )
        Job.objects.filter(about=transaction.about).wake()
        # A node whose clock is a moment behind ours says TooEarly, and a failing change has its own alert.
        if revert and revert.name != "TooEarly" and transaction.function != "execute":
            cause = quoted(revert.sentence) if revert.name == "Error" else revert.sentence
            raise_alert(
                f"refused:{transaction.purpose}:{revert.name}",
                Severity.WARNING,
                f"The brain's call to {transaction.function} was refused",
                f"{cause} It will be tried again, less and less often.",
                "/status/",
            )


class ReceiptCollector:
    """Finds out what became of one key's transactions, once the chain has used their nonces."""

    def __init__(self, context: StepContext, sender: str) -> None:
        self.context = context
        signed = Transaction.objects.filter(sender=sender, progress=Progress.SIGNED)
        self.broadcasts = Broadcast.objects.filter(transaction__in=signed).select_related("transaction")
        self.next_block = 0

    def collect(self, next_nonce: int) -> None:
        used = list(self.broadcasts.filter(nonce__lt=next_nonce).defer("raw").order_by("nonce"))
        # Only a transaction that succeeded leaves logs, so those in the logs need no receipt.
        logs = self._latest_logs() if len(used) > MOST_RECEIPTS else {}
        succeeded = {each.transaction: logs[each.hash] for each in used if each.hash in logs}
        unknown = [each for each in used if each.transaction not in succeeded]
        for transaction, receipts in self._receipts(unknown).items():
            own = next((receipt for each, receipt in receipts.items() if receipt and not each.filler), None)
            if own and own.succeeded:
                succeeded[transaction] = own.logs
            elif own:
                (again,) = dry_run(self.context, [transaction])
                give_up(transaction, Revert(b"") if again.gas else again.revert)
            elif any(receipts.values()) or not _is_recent(receipts):
                # Its filler or something else took its nonce. Its job asks again, if it is still wanted.
                give_up(transaction)
        if succeeded:
            _note_mined(succeeded)
            waiting = Job.objects.filter(about__in=[each.about for each in succeeded], cause=SENDING)
            waiting.bring_forward(in_doubt_at(self.context.now))

    def _latest_logs(self) -> dict[str, list[Log]]:
        """Our contracts' logs since the last reading, by the hash of their transaction."""
        node, sets = self.context.node, self.context.network.sets
        head = node.block().number
        first, self.next_block = max(self.next_block, head - RECENT_BLOCKS), head + 1
        found = defaultdict(list)
        for log in node.logs([address for each in sets for address in each.names], first, head):
            found[log.transaction_hash].append(log)
        return found

    def _receipts(
        self, broadcasts: Sequence[Broadcast]
    ) -> dict[Transaction, dict[Broadcast, Receipt | None]]:
        found: dict[Transaction, dict[Broadcast, Receipt | None]] = defaultdict(dict)
        receipts = self.context.node.receipts([each.hash for each in broadcasts])
        for broadcast, receipt in zip(broadcasts, receipts, strict=True):
            found[broadcast.transaction][broadcast] = receipt
        return found


def _is_recent(broadcasts: Iterable[Broadcast]) -> bool:
    return any(
        (each.sent_at or each.transaction.created_at) > timezone.now() - RECEIPT_LAG for each in broadcasts
    )


def _decision_number(transaction: Transaction, logs: Iterable[Log]) -> int | None:
    for log in logs if transaction.function == "record" else ():
        name, args = decode_event(LOG, log.topics, log.data)
        if name == "Recorded" and log.address.lower() == transaction.to:
            return int(args["id"])
    return None


def _note_mined(succeeded: dict[Transaction, list[Log]]) -> None:
    """A `record` gets its decision's number, and the call that applies it is wanted or its job is woken.

    After any other call the mirror wakes the job, with the new state to show it.
    """
    records = {each: number for each, logs in succeeded.items() if (number := _decision_number(each, logs))}
    numbers = [When(id=each.id, then=number) for each, number in records.items()]
    signed = Transaction.objects.filter(id__in=[each.id for each in succeeded], progress=Progress.SIGNED)
    with db.atomic():
        signed.update(
            progress=Progress.MINED,
            changed_at=timezone.now(),
            decision_number=Case(*numbers, default=None, output_field=BigIntegerField()),
        )
        applying = [following(each, number) for each, number in records.items() if each.then]
        Transaction.objects.bulk_create(applying, ignore_conflicts=True)
        Job.objects.filter(about__in=[each.about for each in records if not each.then]).wake()
