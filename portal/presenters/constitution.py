"""The constitution's versions, with what each changed and how it came to be."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, zip_longest

from governance.archive.constitutions import chain_versions, stored_version
from governance.chain.network import current_network
from governance.constitution.versions import Amendment, RuleChanges, Version
from governance.models import Change, Constitution
from governance.models.changes import AMEND_SELECTOR


@dataclass(frozen=True)
class VersionPresenter:
    version: Version
    # What it changed. None for a first version.
    changes: RuleChanges | None = None
    # These two are known only for a version that an amendment made.
    amendment: Amendment | None = None
    change: Change | None = None


def present_versions_on_chain() -> list[VersionPresenter]:
    """Every set's, newest first."""
    network, presented = current_network(), list[VersionPresenter]()
    for number in range(1, len(network.sets) + 1):
        versions = chain_versions(network, number)
        ran = Change.objects.in_set(number).filter(selector=AMEND_SELECTOR, executed_at__isnull=False)
        changes = list(ran.select_related("decision", "proposal")) if versions[1:] else []
        made = {(change.call.values["hash"], change.executed_at): change for change in changes}
        presented += map(VersionPresenter, versions[:1])
        for before, version in pairwise(versions):
            amendment, change = (
                Amendment(before.text, version.text),
                made.get((version.hash, version.first_used_at)),
            )
            presented.append(VersionPresenter(version, amendment.changes, amendment, change))
    return presented[::-1]


def present_stored_versions(rows: Sequence[Constitution]) -> list[VersionPresenter]:
    """For a page of rows, newest first. The last is compared with one that is off the page."""
    if not rows:
        return []
    older = Constitution.objects.filter(first_used_at__lt=rows[-1].first_used_at).order_by("-first_used_at")
    versions = [stored_version(row) for row in (*rows, *older[:1])]
    return [
        VersionPresenter(version, RuleChanges(before.book, version.book) if before else None)
        for version, before in zip_longest(versions[: len(rows)], versions[1:])
    ]


def find_version(digest: str) -> VersionPresenter | None:
    on_chain = (each for each in present_versions_on_chain() if each.version.hash == digest)
    stored = Constitution.objects.filter(hash=digest)
    return next(on_chain, None) or next(iter(present_stored_versions(list(stored))), None)
