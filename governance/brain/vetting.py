"""The check before every broadcast, and what a transaction's end means for its job."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction as db
from django.db.models import BigIntegerField, Case, When
from django.utils import timezone

from governance.alerts import Severity, quoted, raise_alert
from governance.brain.conditions import still_hold
from governance.brain.look import Look
from governance.chain.reverts import Revert
from governance.chain.signing import RawCall
from governance.models import Job, Transaction
from governance.models.transactions import Progress


@dataclass(frozen=True)
class Vetted:
    """With neither gas nor a revert, the transaction is obsolete."""

    gas: int | None = None
    revert: Revert | None = None


def call_of(transaction: Transaction) -> RawCall:
    return RawCall(transaction.to, bytes(transaction.data))


def vet(look: Look, transactions: Sequence[Transaction]) -> list[Vetted]:
    """All must have the same sender."""
    if not transactions:
        return []
    trials = look.node.dry_run([call_of(each) for each in transactions], transactions[0].sender, look.now)
    # Read second, so that a call which fails because someone else got there first is seen to be obsolete.
    holding = still_hold(look.node, [each.conditions for each in transactions])
    findings = []
    for each, trial, holds in zip(transactions, trials, holding, strict=True):
        if not holds or look.now > each.not_after:
            findings.append(Vetted())
        else:
            findings.append(Vetted(revert=trial) if isinstance(trial, Revert) else Vetted(gas=trial))
    return findings


def note_mined(transactions: Sequence[Transaction]) -> None:
    """All were signed. A `record` has its decision's number, and wakes the job that ordered it.

    After any other call the mirror wakes the job, with the new state to show it.
    """
    if not transactions:
        return
    records = [each for each in transactions if each.decision_number]
    numbers = [When(id=each.id, then=each.decision_number) for each in records]
    signed = Transaction.objects.filter(id__in=[each.id for each in transactions], progress=Progress.SIGNED)
    with db.atomic():
        signed.update(
            progress=Progress.MINED,
            changed_at=timezone.now(),
            decision_number=Case(*numbers, default=None, output_field=BigIntegerField()),
        )
        Job.objects.filter(about__in=[each.about for each in records]).wake()


def give_up(transaction: Transaction, vetted: Vetted) -> None:
    """Note why the transaction will not be mined, and wake the job that ordered it."""
    revert = vetted.revert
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
