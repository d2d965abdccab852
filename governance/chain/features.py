"""What a contract set can do. Code asks `contracts.features`, and never compares releases."""

import re
from dataclasses import dataclass
from functools import cache

from governance.chain.units import DAY, HOUR

OUR_RELEASE = "portal-2"
"""What `deploy` makes. The name is not a number, so that no release of BrainChain's is ever taken for it."""

# The constants of that release.
WATCHER_PAUSE = 3 * DAY
LONGEST_HOLD = 30 * DAY
DECLINE_WINDOW = HOUR // 4
DECLINES_A_TASK, DECLINES_A_DAY = 3, 10
LEAST_DISPUTE_BOND_BPS = 1_000


@dataclass(frozen=True)
class Features:
    """docs/contracts.md has each rule in full."""

    known_getters: bool = True
    """Without it, only the set's events and counts can be relied on."""
    shuts_functions: bool = True
    """Without it, a veto bars only the exact call."""
    pause_stops_clocks: bool = False
    """Nothing settles in a pause either, and the watcher's pause lapses."""
    settlement_delay: int = 0
    """The seconds from a decision to any payment or burn that follows from it."""
    voiding: bool = False
    """The admin can void a replaced brain's decisions, and their tasks are then reopened."""
    claims: bool = False
    """A payment that the token refuses is kept for its owner."""
    confident_slashing: bool = False
    """Only a confident ruling slashes a worker, and never over a sealed test."""
    dispute_bonds: bool = False
    cancelling: bool = False
    declining: bool = False
    bar_at_posting: bool = False
    single_veto: bool = False
    """The guardian can veto one change, and leave its function open."""
    dismissing: bool = False
    """The brain can return the bond of a proposal that it cannot ask."""
    amendments: bool = False
    """The executor holds the constitution's hash."""
    second_grader: bool = False
    """A second grader acts by default. An earlier set's users were never told that one reads their work."""


_OURS = Features(
    pause_stops_clocks=True,
    settlement_delay=HOUR,
    voiding=True,
    claims=True,
    confident_slashing=True,
    dispute_bonds=True,
    cancelling=True,
    declining=True,
    bar_at_posting=True,
    single_veto=True,
    dismissing=True,
    amendments=True,
    second_grader=True,
)


@cache
def features_of(release: str) -> Features:
    """A numbered release is BrainChain's, or our first, which copies its 3.6. Any other raises ValueError."""
    if release == OUR_RELEASE:
        return _OURS
    if not (numbered := re.fullmatch(r"(\d+)\.(\d+)(\..*)?", release)):
        raise ValueError(
            f"A release is {OUR_RELEASE} or is written like 3.6.0, and not {release}. "
            "If it is a newer one, upgrade the portal."
        )
    version = int(numbered[1]), int(numbered[2])
    return Features(known_getters=version >= (3, 5), shuts_functions=version >= (3, 4))
