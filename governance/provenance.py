"""Tells our brain's decisions from those that someone else recorded with its seat.

The brain stores every transaction before it sends it, so a decision is ours exactly if its transaction's hash
is stored. No reorg or change of key alters that, and a thief cannot pass by copying one of our answers.
"""

from collections.abc import Collection, Iterable, Sequence
from itertools import groupby

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet

from decisions.batches import chunks
from governance.alerts import Severity, raise_alert
from governance.chain.network import current_network
from governance.chain.units import checksum
from governance.models import BrainKey, Broadcast, Decision, Event, Job, Settings, Task, UnknownDecision
from governance.models.decisions import Outcome
from governance.models.provenance import Origin
from governance.models.sets import NUMBER_BITS, row_id
from governance.models.tasks import Status

_LISTED = 10


def signed_here(transaction_hashes: Collection[str]) -> set[str]:
    stored = (Broadcast.objects.filter(hash__in=some) for some in chunks(transaction_hashes))
    return {each for some in stored for each in some.values_list("hash", flat=True)}


def note_unknown(recorded: Sequence[UnknownDecision], *, is_taking_over: bool) -> None:
    """Store and report those of these newly mirrored decisions that we did not send.

    Call it in the transaction that mirrors them, so that no job ever sees one unmarked.
    """
    ours = signed_here([each.transaction_hash for each in recorded])
    unknown = [each for each in recorded if each.transaction_hash not in ours]
    if not unknown:
        return
    keys = set(BrainKey.objects.values_list("address", flat=True))
    seatings = Event.objects.filter(
        about__in={f"settings:{each.decision_id >> NUMBER_BITS}" for each in unknown}, name="BrainSet"
    ).order_by("-id")
    for each in unknown:
        in_set = (seating for seating in seatings if seating.set_number == each.decision_id >> NUMBER_BITS)
        each.brain = next((seating.args["brain"] for seating in in_set if seating.id < each.event), "")
        is_handed_over = keys and each.brain and each.brain not in keys
        each.origin = (
            Origin.EARLIER if is_taking_over else Origin.OTHER_KEY if is_handed_over else Origin.FORGED
        )
    for origin, group in groupby(unknown, key=lambda each: each.origin):
        _store(Origin(origin), list(group))


def _store(origin: Origin, unknown: Sequence[UnknownDecision]) -> None:
    is_reported = origin != Origin.FORGED and unresolved(origin).exists()
    # One that is read again, after a reorg or a rebuild, keeps its origin and the operator's word.
    known = UnknownDecision.objects.filter(
        decision_id__range=(min(ids := [each.decision_id for each in unknown]), max(ids))
    )
    seen = set(known.values_list("decision_id", "transaction_hash"))
    UnknownDecision.objects.bulk_create(
        unknown,
        update_conflicts=True,
        unique_fields=["decision_id", "transaction_hash"],
        update_fields=["event"],
    )
    new = [each for each in unknown if (each.decision_id, each.transaction_hash) not in seen]
    if new and not is_reported:
        _report(origin, new)


def _report(origin: Origin, unknown: Sequence[UnknownDecision]) -> None:
    listed = list(
        Decision.objects.filter(id__in=[each.decision_id for each in unknown[:_LISTED]]).order_by("id")
    )
    first, brain = listed[0], checksum(unknown[0].brain) if unknown[0].brain else "the brain's key"
    vouch = f"`{settings.PROGRAM_NAME} vouch` lists them, and takes your word that they are honest."
    if origin == Origin.FORGED:
        title = f"The brain's key may be stolen: our brain did not make decision {first.number}"
        lines = [
            *(f"{each} ({each.stage}) was signed by {brain}, and not by this portal." for each in listed),
            *([f"And {len(unknown) - _LISTED:,} more."] if unknown[_LISTED:] else []),
            "This portal settles and runs nothing on them, but anyone else can.",
            "Pause the board, veto what they queued and replace the brain, as docs/stolen-key.md describes.",
        ]
    elif origin == Origin.EARLIER:
        title = "Decisions that this database does not know wait for your word"
        lines = [
            f"From decision {first.number} on, the chain has decisions that this database did not send."
            " That is expected after a restore, or with a new database. A stolen key would look the same.",
            f"Nothing is settled or run on them meanwhile. {vouch}",
        ]
    else:
        title = "Another key is deciding"
        lines = [
            f"The admin has seated {brain}, a key that we never held, and it made decision {first.number}.",
            f"This portal settles and runs nothing on that key's decisions. {vouch}",
        ]
    severity = Severity.WARNING if origin == Origin.OTHER_KEY else Severity.CRITICAL
    key = f"unknown:{origin}:{unknown[0].transaction_hash}"
    raise_alert(key, severity, title, "\n".join(lines), first.permanent_url)


def origins(decision_ids: Iterable[int]) -> dict[int, Origin]:
    """For those of these decisions that are unknown, and that nobody has vouched for."""
    found = UnknownDecision.objects.unvouched().filter(decision_id__in=list(decision_ids))
    return {key: Origin(origin) for key, origin in found.values_list("decision_id", "origin")}


def unresolved(origin: Origin | None = None) -> QuerySet[UnknownDecision]:
    """The unknown decisions that are neither vouched for nor void, oldest first."""
    found: QuerySet[UnknownDecision] = UnknownDecision.objects.unvouched()
    if origin:
        found = found.filter(origin=origin)
    if not found.exists():
        return found.none()
    for each in Settings.objects.all():
        for first, last in each.values.get("voided", ()):
            found = found.exclude(decision_id__range=(row_id(each.pk, first), row_id(each.pk, last)))
    return found.order_by("decision_id")


def why_held(decision_ids: Iterable[int]) -> str:
    """Why we do nothing that rests on these decisions. Empty if they are all sound."""
    for key, origin in origins(decision_ids).items():
        number = key - row_id(key >> NUMBER_BITS, 0)
        if origin == Origin.FORGED:
            return f"Our brain did not make decision {number}, so this portal does nothing that rests on it."
        return f"This portal has no trace of making decision {number}, and waits for the operator's word."
    return ""


def settles_on(task: Task) -> list[int]:
    """The keys of the decisions that say who is paid if the task is settled as it stands.

    A confident ruling replaces what came before it. Delivered work is judged whoever hired for it.
    """
    if task.status in (Status.OPEN, Status.SUBMITTED):
        return []
    applied, found = task.decisions.exclude(applied_event=None).order_by("-applied_event"), []
    if task.reopenings:
        applied = applied.filter(id__in=[row_id(task.set_number, n) for n in task.applied_decisions.values()])
    for key, outcome in applied.values_list("id", "outcome"):
        found.append(key)
        if outcome != Outcome.UNSURE:
            break
    return found


@transaction.atomic
def vouch(unknown: Collection[UnknownDecision]) -> None:
    """Take the operator's word for these, and go on with whatever waited for it."""
    for some in chunks([each.id for each in unknown]):
        UnknownDecision.objects.filter(id__in=some).update(vouched=True)
    Job.objects.wake()


def problems() -> list[str]:
    """Sentences for the status page. A set that cannot void is well again once its brain is replaced."""
    network, found = current_network(), set()
    for origin, brain, number in _kinds_unresolved() if network.operated else ():
        is_over = not network.numbered(number).features.voiding and Settings.of(number).get("brain") != brain
        if origin != Origin.FORGED:
            found.add("Decisions that this portal does not know wait for the operator's word.")
        elif not is_over:
            found.add("The brain's key may be stolen: there are decisions that our brain did not make.")
    return sorted(found, reverse=True)


def _kinds_unresolved() -> set[tuple[str, str, int]]:
    return {(each.origin, each.brain, each.decision_id >> NUMBER_BITS) for each in unresolved()[:1_000]}
