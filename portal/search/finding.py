"""Reading the index. No step reads more than a fixed number of rows, however long the history."""

from collections.abc import Collection
from dataclasses import dataclass, field

from django.db.models import Exists, OuterRef

from governance.models import Event
from governance.models.fields import LAST_TIME
from portal.search.indexing import terms_from
from portal.search.models import Posting

PAGE = 25
WINDOW = 3_000
"""How many uses of a query's rarest word one page looks through."""


@dataclass(frozen=True)
class Matches:
    """What the matching events are about, newest first."""

    abouts: list[str] = field(default_factory=list)
    older: int | None = None
    """The `before` that searches on, if history has not been searched to its start."""


def with_every_term(terms: Collection[int], before: int | None) -> Matches:
    if not terms:
        return Matches()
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
    abouts = Event.objects.filter(id__in=events[:PAGE]).order_by("-id").values_list("about", flat=True)
    return Matches(list(dict.fromkeys(abouts)), events[PAGE - 1] if len(events) > PAGE else ends[rarest])


def hash_term_from(start: str) -> int | None:
    """The term of a hash that starts with this `0x` and eight digits, which two hashes hardly ever share."""
    terms = terms_from(start)
    found = Posting.objects.filter(term__range=(terms[0], terms[-1])).order_by("term")
    return found.values_list("term", flat=True).first()
