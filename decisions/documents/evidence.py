"""What code found out about a result before any judge saw it."""

from dataclasses import dataclass
from typing import Literal

Check = Literal["passed", "failed"]
Outcome = Literal["passed", "failed", "timed out"]


@dataclass(frozen=True)
class Execution:
    """One run of a result's Python. `output` and `error` are the code's own, and are withheld with it."""

    outcome: Outcome
    output: str = ""
    error: str | None = None
    checks: Check | None = None


@dataclass(frozen=True)
class Evidence:
    """Each of `checks`, `shape` and `key` is None when the task has no such test."""

    execution: Execution | None = None
    checks: Check | None = None
    shape: Check | None = None
    key: Check | None = None

    @property
    def refused(self) -> bool:
        """Whether the work is refused whatever a judge says."""
        return "failed" in (self.checks, self.shape, self.key)
