"""Writing a treasury's entries: the cause of each, the running balance and the daily sums.

The token's log says that money moved. The event of ours in the same transaction says why.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from django.db.models import F, Q, QuerySet

from decisions.batches import chunks, in_batches
from governance.chain.abi import BOARD, EXECUTOR
from governance.chain.network import Network
from governance.chain.units import DAY, usdg
from governance.mirror import bulk
from governance.models import Event, TreasuryCursor, TreasuryDay, TreasuryEntry
from governance.models.events import position
from governance.models.sets import row_id
from governance.models.treasury import EntryKind

# A board's payments, by event: the kind of entry, and the arguments that give the payee and the amount.
_PAYMENTS = {
    "FeeTaken": (EntryKind.FEE, "recipient", "fee"),
    "BountyRefunded": (EntryKind.REFUND, "poster", "amount"),
    "AppealBondSettled": (EntryKind.BOND, "to", "bond"),
    "DisputeBondSettled": (EntryKind.BOND, "to", "bond"),
    "Claimed": (EntryKind.CLAIM, "account", "amount"),
}
BLOCKS_A_QUERY = 200


class Movement(NamedTuple):
    """A movement of a treasury's money that an event announces."""

    counterparty: str
    amount: int
    kind: EntryKind
    task_id: int | None = None
    change_id: int | None = None


def events_by_transaction(entries: Iterable[TreasuryEntry]) -> dict[str, list[Event]]:
    """The mirrored events of the entries' blocks."""
    found = defaultdict(list)
    for blocks in chunks({entry.block for entry in entries}, BLOCKS_A_QUERY):
        ranges = (("id__range", (position(block), position(block + 1) - 1)) for block in blocks)
        # Asked to order them, SQLite walks every event in place of looking these up.
        for event in sorted(Event.objects.filter(Q(*ranges, _connector=Q.OR)), key=lambda event: event.id):
            found[event.transaction_hash].append(event)
    return found


def _next_change(events: Sequence[Event], treasury: str) -> int | None:
    """The first change that these events show that executor to have run."""
    for event in events:
        if event.name == "Executed" and event.contracts.executor.address == treasury:
            return row_id(event.set_number, event.args["changeId"])
    return None


def _causes(events: Sequence[Event], treasury: str) -> Iterator[Movement]:
    for place, event in enumerate(events):
        source, args = event.contracts.addresses[event.contract], event.args
        if event.contract == BOARD:
            task = row_id(event.set_number, args["id"]) if event.about.startswith("task:") else None
            if event.name == "Posted" and args["poster"] == treasury:
                yield Movement(source, -args["bounty"], EntryKind.BOUNTY, task)
            elif event.name in _PAYMENTS:
                kind, payee, amount = _PAYMENTS[event.name]
                if args[payee] == treasury:
                    yield Movement(source, args[amount], kind, task)
        elif (event.contract, event.name) == (EXECUTOR, "Transferred"):
            change = _next_change(events[place:], source)
            if source == treasury:
                yield Movement(args["to"], -args["amount"], EntryKind.TRANSFER, change_id=change)
            elif args["to"] == treasury:
                yield Movement(source, args["amount"], EntryKind.TRANSFER, change_id=change)


def _explain(
    network: Network, entries: Iterable[TreasuryEntry], events: Sequence[Event], treasury: str
) -> None:
    """Give each entry of one transaction its cause. An event explains one entry at most."""
    causes = list(_causes(events, treasury))
    for entry in entries:
        moved = entry.counterparty, entry.amount
        if cause := next((each for each in causes if each[:2] == moved), None):
            causes.remove(cause)
        elif entry.amount < 0 and (change := _next_change(events, treasury)):
            cause = Movement(*moved, EntryKind.TRANSFER, change_id=change)
        else:
            is_gift = entry.amount > 0 and not network.set_of(entry.counterparty)
            cause = Movement(*moved, EntryKind.DEPOSIT if is_gift else EntryKind.OTHER)
        entry.kind, entry.task_id, entry.change_id = cause.kind.value, cause.task_id, cause.change_id


def entries_of(set_number: int) -> QuerySet[TreasuryEntry]:
    return TreasuryEntry.objects.in_set(set_number)


def _add_to_days(set_number: int, entries: Iterable[TreasuryEntry], sign: int) -> None:
    for day, on_day in groupby(entries, key=lambda entry: entry.timestamp // DAY):
        row, _ = TreasuryDay.objects.get_or_create(id=row_id(set_number, day))
        amounts = Counter(row.amounts)
        for entry in on_day:
            amounts[entry.kind] += sign * entry.amount
        row.amounts = {kind: amount for kind, amount in amounts.items() if amount}
        if row.amounts:
            row.save()
        else:
            row.delete()


def append(
    network: Network, set_number: int, entries: Sequence[TreasuryEntry], events: dict[str, list[Event]]
) -> None:
    """Store the set's next transfers, which fill whole blocks."""
    treasury, last = network.numbered(set_number).executor.address, entries_of(set_number).last()
    for transaction_hash, together in groupby(entries, key=lambda entry: entry.transaction_hash):
        _explain(network, together, events.get(transaction_hash, ()), treasury)
    key, balance = (last.id, last.balance) if last else (row_id(set_number, 0), 0)
    for entry in entries:
        entry.id, entry.balance = (key := key + 1), (balance := balance + entry.amount)
    bulk.insert(TreasuryEntry, entries)
    _add_to_days(set_number, entries, 1)


def rewind(set_number: int, block: int) -> None:
    """Forget the set's entries after that block. Call it in a transaction."""
    cursor = TreasuryCursor.objects.filter(pk=set_number)
    cursor.update(version=F("version") + 1)
    cursor.filter(block__gt=block).update(block=block, token_balance=None, is_unexplained=False)
    later = entries_of(set_number).filter(first_event__gte=position(block + 1))
    _add_to_days(set_number, in_batches(later), -1)
    later.delete()


def derive_again(network: Network, set_number: int) -> None:
    """Work out the causes and the sums again from the stored transfers. Call it in a transaction."""
    TreasuryCursor.objects.filter(pk=set_number).update(version=F("version") + 1)
    entries = list(entries_of(set_number).order_by("id"))
    entries_of(set_number).delete()
    TreasuryDay.objects.in_set(set_number).delete()
    append(network, set_number, entries, events_by_transaction(entries))


def balance_of(set_number: int) -> int:
    """The sum of the set's entries."""
    return entries_of(set_number).values_list("balance", flat=True).last() or 0


def difference(cursor: TreasuryCursor) -> str:
    """A sentence, if the entries do not add up to the token's own balance and cannot be made to."""
    if not cursor.is_unexplained or cursor.token_balance is None:
        return ""
    return (
        f"Treasury of set {cursor.set_number}: its entries add up to {usdg(balance_of(cursor.set_number))},"
        f" and the token says that it holds {usdg(cursor.token_balance)}."
    )
