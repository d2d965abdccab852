"""What a search query means, and what is said of each thing that it finds."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from django.db.models import QuerySet

from governance.chain.identifiers import HOUSE_MODEL_NAMES, house_model_id, worker_id
from governance.chain.network import current_network
from governance.chain.units import checksum
from governance.models import KINDS, Change, Cursor, Decision, Proposal, Task, Worker
from governance.models.sets import NUMBER_BITS, Numbered, row_id
from portal.presenters.changes import present_changes
from portal.presenters.decisions import present_decisions
from portal.presenters.names import current_names
from portal.presenters.proposals import present_proposals
from portal.presenters.task_state import task_rows
from portal.search.finding import hash_term_from, with_every_term
from portal.search.indexing import query_terms, term_of_hash

MAX_QUERY = 200
MAX_WORDS = 24
MOST_ADDRESSES = 10

_KIND = "(task|decision|proposal|application|change)"
_ID = re.compile(rf"(?:{_KIND}\s*)?(?:#|no\.?)?\s*([0-9][0-9,]*)")
# As lists print a thing: "Task 40: Reverse a string", "Grade of task 40: Reverse…" or "40. Reverse…".
_LABEL = re.compile(rf"(?:[a-z ]{{0,30}}?{_KIND} )?([0-9][0-9,]*)[:.] (.*)")
_HEX = re.compile("(?:0x)?([0-9a-f]{40}|[0-9a-f]{64})")
_SHORTENED = re.compile(r"(0x[0-9a-f]{4,})(?:(?:…|\.{2,3})([0-9a-f]*))?")


class QueryError(ValueError):
    """A query that cannot be searched for. The message tells the person who typed it why."""


@dataclass(frozen=True)
class Hit:
    kind: str
    label: str
    url: str
    title: str = ""
    """Outside text."""
    detail: str = ""


@dataclass(frozen=True)
class Found:
    hits: list[Hit] = field(default_factory=list)
    exact: bool = False
    """Whether the query names these things, and does not just describe them."""
    older: int | None = None
    """The `before` that searches on, if history has not been searched to its start."""


def search(query: str, before: int | None = None) -> Found:
    """What the query matches. Newest first. Raises `QueryError`."""
    if len(query) > MAX_QUERY:
        raise QueryError(f"A search is at most {MAX_QUERY} characters long.")
    text = query.strip().lower()
    if match := _HEX.fullmatch(text):
        value = "0x" + match[1]
        if len(value) == 42:
            return Found(_at(value), exact=True)
        return _indexed({term_of_hash(value)}, before, exact=True)
    if match := _SHORTENED.fullmatch(text):
        return _shortened(match[1], match[2] or "", before)
    named = []
    if match := _ID.fullmatch(text):
        named = _numbered(match[1], match[2])
        if named and match[1]:
            return Found(named, exact=True)
    elif match := _LABEL.fullmatch(text):
        named, text = _numbered(match[1] or "task", match[2]), match[3]
    elif text in HOUSE_MODEL_NAMES.values():
        named = _worker(house_model_id(text))
    elif address := current_names().address_of(text):
        named = _at(address)[:1]
    terms = query_terms(text)
    if len(terms) > MAX_WORDS:
        raise QueryError(f"Search for at most {MAX_WORDS} words.")
    found = _indexed(terms, before)
    hits = found.hits if before is not None else list(dict.fromkeys([*named, *found.hits]))
    return Found(hits, older=found.older)


def _shortened(start: str, end: str, before: int | None) -> Found:
    """Never exact, since two addresses can shorten alike."""
    known = {each for each in current_names().roles if each.startswith(start)}
    known.update(_starting_with(start, Task.objects.all(), "poster"))
    known.update(_starting_with(start, Proposal.objects.all(), "proposer"))
    known.update(_starting_with(start, Worker.objects.all(), "account"))
    hits = [hit for address in sorted(known) if address.endswith(end) for hit in _at(address)]
    if hits or len(start) < 10 or (term := hash_term_from(start)) is None:
        return Found(hits)
    return _indexed({term}, before)


def _starting_with(start: str, rows: QuerySet[Task | Proposal | Worker], column: str) -> Iterator[str]:
    """A query for each address, so that one with many rows costs no more than one with few."""
    addresses = rows.filter(**{f"{column}__lte": start.ljust(42, "f")}).order_by(column)
    after = {f"{column}__gte": start}
    for _ in range(MOST_ADDRESSES):
        if (address := addresses.filter(**after).values_list(column, flat=True).first()) is None:
            return
        yield address
        after = {f"{column}__gt": address}


def _worker(model: str) -> list[Hit]:
    worker = Worker.objects.filter(record=model).first()
    if worker is None:
        return []
    label = f"House model {worker.option}" if worker.house else f"Worker {checksum(worker.account)}"
    name = "" if worker.house else current_names().chosen.get(worker.account, "")
    return [Hit("worker", label, worker.get_absolute_url(), name, "Stake, track record and tasks")]


def _at(address: str) -> list[Hit]:
    contracts = current_network().set_of(address)
    detail = (
        f"The contract {contracts.names[address]}" if contracts else "What needs its action, and its history"
    )
    account = Hit("account", f"Account {checksum(address)}", f"/accounts/{address}/", detail=detail)
    return [*_worker(worker_id(address)), account]


def _numbered(kind: str | None, digits: str) -> list[Hit]:
    if (number := int(digits.replace(",", ""))) >= 1 << NUMBER_BITS:
        return []
    ids = [row_id(each, number) for each in range(len(current_network().sets), 0, -1)]
    kinds = [kind if kind in KINDS else "proposal"] if kind else KINDS
    return _hits([f"{each}:{key}" for each in kinds for key in ids])


def _indexed(terms: set[int], before: int | None, *, exact: bool = False) -> Found:
    matches = with_every_term(terms, before)
    return Found(_hits(matches.abouts), exact, matches.older)


def _hits(abouts: list[str]) -> list[Hit]:
    keys = defaultdict(list)
    for kind, _, key in (about.partition(":") for about in abouts):
        keys[kind].append(key)
    hits = {f"worker:{key}": _worker(key.partition(":")[2]) for key in keys["worker"]}
    for row, title, detail in _described(keys):
        label = str(row) if row.in_active_set else f"{row} in set {row.set_number}"
        hits[row.about] = [Hit(row.KIND, label, row.get_absolute_url(), title, detail)]
    return [hit for about in abouts for hit in hits.get(about, ())]


def _described(keys: dict[str, list[str]]) -> Iterator[tuple[Numbered, str, str]]:
    """Each row, with the title and the state that its own list gives it."""
    now = Cursor.load().now
    if tasks := list(Task.objects.filter(id__in=keys["task"])):
        for row in task_rows(tasks, now):
            yield row.task, row.task.title or "", row.state.label
    if decisions := list(Decision.objects.filter(id__in=keys["decision"])):
        for decision in present_decisions(decisions):
            yield decision.decision, decision.title, decision.summary.headline
    if proposals := list(Proposal.objects.filter(id__in=keys["proposal"])):
        for proposal in present_proposals(proposals, now):
            yield proposal.proposal, proposal.title, proposal.summary.headline
    if changes := list(Change.objects.filter(id__in=keys["change"])):
        for change in present_changes(changes, now):
            yield change.change, change.title, change.summary.headline
