"""What should make the guardian look twice at a change, besides the floors. No flag quotes a proposer."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

from django.db.models import Min

from decisions.documents.proposal import PROPOSAL_LIMITS, ProposalText
from decisions.records.reader import ParsedRecord as Contents
from decisions.records.verdicts import CheckStatus, Verdict
from decisions.records.verification import verify_record
from decisions.text import cut
from governance import provenance
from governance.archive.reviews import Reviewed, is_about
from governance.chain.network import Contracts, Network
from governance.chain.units import checksum, percent
from governance.constitution.decoding import decode_call
from governance.constitution.review import Review, current_values, undone
from governance.guardian.addresses import AddressBook, newly_named
from governance.models import Ask, Change, Download, Record
from governance.models.audits import DownloadKind
from governance.models.provenance import Origin
from governance.models.sets import row_id


@dataclass
class ChangeHistory:
    """What the database knows about one set's pending changes, for their flags.

    A stolen key can queue changes without end, so each query is made once for all of them, when first needed.
    """

    network: Network
    settings: Mapping[str, Any]
    changes: Sequence[Change]
    reviews: Sequence[Review]
    _last_runs: dict[str, Change | None] = field(default_factory=dict)

    @cached_property
    def addresses(self) -> AddressBook:
        named = {address for review in self.reviews for address in newly_named(review)}
        return AddressBook(self.network, self.changes[0].contracts, self.settings, named)

    @cached_property
    def _records(self) -> set[str]:
        return {change.decision.payload_hash for change in self.changes if change.has_history}

    @cached_property
    def held_records(self) -> set[str]:
        return set(Record.objects.filter(pk__in=self._records).values_list("pk", flat=True))

    @cached_property
    def our_records(self) -> set[str]:
        """The records that our own brain asked for."""
        return set(Ask.objects.filter(record__in=self.held_records).values_list("record", flat=True))

    @cached_property
    def forged(self) -> set[int]:
        """The keys of the decisions that someone else signed with our brain's key."""
        found = provenance.origins(change.decision_id for change in self.changes if change.has_history)
        return {key for key, origin in found.items() if origin == Origin.FORGED}

    @cached_property
    def first_uses(self) -> dict[str, int]:
        """By held record, the key of the first change that was queued on it."""
        users = Change.objects.filter(decision__payload_hash__in=self.held_records)
        for first, last in self.settings.get("voided", ()):
            # Our brain records a voided answer again.
            void = row_id(self.changes[0].set_number, first), row_id(self.changes[0].set_number, last)
            users = users.exclude(decision_id__gte=void[0], decision_id__lte=void[1])
        return dict(users.values_list("decision__payload_hash").annotate(Min("id")))

    @cached_property
    def failed_fetches(self) -> set[int]:
        """The keys of the decisions whose record was asked for in vain."""
        decisions = [change.decision_id for change in self.changes if change.has_history]
        failed = Download.objects.filter(kind=DownloadKind.RECORD, row__in=decisions, tries__gt=0)
        return set(failed.values_list("row", flat=True))

    def last_run(self, change: Change) -> Change | None:
        """The latest change that ran the function which this one calls."""
        if change.function_key not in self._last_runs:
            ran = Change.objects.filter(
                target=change.target, selector=change.selector, executed_at__isnull=False
            )
            self._last_runs[change.function_key] = ran.order_by("executed_at", "id").last()
        return self._last_runs[change.function_key]


@dataclass(frozen=True)
class RecordCheck:
    """What the record of a change's decision shows, if it is held here."""

    is_held: bool = False
    # In our own words, so that it may go into an alert. Empty if no check failed.
    fault: str = ""
    # The call's settings, as the judge was shown them.
    shown: Mapping[str, Any] = field(default_factory=dict)
    claim: ProposalText = field(default_factory=ProposalText)


_NOT_HELD = RecordCheck()


def check_record(change: Change, history: ChangeHistory) -> RecordCheck:
    """The quick checks of a change's record, so that an alert does not wait for the verifier."""
    if not change.has_history:
        return _NOT_HELD
    decision, found = change.decision, _NOT_HELD
    if (record := decision.payload_hash) in history.held_records:
        is_reused = history.first_uses.get(record, change.id) < change.id
        said = (record, decision.input_hash, decision.confidence_bps)
        found = _checked(*said, change.contracts, change.target, bytes(change.data), is_reused)
    if decision.verdict == Verdict.MISMATCH and not found.fault:
        return replace(found, fault="it does not match the chain")
    return found


# A hash names fixed bytes, and every pending change is looked at every few seconds.
@lru_cache(maxsize=4_096)
def _checked(
    payload_hash: str,
    input_hash: str,
    confidence_bps: int,
    contracts: Contracts,
    target: str,
    data: bytes,
    is_reused: bool,
) -> RecordCheck:
    call = decode_call(contracts, target, data)
    body = bytes(Record.objects.get(payload_hash=payload_hash).body)
    checked = verify_record(body, payload_hash=payload_hash, input_hash=input_hash)
    record = checked.record
    if record is None:
        return RecordCheck(True, "it cannot be read")
    if not is_about(record, call):
        return RecordCheck(True, "the judge was shown another call", claim=_claim(record))
    failed = [check.name for check in checked.checks if check.status is CheckStatus.FAIL]
    if not record.yes or record.confidence_bps != confidence_bps:
        fault = "the answer on chain is not the judge's"
    elif is_reused:
        fault = "it has already been used for an earlier change"
    else:
        fault = f"see its {', '.join(failed)} check" if failed else ""
    live = record.state.get("live")
    shown = current_values(call.setter, live) if call.setter and isinstance(live, dict) else {}
    return RecordCheck(True, fault, shown, _claim(record))


def _claim(record: Contents) -> ProposalText:
    said = record.state.get("proposer")
    texts = (
        {name: text for name, text in said.items() if isinstance(text, str)} if isinstance(said, dict) else {}
    )
    return ProposalText(**{name: cut(texts.get(name, ""), limit) for name, limit in PROPOSAL_LIMITS.items()})


NARROW_BPS = 500


@dataclass(frozen=True)
class Flag:
    """A reason for care. `code` is for programs, and `label` and `sentence` for people."""

    code: str
    label: str
    sentence: str
    # A sign of deceit or of a stolen key, and not only a reason for care.
    grave: bool = False


def grave(change: Change, review: Review, record: RecordCheck, history: ChangeHistory) -> Iterator[Flag]:
    """The flags that suggest deceit or a stolen key. They order the desk, so every change is checked."""
    for address in _strangers(review, history):
        if twin := history.addresses.twin_of(address):
            what = history.addresses.established[twin]
            sentence = f"{checksum(address)} looks like {what}, {checksum(twin)}, and is not."
            yield Flag("lookalike-address", "Lookalike address", sentence, grave=True)
    if record.fault:
        yield Flag(
            "record-fails", "Record fails", f"The record fails its checks: {record.fault}.", grave=True
        )
    is_checkable = history.network.operated and change.has_history
    if is_checkable and (
        change.decision_id in history.forged or change.decision.payload_hash not in history.our_records
    ):
        sentence = "This portal is the brain, and never made this decision. Its key may be stolen."
        yield Flag("not-our-decision", "Not from our brain", sentence, grave=True)


def lesser(
    change: Change,
    reviewed: Reviewed,
    record: RecordCheck,
    history: ChangeHistory,
    earlier: Sequence[Change],
) -> Iterator[Flag]:
    """The other flags. `earlier` holds the pending changes to the same function that can run first."""
    yield from _money(reviewed.review)
    if reviewed.forbidden_since:
        sentence = (
            f"It keeps to the version that judged it, and so can run. {' '.join(reviewed.forbidden_since)}"
        )
        yield Flag("forbidden-since", "The constitution now forbids it", sentence)
    if not change.has_history:
        yield from _collisions(reviewed, earlier)
        yield _unknown(reviewed.review, history)
        return
    yield from _newcomers(change, reviewed.review, history)
    yield from _settings_moved(change, reviewed, record, history)
    yield from _collisions(reviewed, earlier)
    yield from _margin(change)
    yield from _no_record(change, record, history)
    yield from _bond(change)


def _unknown(review: Review, history: ChangeHistory) -> Flag:
    """Stands in for the flags that need the history, so that their absence is no all-clear."""
    sentence = (
        "It is unknown so far whether its record is true, a bond is behind it, it was narrowly adopted,"
        " or settings have changed since it was judged."
    )
    if _strangers(review, history):
        sentence += " So is whether its address is new, or looks like a worker's or an earlier payee's."
    return Flag("history-unknown", "History not read yet", sentence)


def _money(review: Review) -> Iterator[Flag]:
    if review.moves_funds:
        yield Flag("moves-funds", "Moves funds", "Once it has run, the payment cannot be taken back.")
    if review.changes_who_is_paid:
        yield Flag("changes-payee", "Changes who is paid", "Later payments go to another address.")


def _strangers(review: Review, history: ChangeHistory) -> list[str]:
    return [each for each in newly_named(review) if each not in history.addresses.established]


def _newcomers(change: Change, review: Review, history: ChangeHistory) -> Iterator[Flag]:
    for address in _strangers(review, history):
        if not history.addresses.took_part_before(address, change):
            yield Flag(
                "new-address", "New address", f"{checksum(address)} has never been seen in this market."
            )


def _settings_moved(
    change: Change, reviewed: Reviewed, record: RecordCheck, history: ChangeHistory
) -> Iterator[Flag]:
    setter, label = reviewed.review.call.setter, "Settings changed since it was judged"
    if setter is None:
        return
    if then := record.shown:
        now = current_values(setter, reviewed.live)
        moved = [
            f"The {field.noun} was {field.unit.show(then[name])}, and is now {field.unit.show(now[name])}."
            for field in setter.fields
            if (name := field.name) in then and name in now and then[name] != now[name]
        ]
        if moved:
            yield Flag("settings-moved", label, " ".join(moved))
    elif all(field.is_setting for field in setter.fields):
        ran = history.last_run(change)
        if ran and (ran.executed_at or 0) >= change.decision.recorded_at:
            yield Flag("settings-moved", label, f"Change {ran.number} has set the same settings since.")


def _collisions(reviewed: Reviewed, earlier: Sequence[Change]) -> Iterator[Flag]:
    if reviewed.review.moves_funds:
        return  # a payment sets nothing, and a flood is likely to be of payments
    for other in earlier:
        if lost := undone(other.call, reviewed.review.call, reviewed.live):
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


def _no_record(change: Change, record: RecordCheck, history: ChangeHistory) -> Iterator[Flag]:
    if record.is_held or record.fault:
        return
    # A watcher's alert does not wait for the record, so only a failed fetch shows that there is none.
    if history.network.operated or change.decision_id in history.failed_fetches:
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
