"""Taking objections, keeping their signers' stakes fresh, and telling the guardian of them.

They are for the guardian and the public. The brain cannot import this package, and shows Jev none of them.
"""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import timedelta

from django.db import IntegrityError, transaction
from django.db.models import Count
from django.utils import timezone

from decisions.documents.statements import objection_message
from governance.alerts import Severity, quoted, raise_alert
from governance.chain.identifiers import worker_id
from governance.chain.network import current_network
from governance.chain.rpc import Node
from governance.chain.signing import is_signed_by
from governance.chain.units import HOUR, brain, checksum, moment
from governance.models import Alert, Change, Cursor, Objection, Proposal, Task, TrackRecord, Worker, row_about
from governance.models.objections import BY_STAKE, objection_key
from governance.models.proposals import Bond

# How often one account may object to one call, withdrawing each time before the next.
MOST_TRIES = 5
READ_EVERY, READ_AT_ONCE = 300, 100
# The least time between two digests, and the same once an objected change can run within the first.
DIGEST_EVERY, URGENT_DIGEST_EVERY = HOUR, 300
CALLS_A_DIGEST, QUOTES_A_CALL = 10, 3
_HISTORY = ("stake", "tasks_posted", "tasks_accepted", "tasks_refunded", "proposals")


class ObjectionRefused(Exception):
    """The message says why, for the objector."""


def subject_of(key: str) -> Proposal | Change | None:
    """What the objections with this key are to: the change, once there is one."""
    row = row_about(key.partition("/")[0])
    if not isinstance(row, Proposal | Change) or objection_key(row) != key:
        return None
    return (row.changes.order_by("id").last() or row) if isinstance(row, Proposal) else row


def takes_objections(row: Proposal | Change, now: int) -> bool:
    """Whether its call may still run."""
    if isinstance(row, Change):
        return row.is_pending(now)
    if change := row.changes.order_by("id").last():
        return change.is_pending(now)
    return row.state == Bond.OPEN and now <= row.deadline


def _weigh(objections: Sequence[Objection], node: Node) -> None:
    """Fill in each signer's stake and history, unsaved. Raises `NodeError`."""
    signers, contracts = [each.signer for each in objections], current_network().active
    held = [0] * len(signers)
    if contracts.has("BRAIN"):
        held = node.read_all([contracts.brain_token.call("balanceOf", each) for each in signers])
    models, staked = [worker_id(each) for each in signers], Counter[str]()
    for worker in Worker.objects.filter(record__in=models):
        staked[worker.account] += worker.staked + worker.unstaking
    records = TrackRecord.objects.in_bulk(models)
    posted = dict(Task.objects.filter(poster__in=signers).values_list("poster").annotate(Count("id")))
    proposed = dict(
        Proposal.objects.filter(proposer__in=signers).values_list("proposer").annotate(Count("id"))
    )
    for objection, balance, model in zip(objections, held, models, strict=True):
        signer, record = objection.signer, records.get(model, TrackRecord())
        objection.stake = balance + staked[signer]
        objection.tasks_posted, objection.proposals = posted.get(signer, 0), proposed.get(signer, 0)
        objection.tasks_accepted, objection.tasks_refunded = record.accepted, record.refunded
        objection.read_again_at = int(time.time()) + READ_EVERY


def _obstacles(row: Proposal | Change, signer: str, reason: str, now: int) -> Iterator[str]:
    if not Cursor.load().has_history or (isinstance(row, Change) and not row.has_history):
        yield "Objections are taken once the portal has read the history. Try again shortly."
    if not takes_objections(row, now):
        yield f"{row} has ended, so it takes no more objections."
    earlier = list(Objection.objects.to(row).filter(signer=signer))
    if any(each.hidden_because for each in earlier):
        yield "Staff hid your objection to this, so you cannot make another."
    if not all(each.withdrawn for each in earlier):
        yield "You have objected to this already. To say something else, withdraw that first."
    if any(each.reason == reason for each in earlier):
        yield "You withdrew an objection in these very words. To object again, change them."
    if len(earlier) >= MOST_TRIES:
        yield f"You have withdrawn {MOST_TRIES} objections to this, which is the limit."


def draft(row: Proposal | Change, signer: str, reason: str, node: Node, now: int) -> Objection:
    """The objection as it would stand, unsigned and unsaved. Raises `ObjectionRefused` or `NodeError`."""
    if obstacle := next(_obstacles(row, signer, reason, now), ""):
        raise ObjectionRefused(obstacle)
    contracts = row.contracts
    message = objection_message(contracts.chain_id, contracts.board.address, row.KIND, row.number, reason)
    objection = Objection(
        key=objection_key(row), signer=signer, reason=reason, message=message, signed_at=now
    )
    _weigh([objection], node)
    if not (objection.stake or objection.has_used_the_market):
        raise ObjectionRefused(
            "Only an account that holds BRAIN, or has posted, worked or proposed here, can object."
        )
    return objection


def _require_signature(signer: str, message: str, signature: str, node: Node) -> None:
    if not is_signed_by(node, signer, message, signature):
        raise ObjectionRefused(f"The signature is not that of {checksum(signer)}.")


def publish(objection: Objection, signature: str, node: Node) -> None:
    """Save a draft. Raises `ObjectionRefused` or `NodeError`."""
    _require_signature(objection.signer, objection.message, signature, node)
    objection.signature = signature
    try:
        with transaction.atomic():
            # Its tokens may have come straight from an earlier objector, and must not count twice.
            others = Objection.objects.filter(key=objection.key).standing().order_by(*BY_STAKE)
            Objection.objects.filter(id__in=others.values("id")[:READ_AT_ONCE]).update(read_again_at=0)
            objection.save()
    except IntegrityError:
        raise ObjectionRefused("You have objected to this already.") from None


def withdraw(objection: Objection, message: str, signature: str, node: Node) -> None:
    _require_signature(objection.signer, message, signature, node)
    Objection.objects.filter(id=objection.id).update(withdrawn=True, read_again_at=None)


def refresh_stakes(node: Node) -> None:
    """Read again the stakes that are due. Once a call has ended, they stay as they were last read."""
    due = Objection.objects.filter(read_again_at__lte=time.time()).order_by("read_again_at")[:READ_AT_ONCE]
    if not due or (cursor := Cursor.load()).is_behind:
        return
    subjects = {key: subject_of(key) for key in {each.key for each in due}}
    ended = {key for key, row in subjects.items() if not (row and takes_objections(row, cursor.now))}
    Objection.objects.filter(key__in=ended).update(read_again_at=None)
    if live := [each for each in due if each.key not in ended]:
        _weigh(live, node)
        Objection.objects.standing().bulk_update(live, [*_HISTORY, "read_again_at"])


def _digest_lines(row: Proposal | Change, new: int) -> Iterator[str]:
    standing = Objection.objects.to(row).standing()
    runs = f" It can run from {moment(row.eta)}." if isinstance(row, Change) else ""
    yield f"{row}: {new:,} new, {standing.count():,} in all.{runs}"
    for each in standing.filter(hidden_because="").order_by(*BY_STAKE)[:QUOTES_A_CALL]:
        yield f"- {checksum(each.signer)}, with {brain(each.stake)}: {quoted(each.reason)}"


def _urgency(row: Proposal | Change) -> tuple[bool, int]:
    return (False, row.eta) if isinstance(row, Change) else (True, row.deadline)


@transaction.atomic
def _raise_digest(newest: int, news: dict[Proposal | Change, int]) -> bool:
    Objection.objects.filter(announced=False, id__lte=newest).update(announced=True)
    if not (rows := sorted(news, key=_urgency)):
        return False
    count, rest = sum(news.values()), rows[CALLS_A_DIGEST:]
    to = f"{len(rows):,} proposals and changes" if rows[1:] else str(rows[0]).lower()
    lines = [line for row in rows[:CALLS_A_DIGEST] for line in _digest_lines(row, news[row])]
    lines += [f"And {len(rest):,} more, which are less urgent."] if rest else []
    title = f"{count:,} new objection{'s' * (count > 1)} to {to}"
    link = f"{rows[0].get_absolute_url()}#objections"
    return raise_alert(f"objections:{newest}", Severity.WARNING, title, "\n".join(lines), link)


def announce_objections(now: int) -> bool:
    """One alert for all that are new: at once, unless the last was recent. True if it was raised."""
    if not (newest := Objection.objects.filter(announced=False).order_by("id").last()):
        return False
    last = Alert.objects.under("objections:").order_by("raised_at").last()
    waited = timezone.now() - last.raised_at if last else timedelta.max
    if waited < timedelta(seconds=URGENT_DIGEST_EVERY):
        return False
    new = Objection.objects.standing().filter(announced=False, id__lte=newest.id, hidden_because="")
    counts = ((subject_of(key), count) for key, count in new.values_list("key").annotate(Count("id")))
    news = {row: count for row, count in counts if row and takes_objections(row, now)}
    is_urgent = any(isinstance(row, Change) and row.eta - now < DIGEST_EVERY for row in news)
    return (is_urgent or waited >= timedelta(seconds=DIGEST_EVERY)) and _raise_digest(newest.id, news)
