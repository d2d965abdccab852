"""What became of transactions whose nonce the chain has used."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import timedelta

from django.utils import timezone

from governance.brain.look import Look
from governance.brain.vetting import Vetted, give_up, note_mined, vet
from governance.chain.abi import LOG
from governance.chain.blocks import Receipt
from governance.chain.logs import decode_event
from governance.chain.reverts import Revert
from governance.models import Broadcast, Transaction
from governance.models.transactions import Progress

# Behind one URL, the machine that knows a nonce to be used may not be the one that is asked for the receipt.
# That one would also say that the call is still wanted, and it would be made twice.
RECEIPT_LAG = timedelta(seconds=60)


def _decision_number(transaction: Transaction, receipt: Receipt) -> int | None:
    for log in receipt.logs if transaction.function == "record" else ():
        name, args = decode_event(LOG, log.topics, log.data)
        if name == "Recorded" and log.address.lower() == transaction.to:
            return int(args["id"])
    return None


def _is_recent(broadcasts: Iterable[Broadcast]) -> bool:
    return any(
        (each.sent_at or each.transaction.created_at) > timezone.now() - RECEIPT_LAG for each in broadcasts
    )


def collect(look: Look, sender: str, next_nonce: int) -> None:
    signed = Transaction.objects.filter(sender=sender, progress=Progress.SIGNED)
    used = Broadcast.objects.filter(transaction__in=signed, nonce__lt=next_nonce)
    broadcasts = list(used.select_related("transaction").defer("raw").order_by("nonce"))
    found: dict[Transaction, dict[Broadcast, Receipt | None]] = defaultdict(dict)
    for broadcast, receipt in zip(
        broadcasts, look.node.receipts([each.hash for each in broadcasts]), strict=True
    ):
        found[broadcast.transaction][broadcast] = receipt
    mined = []
    for transaction, receipts in found.items():
        receipt = next((receipt for each, receipt in receipts.items() if receipt and not each.filler), None)
        if receipt is None:
            # Its filler or something else took its nonce. Its job orders again, if it is still wanted.
            if any(receipts.values()) or not _is_recent(receipts):
                give_up(transaction, Vetted())
        elif receipt.succeeded:
            transaction.decision_number = _decision_number(transaction, receipt)
            mined.append(transaction)
        else:
            vetted = vet(look, [transaction])[0]
            give_up(transaction, Vetted(revert=Revert(b"")) if vetted.gas else vetted)
    note_mined(mined)
