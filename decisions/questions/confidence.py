"""How probabilities become the confidence that the chain compares with a threshold. All in basis points."""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction

from decisions.jev.basis_points import CERTAIN, divide

EVEN = 5_000
# What a yes needs from BrainChain's own panel when one of its members did not answer.
DEGRADED_BAR = 9_000


def hire_confidence(probabilities: Mapping[str, int]) -> int:
    """(p_max - 1/n) / (1 - 1/n): nothing for an even split, whatever the number of options."""
    n = len(probabilities)
    return max(0, divide(n * max(probabilities.values()) - CERTAIN, n - 1))


def paid_probability(probabilities: Mapping[str, int], paid_options: Sequence[str]) -> int:
    return min(CERTAIN, sum(probabilities[option] for option in paid_options))


def paid_levels(levels: int, pass_from: int) -> tuple[str, ...]:
    """A grade's options that are paid. Level "0" is the lowest."""
    return tuple(map(str, range(pass_from, levels)))


def yes_or_no(paid: int, bar: int = EVEN) -> tuple[bool, int]:
    """The answer that a paid probability gives, and the confidence in it."""
    return (True, paid) if paid >= bar else (False, CERTAIN - paid)


def majority(paid: Sequence[int]) -> int:
    return sorted(paid, reverse=True)[len(paid) // 2]


def median(paid: Sequence[int]) -> int:
    ordered = sorted(paid)
    return divide(ordered[(len(paid) - 1) // 2] + ordered[len(paid) // 2], 2)


def weighted(paid: Sequence[int], weights: Sequence[Fraction]) -> int:
    mean = sum((weight * bps for weight, bps in zip(weights, paid, strict=True)), Fraction()) / sum(weights)
    return divide(mean.numerator, mean.denominator)


UNWEIGHTED_RULES: Mapping[str, Callable[[Sequence[int]], int]] = {
    "lower-of": min,
    "majority": majority,
    "median": median,
}
