"""What code found out about a result before any judge saw it.

Evidence is stored as JSON. A field that was added later has a default, so older evidence still reads.
"""

from dataclasses import dataclass
from typing import Literal

from decisions.documents.fences import Language

Check = Literal["passed", "failed"]
Outcome = Literal["passed", "failed", "timed out"]
KeyLevel = Literal["exact", "tolerance", "none"]


@dataclass(frozen=True)
class LeftOut:
    """A code block of the result that did not compile, or raised. Blocks count from 1."""

    block: int
    error: str


@dataclass(frozen=True)
class Execution:
    """One run of a result's code. All but `outcome`, `checks` and `language` is withheld with the work."""

    outcome: Outcome
    output: str = ""
    error: str | None = None
    checks: Check | None = None
    language: Language = "python"
    # The blocks that were loaded as a module for the checks. None when the code ran as one program.
    ran: tuple[int, ...] | None = None
    left_out: tuple[LeftOut, ...] = ()


@dataclass(frozen=True)
class KeyMatch:
    """How a result compares with a poster's sealed key. `match` and `sha256` are the brief's."""

    level: KeyLevel
    match: str
    sha256: str


@dataclass(frozen=True)
class FailedTest:
    """A sealed test that the work failed. It is secret, and so is never a part of `Evidence`."""

    source: str
    error: str


@dataclass(frozen=True)
class Evidence:
    """Each of `checks`, `shape`, `key` and `sealed` is None when the task has no such test."""

    execution: Execution | None = None
    checks: Check | None = None
    shape: Check | None = None
    # A poster's sealed key when there is a `key_match`, and otherwise a house task's.
    key: Check | None = None
    sealed: Check | None = None
    key_match: KeyMatch | None = None
    # The sandbox's version. None if nothing was run, and in evidence from the first version.
    sandbox: int | None = None

    @property
    def refused(self) -> bool:
        """Whether the work is refused whatever a judge says."""
        return "failed" in (self.checks, self.shape, self.key, self.sealed)

    @property
    def refused_by_sealed_alone(self) -> bool:
        """Whether it failed only what its worker could not see, so that a dispute is Jev's to decide."""
        house_key = None if self.key_match else self.key
        return self.refused and "failed" not in (self.checks, self.shape, house_key)
