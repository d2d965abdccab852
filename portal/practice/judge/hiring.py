"""Picks a worker from the track records and prices in a hire's option lines."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

from decisions.questions import wording
from decisions.questions.hire import is_proven

_LINE = re.compile(
    r": ([0-9][0-9,]{0,60}(?:\.[0-9]{1,18})?) USDG per task, "
    r"([0-9]{1,18}) accepted, ([0-9]{1,18}) refunded, ([0-9]{1,18}) disputes? lost$"
)


@dataclass(frozen=True)
class Candidate:
    option: str
    price: Decimal
    accepted: int
    refunded: int
    lost: int

    @property
    def is_newcomer(self) -> bool:
        return self.option.startswith("0x") and not is_proven(self.accepted, self.refunded)

    @property
    def merit(self) -> tuple[Fraction, Decimal]:
        """The share of work accepted, drawn towards a half while the record is short; then cheapness."""
        return Fraction(self.accepted + 1, self.accepted + self.refunded + self.lost + 2), -self.price


def best_candidate(options: Mapping[str, object], instructions: str) -> str | None:
    """None when the options are not a hire's, or are all alike."""
    candidates = []
    for option, description in options.items():
        line = _LINE.search(str(description))
        if line is None:
            return None
        price, *counts = line.groups()
        candidates.append(Candidate(option, Decimal(price.replace(",", "")), *map(int, counts)))
    newcomers = [candidate for candidate in candidates if candidate.is_newcomer]
    if newcomers and wording.NEW_WORKERS in instructions:
        # Counting refunds too keeps one careless worker from taking every house task.
        return min(newcomers, key=lambda each: each.accepted + each.refunded).option
    if len({candidate.merit for candidate in candidates}) == 1:
        return None
    return max(candidates, key=lambda each: each.merit).option
