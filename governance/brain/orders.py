"""Asking for a transaction, however many times, and getting it once."""

import math
from collections.abc import Sequence
from datetime import timedelta
from typing import NoReturn

from django.db import transaction
from django.utils import timezone

from decisions.backoff import backoff
from decisions.keccak import keccak_hex
from governance.brain import keys
from governance.brain.conditions import Condition
from governance.brain.look import Later, Look
from governance.chain.calls import Call
from governance.models import Transaction
from governance.models.fields import LAST_TIME
from governance.models.matching import matching
from governance.models.transactions import IN_FLIGHT, Progress
from governance.scheduling.waking import wake_sender

LONGEST_REST = 600
# A mined transaction whose effect the mirror has not shown by then may have been dropped by a reorg.
DOUBT_AFTER = timedelta(seconds=3)


def _rest(tries: Sequence[Transaction]) -> int:
    """Seconds still to wait before another try. The second is at once, and then each wait doubles."""
    waited = (timezone.now() - tries[-1].changed_at).total_seconds()
    return math.ceil(backoff(len(tries) - 1, first=1, longest=LONGEST_REST + 1) - 1 - waited)


def order(
    look: Look,
    call: Call,
    conditions: Sequence[Condition],
    *,
    not_after: int = LAST_TIME,
    sender: str = "",
    again: int = 0,
) -> Transaction:
    """Returns the transaction once it is mined, and raises `Later` until then.

    The sender is the brain unless one is named. The same call is made twice only with another `again`.
    """
    sender = sender or keys.brain_address(look.network)
    purpose = keccak_hex(f"{sender}{call.to}{again}".encode() + call.data)
    tries = matching(Transaction, purpose=purpose)
    last = tries[-1] if tries else None
    if last and last.progress == Progress.MINED:
        if timezone.now() - last.changed_at < DOUBT_AFTER:
            return last
        Transaction.objects.filter(id=last.id, progress=Progress.MINED).update(progress=Progress.SIGNED)
    elif not last or last.progress not in IN_FLIGHT:
        if last and (rest := _rest(tries)) > 0:
            note = last.cause and f"The call to {last.function} failed, and will be tried again. {last.cause}"
            raise Later(note, at=look.now + rest)
        with transaction.atomic():
            # Only the holder of the lease may order, or a look that outlived its lease could order twice.
            if look.job.if_leased().update(lease_owner=look.job.lease_owner):
                Transaction.objects.create(
                    sender=sender,
                    about=look.job.about,
                    purpose=purpose,
                    to=call.to,
                    data=call.data,
                    function=call.function.name,
                    conditions=conditions,
                    not_after=min(not_after, LAST_TIME),
                )
    # Outside the transaction, since every order needs this row. `wake_lost_senders` makes up for a crash.
    wake_sender(sender)
    raise Later(f"Sending the call to {call.function.name}.", at=look.now + 5)


def carry_out(
    look: Look, call: Call, conditions: Sequence[Condition], *, not_after: int = LAST_TIME, sender: str = ""
) -> NoReturn:
    """Order a call whose event will wake this job, or end it."""
    order(look, call, conditions, not_after=not_after, sender=sender)
    raise Later("Waiting for the mirror to show the last transaction.", at=look.now + DOUBT_AFTER.seconds + 1)
