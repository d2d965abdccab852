import math
from collections.abc import Sequence
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Measurement:
    """`measure` ends with its unit. With neither bound, it is reported and has no target."""

    measure: str
    value: float
    at_most: float | None = None
    at_least: float | None = None

    @property
    def target(self) -> float | None:
        return self.at_least if self.at_most is None else self.at_most

    @property
    def met(self) -> bool | None:
        if self.at_most is not None:
            return self.value <= self.at_most
        return None if self.at_least is None else self.value >= self.at_least

    def on(self, database: str) -> "Measurement":
        return replace(self, measure=f"{database}: {self.measure}")

    def as_json(self) -> dict[str, object]:
        return {
            "measure": self.measure,
            "value": round(self.value, 3),
            "target": self.target,
            "met": self.met,
        }

    def __str__(self) -> str:
        value = f"{self.value:,.0f}" if self.value >= 100 else f"{self.value:.3g}"
        verdict = "" if self.met is None else f"  ({'meets' if self.met else 'MISSES'} {self.target:,g})"
        return f"{self.measure}: {value}{verdict}"


def percentile(values: Sequence[float], percent: int) -> float:
    """By nearest rank, so it is always a value that was seen."""
    return sorted(values)[math.ceil(len(values) * percent / 100) - 1]
