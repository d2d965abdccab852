"""What became of transactions whose nonce the chain has used."""

from collections import defaultdict

from governance.brain.look import Look
from governance.brain.vetting import Vetted, end, give_up, vet
from governance.chain.abi import LOG
from governance.chain.logs import decode_event
from governance.chain.reverts import Revert
from governance.chain.rpc import Receipt
from governance.models import Broadcast, Transaction
from governance.models.transactions import Progress


def _decision_number(transaction: Transaction, receipt: Receipt) -> int | None:
    for log in receipt.logs if transaction.function == "record" else ():
        name, args = decode_event(LOG, log.topics, log.data)
        if name == "Recorded" and log.address.lower() == transaction.to:
            return int(args["id"])
    return None


def collect(look: Look, sender: str, next_nonce: int) -> None:
    signed = Transaction.objects.filter(sender=sender, progress=Progress.SIGNED)
    used = Broadcast.objects.filter(transaction__in=signed, nonce__lt=next_nonce, filler=False)
    broadcasts = list(used.select_related("transaction").defer("raw").order_by("nonce"))
    found: dict[Transaction, list[Receipt | None]] = defaultdict(list)
    for broadcast, receipt in zip(
        broadcasts, look.node.receipts([each.hash for each in broadcasts]), strict=True
    ):
        found[broadcast.transaction].append(receipt)
    for transaction, candidates in found.items():
        receipt = next(filter(None, candidates), None)
        if receipt is None:
            # Something else took its nonce. Its duty orders again, if the conditions still hold.
            end(transaction, Progress.OBSOLETE)
        elif receipt.succeeded:
            transaction.decision_number = _decision_number(transaction, receipt)
            end(transaction, Progress.MINED)
        else:
            verdict = vet(look, [transaction])[0]
            give_up(transaction, Vetted(revert=Revert(b"")) if verdict.gas else verdict)
