"""The index's terms, and keeping it level with the mirror, apart from the mirror's own writes."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from hashlib import blake2b

from django.db import transaction
from django.db.models import Exists, OuterRef

from decisions.text import HIDDEN
from governance.archive.reviews import review_changes, review_proposals
from governance.mirror import bulk
from governance.models import KINDS, Change, Checkpoint, ContractSet, Cursor, Event, Proposal, Task
from governance.models.events import position
from portal.search.models import AwaitedTitle, IndexMark, Posting

# Chinese, Japanese and Thai put no spaces between words, so each of their characters counts as one.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
SHORTEST_START, LONGEST_START = 3, 10
BATCH = 1_000
KEPT_MARKS = 500
_TITLED = ("task", "proposal")


def _digest(text: str, size: int = 8) -> int:
    return int.from_bytes(blake2b(text.encode(), digest_size=size).digest(), signed=True)


def terms_from(start: str) -> range:
    """The terms of every hash that starts with this `0x` and eight digits."""
    first = int.from_bytes(bytes.fromhex(start[2:10]), signed=True) << 32
    return range(first, first + (1 << 32))


def term_of_hash(value: str) -> int:
    """It keeps the hash's first digits, so that a shortened hash is a range of terms."""
    return terms_from(value)[_digest(value, 4)]


def _words(text: str) -> list[str]:
    """Letter case, accents and hidden characters make no difference."""
    letters = unicodedata.normalize("NFKD", HIDDEN.sub("", text)).casefold()
    if not letters.isascii():
        letters = "".join(letter for letter in letters if not unicodedata.category(letter).startswith("M"))
    return _WORD.findall(letters)


def _singular(word: str) -> str:
    if len(word) > 4 and word.endswith("ies"):
        return f"{word[:-3]}y"
    if word.endswith(("sses", "xes", "ches", "shes")):
        return word[:-2]
    return word[:-1] if len(word) > 3 and word.endswith("s") and not word.endswith("ss") else word


def query_terms(text: str) -> set[int]:
    """The terms that a title must all have to match this text."""
    return {_digest(_singular(word)[:LONGEST_START]) for word in _words(text)}


def title_terms(text: str) -> set[int]:
    """A term for each word, its singular, and each start of it. A number is only found whole."""
    found = set()
    for word in _words(text):
        found |= {word[:LONGEST_START], _singular(word)[:LONGEST_START]}
        if not word.isdecimal():
            found |= {word[:length] for length in range(SHORTEST_START, min(len(word), LONGEST_START))}
    return set(map(_digest, found))


_HASHES = {
    "task": ("subject", "brief_hash"),
    "decision": ("subject", "input_hash", "payload_hash"),
    "proposal": ("subject",),
    "change": ("subject",),
}


def update_index() -> None:
    while _index_some():
        pass
    awaited = Task.objects.filter(id__in=AwaitedTitle.objects.values("task")).exclude(title=None)
    for event, title in awaited.values_list("first_event", "title")[:BATCH]:
        with transaction.atomic():
            postings = [Posting(term=term, event=event) for term in title_terms(title or "")]
            Posting.objects.bulk_create(postings, ignore_conflicts=True)
            AwaitedTitle.objects.filter(event=event).delete()


def _index_some() -> bool:
    """Returns whether there may be more."""
    # Read before the events: if a reorg comes between the two, the mark names a checkpoint that is gone, and
    # the next step takes this one back.
    head, latest = Checkpoint.objects.order_by("block").last(), IndexMark.objects.order_by("id").last()
    if head is None:
        return False
    standing = Checkpoint.objects.filter(block=OuterRef("block"), version=OuterRef("version"))
    mark = IndexMark.objects.filter(Exists(standing)).order_by("id").last()
    done = mark.event if mark else -1
    later = Event.objects.filter(id__gt=done, id__lt=position(head.block + 1)).order_by("id")
    events = list(later.values_list("id", "about", "transaction_hash")[:BATCH])
    if mark and mark == latest and mark.block == head.block and not events:
        return False
    postings, awaited = _postings(events)
    with transaction.atomic():
        # Two followers take turns, and the second finds its work done.
        ContractSet.objects.select_for_update(no_key=True).filter(number=1).first()
        if IndexMark.objects.order_by("id").last() != latest:
            return True
        if mark != latest:
            Posting.objects.filter(event__gt=done).delete()
            AwaitedTitle.objects.filter(event__gt=done).delete()
            IndexMark.objects.filter(id__gt=mark.id if mark else 0).delete()
        bulk.insert_values(Posting, sorted(each for each in postings if each[1] > done))
        reworded = [Posting(term=term, event=event) for term, event in postings if event <= done]
        Posting.objects.bulk_create(reworded, ignore_conflicts=True)
        bulk.insert_values(AwaitedTitle, awaited)
        new = IndexMark.objects.create(
            event=events[-1][0] if events else done, block=head.block, version=head.version
        )
        IndexMark.objects.filter(id__lte=new.id - KEPT_MARKS).delete()
    return len(events) == BATCH


def _postings(events: list[tuple[int, str, str]]) -> tuple[set[tuple[int, int]], list[tuple[int, int]]]:
    """Each `(term, event)`, and each `(event, task)` whose title is still to come."""
    postings, awaited, keys = set(), [], defaultdict(set)
    for event, about, transaction_hash in events:
        kind, _, key = about.partition(":")
        if kind in KINDS:
            keys[kind].add(int(key))
        if kind in (*KINDS, "worker"):
            postings.add((term_of_hash(transaction_hash), event))
    here = {event for event, _, _ in events}
    for kind, ids in keys.items():
        fields = ("id", "first_event", *_HASHES[kind], *["title"] * (kind in _TITLED))
        for row in KINDS[kind]._default_manager.filter(id__in=ids).values(*fields):
            if (event := row["first_event"]) not in here:
                continue
            terms = {term_of_hash(row[name]) for name in _HASHES[kind]} | title_terms(row.get("title") or "")
            postings.update((term, event) for term in terms)
            if row.get("title", "") is None:
                awaited.append((event, row["id"]))
    for event, title in _what_calls_do(keys["proposal"], keys["change"]):
        postings.update((term, event) for term in title_terms(title))
    return postings, awaited


def _what_calls_do(proposal_ids: set[int], change_ids: set[int]) -> Iterator[tuple[int, str]]:
    """The first event of each, and the title that the site gives it now. Any later event may reword it."""
    now = Cursor.load().now
    if proposals := list(Proposal.objects.filter(id__in=proposal_ids)):
        for proposal, reviewed in zip(proposals, review_proposals(proposals, now), strict=True):
            yield proposal.first_event, reviewed.review.title
    if changes := list(Change.objects.filter(id__in=change_ids)):
        for change, reviewed in zip(changes, review_changes(changes, now), strict=True):
            yield change.first_event, reviewed.review.title
