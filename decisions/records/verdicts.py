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


class OutageCause(StrEnum):
    """Why a check could not be made. A decision is counted under the first of these that applies to it."""

    EXAM = "exam"
    LOST = "lost"
    NOT_FOUND = "not-found"
    RECORD = "record"
    FETCHING = "fetching"
    BRIEF = "brief"
    NODE = "node"

    @property
    def label(self) -> str:
        return {
            OutageCause.EXAM: "An exam's record, which is closed until its item retires",
            OutageCause.LOST: "An early testnet record, which is known to be lost",
            OutageCause.NOT_FOUND: "The brain's server does not have the record",
            OutageCause.RECORD: "The record could not be fetched",
            OutageCause.FETCHING: "Being fetched",
            OutageCause.BRIEF: "The brief could not be fetched",
            OutageCause.NODE: "The node did not answer",
        }[self]


@dataclass(frozen=True)
class Check:
    name: str
    status: CheckStatus
    sentence: str
    # Set when the status is UNAVAILABLE.
    cause: OutageCause | None = None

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
