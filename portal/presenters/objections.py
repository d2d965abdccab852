"""Objections as readers see them: with the signer's history in words, and without what staff have hidden."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Count
from django.template.defaultfilters import pluralize

from governance.models import Change, Objection, Proposal
from governance.models.objections import BY_STAKE, objection_key


@dataclass(frozen=True)
class ObjectionPresenter:
    """Show `reason`, `message` and `signature` from here, and never from the row."""

    objection: Objection

    def _unless_hidden(self, text: str) -> str:
        return "" if self.objection.hidden_because else text

    @property
    def reason(self) -> str:
        return self._unless_hidden(self.objection.reason)

    @property
    def message(self) -> str:
        return self._unless_hidden(self.objection.message)

    @property
    def signature(self) -> str:
        return self._unless_hidden(self.objection.signature)

    @property
    def history(self) -> str:
        row = self.objection
        parts = (
            (row.tasks_posted, f"task{pluralize(row.tasks_posted)} posted"),
            (row.tasks_accepted, "accepted as a worker"),
            (row.tasks_refunded, "refunded as a worker"),
            (row.proposals, f"proposal{pluralize(row.proposals)} made"),
        )
        return ", ".join(f"{count:,} {words}" for count, words in parts if count) or "no use of the market"


def count_objections(rows: Sequence[Proposal | Change]) -> list[int]:
    """In the order given, from one query."""
    keys = [objection_key(row) for row in rows]
    counts = dict(Objection.objects.standing().filter(key__in=keys).values_list("key").annotate(Count("id")))
    return [counts.get(key, 0) for key in keys]


def largest_objections(row: Proposal | Change, most: int) -> list[ObjectionPresenter]:
    return [*map(ObjectionPresenter, Objection.objects.to(row).standing().order_by(*BY_STAKE)[:most])]
