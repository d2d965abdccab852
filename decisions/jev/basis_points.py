"""Basis points: every probability becomes a whole number before it is added or compared."""

import math

CERTAIN = 10_000


def to_bps(probability: float) -> int:
    """A probability in basis points.

    Halves round up. The nudge keeps a half that binary floats hold just short, such as 0.00015, a half.
    """
    return math.floor(probability * CERTAIN + 0.5 + 1e-9)


def from_bps(bps: int) -> float:
    """The number as a record writes it. Never compute with this."""
    return bps / CERTAIN


def parse_bps(text: str) -> int:
    """A typed probability in basis points.

    70%, 70, 0.7 and 0,7 are the same, and 1 is certainty. Raises `ValueError`.
    """
    number = float(text.strip().removesuffix("%").replace(",", "."))
    if not 0 <= number <= 100:
        raise ValueError(text)
    return to_bps(number / 100 if number > 1 or "%" in text else number)


def divide(dividend: int, divisor: int) -> int:
    """Whole-number division with halves rounded up."""
    return (2 * dividend + divisor) // (2 * divisor)
