"""What should make the guardian look twice at a change, besides the floors. No sentence quotes a proposer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from governance.archive.reviews import Reviewed
from governance.chain.units import checksum, percent
from governance.constitution.decoding import DecodedCall
from governance.constitution.differences import undone
from governance.constitution.live import current_values
from governance.constitution.review import Review
from governance.guardian.addresses import newly_named
from governance.guardian.dossier import Dossier
from governance.guardian.paperwork import Paperwork
from governance.models import Change

NARROW_BPS = 500


@dataclass(frozen=True)
class Flag:
    code: str
    label: str
    sentence: str
    # A sign of deceit or of a stolen key, and not only a reason for care.
    grave: bool = False


def grave(change: Change, review: Review, paperwork: Paperwork, dossier: Dossier) -> Iterator[Flag]:
    """These order the desk, so they are sought for every pending change."""
    for address in _strangers(review, dossier):
        if twin := dossier.addresses.twin_of(address):
            what = dossier.addresses.established[twin]
            sentence = f"{checksum(address)} looks like {what}, {checksum(twin)}, and is not."
            yield Flag("lookalike-address", "Lookalike address", sentence, grave=True)
    if paperwork.fault:
        yield Flag(
            "record-fails", "Record fails", f"The record fails its checks: {paperwork.fault}.", grave=True
        )
    if dossier.network.operated and change.decision.payload_hash not in dossier.our_records:
        sentence = "This portal is the brain, and never made this decision. Its key may be stolen."
        yield Flag("not-our-decision", "Not from our brain", sentence, grave=True)


def lesser(
    change: Change,
    reviewed: Reviewed,
    paperwork: Paperwork,
    dossier: Dossier,
    earlier: Sequence[tuple[Change, DecodedCall]],
) -> Iterator[Flag]:
    """`earlier` holds pending changes to the same function that can run before this one."""
    yield from _money(reviewed.review)
    yield from _newcomers(change, reviewed.review, dossier)
    yield from _drift(change, reviewed, paperwork, dossier)
    yield from _collisions(reviewed, earlier)
    yield from _margin(change)
    yield from _no_record(change, paperwork, dossier)
    yield from _bond(change)


def _money(review: Review) -> Iterator[Flag]:
    if review.moves_funds:
        yield Flag("moves-funds", "Moves funds", "Once it has run, the payment cannot be taken back.")
    if review.changes_who_is_paid:
        yield Flag("changes-payee", "Changes who is paid", "Later payments go to another address.")


def _strangers(review: Review, dossier: Dossier) -> list[str]:
    return [each for each in newly_named(review) if each not in dossier.addresses.established]


def _newcomers(change: Change, review: Review, dossier: Dossier) -> Iterator[Flag]:
    for address in _strangers(review, dossier):
        if not dossier.addresses.took_part_before(address, change):
            yield Flag(
                "new-address", "New address", f"{checksum(address)} has never been seen in this market."
            )


def _drift(change: Change, reviewed: Reviewed, paperwork: Paperwork, dossier: Dossier) -> Iterator[Flag]:
    setter, label = reviewed.review.call.setter, "Settings changed since it was judged"
    if setter is None:
        return
    if then := paperwork.shown:
        now = current_values(setter, reviewed.live)
        moved = [
            f"The {field.noun} was {field.unit.show(then[name])}, and is now {field.unit.show(now[name])}."
            for field in setter.fields
            if (name := field.name) in then and name in now and then[name] != now[name]
        ]
        if moved:
            yield Flag("settings-moved", label, " ".join(moved))
    elif all(field.is_setting for field in setter.fields):
        ran = dossier.last_run(change)
        if ran and (ran.executed_at or 0) >= change.decision.recorded_at:
            yield Flag("settings-moved", label, f"Change {ran.number} has set the same settings since.")


def _collisions(reviewed: Reviewed, earlier: Sequence[tuple[Change, DecodedCall]]) -> Iterator[Flag]:
    if reviewed.review.moves_funds:
        return  # a payment sets nothing, and a flood is likely to be of payments
    for other, call in earlier:
        if lost := undone(call, reviewed.review.call, reviewed.live):
            sentences = (
                f"Change {other.number} sets the {each.field.noun} to {each.before}, this to {each.after}."
                for each in lost
            )
            yield Flag("undoes-change", f"Would undo change {other.number}", " ".join(sentences))


def _margin(change: Change) -> Iterator[Flag]:
    confidence, threshold = change.decision.confidence_bps, change.decision.threshold_bps
    if threshold and confidence - threshold <= NARROW_BPS:
        sentence = f"Its confidence is {percent(confidence)}, and it needed {percent(threshold)}."
        yield Flag("narrow-margin", "Narrowly adopted", sentence)


def _no_record(change: Change, paperwork: Paperwork, dossier: Dossier) -> Iterator[Flag]:
    if paperwork.is_held or paperwork.fault:
        return
    # A watcher's alert does not wait for the record, so only a failed fetch shows that there is none.
    if dossier.network.operated or change.decision_id in dossier.failed_fetches:
        sentence = "No record is held here, so nothing shows that a judge was asked."
        yield Flag("record-missing", "No record", sentence)
    else:
        sentence = "Its record has yet to be fetched. Another alert follows if it is false."
        yield Flag("record-unread", "Record not read yet", sentence)


def _bond(change: Change) -> Iterator[Flag]:
    if change.proposal_id is None:
        yield Flag(
            "no-bond", "No bonded proposal", "Nobody risked a bond on it. It came from the brain's key."
        )
