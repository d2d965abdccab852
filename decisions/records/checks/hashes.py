"""The two hashes that the chain holds for a record."""

from decisions.records.canonical import canonical, input_hash, payload_hash
from decisions.records.checks.verdict import Check, Status
from decisions.records.reader import Record

RECORD_HASH, INPUT_HASH = "record hash", "input hash"


def both(
    record: Record,
    payload: bytes,
    expected_payload: str | None,
    expected_input: str | None,
    may_be_withheld: bool,
) -> list[Check]:
    of_record = payload_hash(payload)
    if of_record != expected_payload:
        # A copy saved with indentation or a final newline is the same record.
        of_record = payload_hash(canonical(record.exact))
    of_input = input_hash(record.exact.get("request", {}))
    # A hash that matches shows that the marker is what was really delivered.
    if (
        record.looks_withheld
        and may_be_withheld
        and of_record != expected_payload
        and of_input != expected_input
    ):
        sentence = "The work is withheld, so this hash cannot be recomputed."
        return [Check(name, Status.WITHHELD, sentence) for name in (RECORD_HASH, INPUT_HASH)]
    return [
        _compared(RECORD_HASH, "record", of_record, expected_payload),
        _compared(INPUT_HASH, "request", of_input, expected_input),
    ]


def _compared(name: str, thing: str, found: str, expected: str | None) -> Check:
    said = f"The {thing} hashes to {found}"
    if expected is None:
        return Check(name, Status.SKIP, f"{said}. No hash was given to compare it with.")
    return Check.that(name, found == expected, f"{said}, as expected.", f"{said}, not {expected}.")
