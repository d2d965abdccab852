"""Which workers need a house task, and what one pays. Pure."""

from collections.abc import Sequence
from dataclasses import dataclass

from decisions.questions.hire import is_proven
from governance.chain.units import DAY

FAR_BEHIND = 3
BREAK = 7 * DAY


@dataclass(frozen=True)
class Newcomer:
    """A worker that can be hired and is not proven."""

    model: str
    accepted: int = 0
    refunded: int = 0
    # A track record counts settled tasks only. These are graded, and wait for their windows to close.
    winning: int = 0
    losing: int = 0
    ungraded: int = 0
    last_hired_at: int = 0

    @property
    def has_done_enough(self) -> bool:
        """It will be proven once its tasks settle."""
        return is_proven(self.accepted + self.winning, self.refunded + self.losing)

    def is_on_a_break(self, now: int) -> bool:
        """A worker that keeps failing gets one task a week, so that it cannot spend every day's quota."""
        behind = self.refunded + self.losing - self.accepted - self.winning
        return behind >= FAR_BEHIND and now < self.last_hired_at + BREAK

    def needs_a_task(self, now: int) -> bool:
        return not (self.ungraded or self.has_done_enough or self.is_on_a_break(now))


def worth_posting(offered: Sequence[Newcomer], now: int) -> bool:
    """Whether the next house task would reach a worker that needs it. `offered` is in the hire's order.

    Jev is told to prefer few accepted tasks, and sees only settled ones. So nothing is posted while the first
    in line has done enough: it would be hired again, and it moves down the line as soon as its tasks settle.
    """
    for newcomer in offered:
        if newcomer.has_done_enough:
            return False
        if newcomer.needs_a_task(now):
            return True
    return False


def bounty(*, least: int, most: int, tasks_a_day: int, spend_a_day: int) -> int:
    """An even share of the day's money, within the board's minimum and the executor's cap."""
    return max(least, min(most, spend_a_day // max(tasks_a_day, 1)))
