"""All the checks that a record alone allows, in one call."""

from dataclasses import dataclass
from typing import Any

from decisions.records.checks import arithmetic, form, hashes
from decisions.records.checks.verdict import Check, Status, Verdict, verdict_of
from decisions.records.parsing import UnreadableRecord
from decisions.records.reader import Record, read_record


@dataclass(frozen=True)
class Verification:
    checks: tuple[Check, ...]
    # None when it could not be had or read.
    record: Record | None = None

    @property
    def verdict(self) -> Verdict:
        return verdict_of(self.checks)

    def plus(self, *checks: Check) -> "Verification":
        return Verification((*self.checks, *checks), self.record)

    def as_json(self) -> dict[str, Any]:
        checks = [{"name": c.name, "status": c.status.value, "sentence": c.sentence} for c in self.checks]
        return {"verdict": self.verdict.value, "checks": checks}


def verify_record(
    payload: bytes,
    *,
    payload_hash: str | None = None,
    input_hash: str | None = None,
    may_be_withheld: bool = False,
    pass_from: int | None = None,
    ours: bool = False,
) -> Verification:
    """Never raises, whatever the bytes, and no sentence quotes the work.

    `may_be_withheld` is for the caller to take from the chain, never from the server that sent the record.
    `pass_from` is the brief's, where that is at hand. On a record that is `ours`, wording other than the
    spec's is a failure and not a note.
    """
    try:
        record = read_record(payload)
    except UnreadableRecord as error:
        return Verification((Check("readable", Status.FAIL, str(error)),))
    checks = [*hashes.both(record, payload, payload_hash, input_hash, may_be_withheld), form.complete(record)]
    if checks[-1].status is Status.PASS:
        checks += arithmetic.checks(record, pass_from, ours=ours)
        checks += form.checks(record, ours=ours)
    return Verification(tuple(checks), record)
