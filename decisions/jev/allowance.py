"""The rule of pacing: what an account has used lately, and whether one more request may go now."""

from dataclasses import dataclass, field

# Advisory asks may fill only this much of either limit, so a binding one finds room at once.
ADVISORY_PERCENT = 75


@dataclass(frozen=True)
class Limits:
    requests_per_minute: int
    tokens_per_second: int


@dataclass
class Usage:
    """Times are in milliseconds. Each count is keyed by the time at which it stops counting."""

    requests: dict[int, int] = field(default_factory=dict)
    tokens: dict[int, int] = field(default_factory=dict)
    binding_waits_until: int = 0
    paused_until: int = 0
    pause_message: str = ""
    # With Redis: the machine that began these counts, and whether any other has added to them.
    begun_by: str = ""
    is_shared: bool = False
    # Until then, requests that nobody has a count of may still be using the allowance.
    unknown_until: int = 0

    def include(self, copy: "Usage", now: int) -> None:
        """Put back whatever an earlier copy of this usage holds and it has lost."""
        self.requests = _greater(self.requests, copy.requests, now)
        self.tokens = _greater(self.tokens, copy.tokens, now)
        self.is_shared |= copy.is_shared
        self.unknown_until = max(self.unknown_until, copy.unknown_until)

    def recover(self, copy: "Usage", machine: str, now: int) -> None:
        """Make up for a Redis that has restarted, from the copy that this machine keeps.

        A copy lacks what other machines have sent since it was made, so then a whole minute must pass.
        """
        if not self.begun_by:
            self.begun_by = machine
            self.unknown_until = now + 60_000 if copy.is_shared else 0
        self.is_shared |= machine != self.begun_by
        self.include(copy, now)

    def take(self, now: int, tokens: int, limits: Limits, *, binding: bool) -> int:
        """Count one request and return 0, or count nothing and return how long to wait."""
        self.requests = {end: count for end, count in self.requests.items() if end > now}
        self.tokens = {end: count for end, count in self.tokens.items() if end > now}
        share = 100 if binding else ADVISORY_PERCENT
        free_at = max(
            _free_at(self.requests, 1, limits.requests_per_minute * share // 100),
            _free_at(self.tokens, tokens, limits.tokens_per_second * share // 100),
            0 if binding else self.binding_waits_until,
            self.unknown_until,
        )
        if free_at > now:
            if binding:
                self.binding_waits_until = max(self.binding_waits_until, free_at + 250)
            return free_at - now
        _count(self.requests, now + 60_000, 1, step=1_000)
        # A request larger than a second's allowance goes alone, and counts for as long as it takes to earn.
        _count(self.tokens, now + max(1_000, tokens * 1_000 // limits.tokens_per_second), tokens, step=50)
        return 0


def _greater(ours: dict[int, int], theirs: dict[int, int], now: int) -> dict[int, int]:
    return {end: max(ours.get(end, 0), theirs.get(end, 0)) for end in ours | theirs if end > now}


def _free_at(counts: dict[int, int], wanted: int, limit: int) -> int:
    used, free_at = sum(counts.values()), 0
    for end in sorted(counts):
        if used + wanted <= limit:
            break
        used, free_at = used - counts[end], end
    return free_at


def _count(counts: dict[int, int], end: int, amount: int, step: int) -> None:
    # Rounding the end up keeps the table small, and errs towards waiting.
    end += -end % step
    counts[end] = counts.get(end, 0) + amount
