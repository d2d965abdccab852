"""One check, and the verdict that a list of them comes to."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum


class CheckStatus(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    # It does not apply, or what it needs is not at hand.
    SKIP = "skip"
    # Worth knowing, and no fault.
    NOTE = "note"
    WITHHELD = "withheld"
    # It could not be made for an outage.
    UNAVAILABLE = "unavailable"


class Verdict(StrEnum):
    MATCH = "match"
    MISMATCH = "mismatch"
    UNVERIFIED = "unverified"
    WITHHELD = "withheld"


@dataclass(frozen=True)
class Check:
    name: str
    status: CheckStatus
    sentence: str

    @classmethod
    def that(cls, name: str, holds: bool, passed: str, failed: str) -> "Check":
        return cls(name, CheckStatus.PASS, passed) if holds else cls(name, CheckStatus.FAIL, failed)


def verdict_of(checks: Iterable[Check]) -> Verdict:
    statuses = {check.status for check in checks}
    if CheckStatus.FAIL in statuses:
        return Verdict.MISMATCH
    if CheckStatus.UNAVAILABLE in statuses or not statuses:
        return Verdict.UNVERIFIED
    return Verdict.WITHHELD if CheckStatus.WITHHELD in statuses else Verdict.MATCH
