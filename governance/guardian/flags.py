"""What should make the guardian look twice at a change, besides the floors. No sentence quotes a proposer."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from governance.archive.reviews import Reviewed
from governance.chain.identifiers import ZERO_ADDRESS
from governance.chain.network import current_network
from governance.chain.units import checksum, percent
from governance.constitution.decoding import DecodedCall
from governance.constitution.differences import undone
from governance.constitution.live import current_values
from governance.constitution.review import Review
from governance.guardian import addresses
from governance.guardian.paperwork import Paperwork
from governance.models import Ask, Change, Download
from governance.models.audits import Wanted

NARROW_BPS = 500
# A stolen key can queue changes without end, and each would otherwise be compared with every other.
_NEAREST = 10


@dataclass(frozen=True)
class Flag:
    code: str
    label: str
    sentence: str
    # A sign of deceit or of a stolen key, and not only a reason for care.
    grave: bool = False


def raised_by(
    change: Change,
    reviewed: Reviewed,
    settings: Mapping[str, Any],
    paperwork: Paperwork,
    earlier: Sequence[tuple[Change, DecodedCall]],
) -> tuple[Flag, ...]:
    """`earlier` holds the pending changes to the same function that can run before this one."""
    raised = (
        *_money(reviewed.review),
        *_strangers(change, reviewed.review, settings),
        *_drift(change, reviewed, paperwork),
        *_collisions(reviewed, earlier[-_NEAREST:]),
        *_margin(change),
        *_record(change, paperwork),
        *_bond(change),
    )
    return tuple(sorted(raised, key=lambda flag: not flag.grave))


def _money(review: Review) -> Iterator[Flag]:
    if review.moves_funds:
        yield Flag("moves-funds", "Moves funds", "Once it has run, the payment cannot be taken back.")
    if review.changes_who_is_paid:
        yield Flag("changes-payee", "Changes who is paid", "Later payments go to another address.")


def _strangers(change: Change, review: Review, settings: Mapping[str, Any]) -> Iterator[Flag]:
    kept = {field.new for field in review.unchanged}
    named = [each for each in review.addresses if each not in kept and each != ZERO_ADDRESS]
    for address in named:
        if address in (known := addresses.established(change, settings, near=address)):
            continue
        if twin := next((each for each in known if addresses.looks_like(address, each)), None):
            sentence = f"{checksum(address)} looks like {known[twin]}, {checksum(twin)}, and is not."
            yield Flag("lookalike-address", "Lookalike address", sentence, grave=True)
        if not addresses.took_part_before(address, change):
            yield Flag(
                "new-address", "New address", f"{checksum(address)} has never been seen in this market."
            )


def _drift(change: Change, reviewed: Reviewed, paperwork: Paperwork) -> Iterator[Flag]:
    setter, label = reviewed.review.call.setter, "Settings changed since it was judged"
    if setter is None:
        return
    if then := current_values(setter, paperwork.live):
        now = current_values(setter, reviewed.live)
        moved = [
            f"The {field.noun} was {field.unit.show(then[name])}, and is now {field.unit.show(now[name])}."
            for field in setter.fields
            if (name := field.name) in then and name in now and then[name] != now[name]
        ]
        if moved:
            yield Flag("settings-moved", label, " ".join(moved))
    elif all(field.is_setting for field in setter.fields):
        since = {"target": change.target, "selector": change.selector}
        if ran := Change.objects.filter(**since, executed_at__gte=change.decision.recorded_at).last():
            yield Flag("settings-moved", label, f"Change {ran.number} has set the same settings since.")


def _collisions(reviewed: Reviewed, earlier: Sequence[tuple[Change, DecodedCall]]) -> Iterator[Flag]:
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


def _is_on_its_way(change: Change) -> bool:
    """A watcher's alert does not wait for the record, so only a failed fetch shows that there is none."""
    fetches = Download.objects.filter(kind=Wanted.RECORD, row=change.decision_id)
    return not current_network().operated and not fetches.filter(tries__gt=0).exists()


def _record(change: Change, paperwork: Paperwork) -> Iterator[Flag]:
    if paperwork.fault:
        yield Flag(
            "record-fails", "Record fails", f"The record fails its checks: {paperwork.fault}.", grave=True
        )
    elif not paperwork.is_held and _is_on_its_way(change):
        sentence = "Its record has yet to be fetched. Another alert follows if it is false."
        yield Flag("record-unread", "Record not read yet", sentence)
    elif not paperwork.is_held:
        yield Flag(
            "record-missing", "No record", "No record is held here, so nothing shows that Jev was asked."
        )
    if current_network().operated and not Ask.objects.filter(record=change.decision.payload_hash).exists():
        sentence = "This portal is the brain, and never made this decision. Its key may be stolen."
        yield Flag("not-our-decision", "Not from our brain", sentence, grave=True)


def _bond(change: Change) -> Iterator[Flag]:
    if change.proposal_id is None:
        yield Flag(
            "no-bond", "No bonded proposal", "Nobody risked a bond on it. It came from the brain's key."
        )
