"""What the database knows of one set's pending changes.

A stolen key can queue changes without end, so each question is asked once for all of them, when first needed.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from django.db.models import Min

from governance.chain.network import Network
from governance.constitution.review import Review
from governance.guardian.addresses import AddressBook, newly_named
from governance.models import Ask, Change, Download, Record
from governance.models.audits import DownloadKind


@dataclass
class Dossier:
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
        return {change.decision.payload_hash for change in self.changes}

    @cached_property
    def held_records(self) -> set[str]:
        return set(Record.objects.filter(pk__in=self._records).values_list("pk", flat=True))

    @cached_property
    def our_records(self) -> set[str]:
        """Those that our own brain asked for."""
        return set(Ask.objects.filter(record__in=self.held_records).values_list("record", flat=True))

    @cached_property
    def first_uses(self) -> dict[str, int]:
        """By held record, the key of the first change that was queued on it."""
        users = Change.objects.filter(decision__payload_hash__in=self.held_records)
        return dict(users.values_list("decision__payload_hash").annotate(Min("id")))

    @cached_property
    def failed_fetches(self) -> set[int]:
        """The keys of the decisions whose record was asked for in vain."""
        decisions = [change.decision_id for change in self.changes]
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
