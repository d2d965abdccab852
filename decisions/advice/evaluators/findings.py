"""From the answers about a rubric's items to one score."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

from decisions.advice.cascade.batch import Batch
from decisions.jev.basis_points import CERTAIN, divide
from decisions.models.evaluators import Score

INSUFFICIENT = "insufficient_evidence"


class Counts(StrEnum):
    """What an item's answer does to the score."""

    PASSED = "passed"
    FAILED = "failed"
    EXCLUDED = "excluded"
    UNJUDGED = "unjudged"


@dataclass(frozen=True)
class Item:
    # The question's name in the provenance.
    name: str
    text: str
    counts: Counts
    # Why a behaviour step failed, in the generative judge's words.
    review: str = ""


@dataclass(frozen=True)
class Findings:
    items: tuple[Item, ...]
    batch: Batch
    # Why a part of the work outside the batch was not done.
    gap: str = ""

    @property
    def complete(self) -> bool:
        return not self.gap and all(answer.choice is not None for answer in self.batch.answers.values())


def counted(texts: Mapping[str, str], batch: Batch, meanings: Mapping[str, Counts]) -> tuple[Item, ...]:
    """An answer with no meaning, like no answer at all, leaves its item unjudged."""
    return tuple(
        Item(name, text, meanings.get(batch.answers[name].choice or "", Counts.UNJUDGED))
        for name, text in texts.items()
    )


def tally(items: tuple[Item, ...], pass_mark_bps: int) -> tuple[Score.Outcome, int | None, str]:
    """The outcome, the share that passed, and a summary.

    With unjudged items there is no share, and an outcome only if it would hold whichever way they went.
    """
    count = Counter(item.counts for item in items)
    passed, unjudged = count[Counts.PASSED], count[Counts.UNJUDGED]
    total = len(items) - count[Counts.EXCLUDED]
    if not total:
        return Score.Outcome.UNJUDGED, None, "There was nothing to count."
    if passed * CERTAIN >= pass_mark_bps * total:
        outcome = Score.Outcome.PASSED
    elif (passed + unjudged) * CERTAIN < pass_mark_bps * total:
        outcome = Score.Outcome.FAILED
    else:
        outcome = Score.Outcome.UNJUDGED
    others = "".join(f", {count[one]} {one}" for one in (Counts.UNJUDGED, Counts.EXCLUDED) if count[one])
    value = None if unjudged else divide(passed * CERTAIN, total)
    return outcome, value, f"{passed} of {total} passed{others}."
