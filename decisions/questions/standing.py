"""Whether a worker is proven, and how it ranks. Anyone can work both out from the chain's events.

Addresses are free and a refunded task costs its poster only gas, so a poster's refund is weak evidence. A
house task is strong evidence, since the brain wrote it and knows that it can be won.
"""

from typing import NamedTuple

from decisions.questions.hire import PROVEN_FROM, is_proven

# Even right work seldom reaches a higher grade bar.
HIGHEST_BAR = 9_500


def is_excused(*, ungraded: bool, bar_bps: int) -> bool:
    """Whether a refund says nothing about the worker: its work was never graded, or could not have passed."""
    return ungraded or bar_bps > HIGHEST_BAR


class Results(NamedTuple):
    """A worker's settled tasks. A failure is a refund that is not excused."""

    accepted: int = 0
    failed: int = 0
    house_accepted: int = 0
    house_failed: int = 0
    refunding_posters: int = 0
    """How many different posters it has failed, house tasks aside."""

    @property
    def is_proven(self) -> bool:
        return self.passes_needed == 0

    @property
    def passes_needed(self) -> int:
        """How many more house tasks it must pass to be proven. It can lead overall, or on house tasks.

        Paid work counts for little in the second, since a worker can post its own and have it accepted.
        """
        credit = self.house_accepted + min(self.accepted - self.house_accepted, PROVEN_FROM)
        to_lead = min(self.failed - self.accepted, self.house_failed - credit) + 1
        return max(PROVEN_FROM - self.accepted, to_lead, 0)

    @property
    def is_doubted(self) -> bool:
        """It is proven only because posters' refunds cannot take that away."""
        return self.is_proven and not is_proven(self.accepted, self.failed)

    @property
    def score(self) -> int:
        """Its share of successes in millionths, drawn towards a half while its record is short."""
        marks = self.house_failed + self.refunding_posters
        return 1_000_000 * (self.accepted + 1) // (self.accepted + marks + 2)
