"""The versions of a constitution, and the difference between two of them."""

import difflib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from governance.chain.units import checksum
from governance.constitution.floors import BOUNDABLE
from governance.constitution.rules import RuleBook
from governance.constitution.text import ConstitutionError, parse

# What stands in for a text that cannot be read: only the rules that every constitution has.
_NOTHING = RuleBook((), payees=())


@dataclass(frozen=True)
class Version:
    """One version. On chain it is known by the hash of its text, and elsewhere by that of its rules."""

    hash: str
    version: int
    # Chain time. None for rules that no change has been judged under yet.
    first_used_at: int | None
    book: RuleBook
    # The rest are known only for a version on chain. `position` is that of the event that put it in force.
    text: str = ""
    set_number: int = 0
    position: int = 0

    @property
    def rules(self) -> list[str]:
        return self.book.texts

    def as_state(self) -> dict[str, Any]:
        """A change request's `constitution`."""
        return {"version": self.version, "rules": self.rules}


def versions_from(
    set_number: int, events: Iterable[tuple[int, int, str]], texts: Mapping[str, str]
) -> list[Version]:
    """From the position, time and hash of each of a set's `ConstitutionSet` events, in order.

    The contract cannot tell whether a text is a constitution. One that is not leaves the rules as they were.
    """
    versions, book = [], _NOTHING
    for number, (position, at, digest) in enumerate(events, 1):
        text = texts.get(digest, "")
        with suppress(ConstitutionError):
            book = parse(text)
        versions.append(Version(digest, number, at, book, text, set_number, position))
    return versions


def in_force(versions: Sequence[Version], position: int | None = None) -> Version | None:
    """Of one set's versions on chain, the one in force at that event, or else the latest."""
    return next((each for each in reversed(versions) if position is None or each.position < position), None)


@dataclass(frozen=True)
class ChangedTerm:
    """A bound, a payee or a detail of the site, before and after."""

    label: str
    before: str
    after: str


@dataclass(frozen=True)
class DiffLine:
    # "added", "removed", "same", or "gap" for unchanged lines that are left out.
    kind: str
    text: str = ""


_KINDS = {"+": "added", "-": "removed", " ": "same"}


@dataclass(frozen=True)
class RuleChanges:
    """What differs between two rule books."""

    old: RuleBook
    new: RuleBook

    @cached_property
    def bounds(self) -> list[ChangedTerm]:
        old, new = self.old.floors, self.new.floors
        return [
            ChangedTerm(field.label, old.describe(field) or "no bound", new.describe(field) or "no bound")
            for field in BOUNDABLE.values()
            if old.of(field) != new.of(field)
        ]

    @cached_property
    def payees(self) -> list[ChangedTerm]:
        old, new = ({it.address: it.name for it in book.payees or ()} for book in (self.old, self.new))
        return [
            ChangedTerm(f"Payee {checksum(address)}", _naming(old.get(address)), _naming(new.get(address)))
            for address in old | new
            if old.get(address) != new.get(address)
        ]

    @property
    def site(self) -> list[ChangedTerm]:
        old, new = asdict(self.old.site), asdict(self.new.site)
        return [ChangedTerm(f"The site's {key}", old[key], new[key]) for key in old if old[key] != new[key]]

    @property
    def terms(self) -> list[ChangedTerm]:
        return [*self.bounds, *self.payees, *self.site]

    @property
    def removed(self) -> list[str]:
        return _only_in(self.old, self.new)

    @property
    def added(self) -> list[str]:
        return _only_in(self.new, self.old)

    @property
    def summary(self) -> list[str]:
        """A line for each difference. None quotes the proposer, so they may go into a title or an alert."""
        lines = [f"{each.label}: {each.before} → {each.after}" for each in self.bounds]
        for each in self.payees:
            news = "added" if each.before == _UNNAMED else "removed" if each.after == _UNNAMED else "renamed"
            lines.append(f"{each.label}: {news}")
        if self.removed or self.added:
            lines.append(f"Rules: {len(self.removed)} removed, {len(self.added)} added")
        return lines + [f"{each.label}: changed" for each in self.site]


_UNNAMED = "not a payee"


def _naming(name: str | None) -> str:
    return f"named “{name}”" if name else _UNNAMED


def _only_in(book: RuleBook, other: RuleBook) -> list[str]:
    shared = {rule.principle for rule in other.written}
    return [rule.principle for rule in book.written if rule.principle not in shared]


@dataclass(frozen=True)
class Amendment:
    """One text put in place of another."""

    old_text: str
    new_text: str

    @cached_property
    def fault(self) -> str:
        """Why the new text is no constitution, or nothing. It may quote the text."""
        try:
            parse(self.new_text)
        except ConstitutionError as error:
            return str(error)
        return ""

    @cached_property
    def changes(self) -> RuleChanges:
        old = _NOTHING
        with suppress(ConstitutionError):
            old = parse(self.old_text)
        return RuleChanges(old, old if self.fault else parse(self.new_text))

    @property
    def lines(self) -> Iterator[DiffLine]:
        """The whole text's difference, comments included."""
        diff = difflib.unified_diff(self.old_text.split("\n"), self.new_text.split("\n"), n=2, lineterm="")
        for line in list(diff)[3:]:
            yield DiffLine(_KINDS[line[0]], line[1:]) if line[0] in _KINDS else DiffLine("gap")

    def as_state(self) -> dict[str, Any]:
        """The difference as the judge is shown it. Comments bind nobody, and are left out."""
        if self.fault:
            return {"invalid": "The new text is not a valid constitution, so it must not be adopted."}
        return {
            "changed": [asdict(each) for each in self.changes.terms],
            "rulesRemoved": self.changes.removed,
            "rulesAdded": self.changes.added,
        }
