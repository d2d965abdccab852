"""Answering a query. No step reads more than a fixed number of rows, however long the history."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from django.db.models import Exists, OuterRef

from governance.chain.identifiers import HOUSE_MODEL_NAMES, house_model_id, worker_id
from governance.chain.network import current_network
from governance.chain.units import checksum
from governance.models import KINDS, Decision, Event, Proposal, Task, Worker
from governance.models.fields import LAST_TIME
from governance.models.sets import NUMBER_BITS, Numbered, row_id
from portal.search.indexing import term_of, terms_of_words
from portal.search.models import Posting

MAX_QUERY = 200
MAX_WORDS = 12
PAGE = 25
WINDOW = 3_000
"""How many uses of a query's rarest word one page looks through."""

_ID = re.compile(r"(?:(task|decision|proposal|application|change)\s*)?(?:#|no\.?)?\s*([0-9][0-9,]*)")
_HEX = re.compile("(?:0x)?([0-9a-f]{40}|[0-9a-f]{64})")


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
        return (
            Found(_at(value), exact=True)
            if len(value) == 42
            else _indexed({term_of(value)}, before, exact=True)
        )
    if re.fullmatch("0x[0-9a-f]*(?:(?:…|\\.{3})[0-9a-f]*)?", text) and len(text) > 9:
        raise QueryError("Give the whole address (40 hex digits after 0x) or the whole hash (64).")
    named = []
    if match := _ID.fullmatch(text):
        named = _numbered(match[1], int(match[2].replace(",", "")))
        if named and match[1]:
            return Found(named, exact=True)
    elif text in HOUSE_MODEL_NAMES.values():
        named = _worker(house_model_id(text))
    terms = terms_of_words(text)
    if len(terms) > MAX_WORDS:
        raise QueryError(f"Search for at most {MAX_WORDS} words.")
    found = _indexed(terms, before)
    hits = found.hits if before is not None else list(dict.fromkeys([*named, *found.hits]))
    return Found(hits, older=found.older)


def _hit(row: Numbered) -> Hit:
    title, detail = "", "A call behind the timelock"
    if isinstance(row, Task):
        title, detail = row.title or "", row.get_status_display()
    elif isinstance(row, Proposal):
        title, detail = row.title, "Its proposer's own words. Its page says what the call does"
    elif isinstance(row, Decision):
        detail = f"{row.get_stage_display()}: {row.get_outcome_display().lower()}"
    label = str(row) if row.in_active_set else f"{row} in set {row.set_number}"
    return Hit(row.KIND, label, row.get_absolute_url(), title, detail)


def _worker(model: str) -> list[Hit]:
    worker = Worker.objects.filter(record=model).first()
    if worker is None:
        return []
    label = f"House model {worker.option}" if worker.house else f"Worker {checksum(worker.account)}"
    return [Hit("worker", label, worker.get_absolute_url(), detail="Stake, track record and tasks")]


def _at(address: str) -> list[Hit]:
    contracts = current_network().set_of(address)
    detail = (
        f"The contract {contracts.names[address]}" if contracts else "What needs its action, and its history"
    )
    account = Hit("account", f"Account {checksum(address)}", f"/accounts/{address}/", detail=detail)
    return [*_worker(worker_id(address)), account]


def _numbered(kind: str | None, number: int) -> list[Hit]:
    if number >= 1 << NUMBER_BITS:
        return []
    ids = [row_id(each + 1, number) for each in range(len(current_network().sets))]
    models = [KINDS.get(kind, Proposal)] if kind else KINDS.values()
    return [
        _hit(row) for model in models for row in model._default_manager.filter(id__in=ids).order_by("-id")
    ]


def _indexed(terms: Collection[int], before: int | None, *, exact: bool = False) -> Found:
    if not terms:
        return Found()
    earlier = Posting.objects.filter(event__lt=LAST_TIME if before is None else before).order_by("-event")
    # The rarest word is the one whose window reaches furthest back, or holds all its uses.
    ends = {
        term: earlier.filter(term=term).values_list("event", flat=True)[WINDOW - 1 :].first()
        for term in terms
    }
    rarest = min(terms, key=lambda term: ends[term] or 0)
    matches = earlier.filter(term=rarest, event__gte=ends[rarest] or 0)
    for term in set(terms) - {rarest}:
        matches = matches.filter(Exists(Posting.objects.filter(term=term, event=OuterRef("event"))))
    events = list(matches.values_list("event", flat=True)[: PAGE + 1])
    older = events[PAGE - 1] if len(events) > PAGE else ends[rarest]
    abouts = Event.objects.filter(id__in=events[:PAGE]).order_by("-id").values_list("about", flat=True)
    return Found(_hits(abouts), exact, older)


def _hits(abouts: Iterable[str]) -> list[Hit]:
    order, keys = list(dict.fromkeys(abouts)), defaultdict(list)
    for kind, _, key in (about.partition(":") for about in order):
        keys[kind].append(key)
    hits = {
        row.about: [_hit(row)]
        for kind in KINDS.keys() & keys.keys()
        for row in KINDS[kind]._default_manager.filter(id__in=keys[kind])
    }
    hits |= {f"worker:{key}": _worker(key.partition(":")[2]) for key in keys["worker"]}
    return [hit for about in order for hit in hits.get(about, ())]
