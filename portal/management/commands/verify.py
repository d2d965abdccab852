import re
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from decisions.records.checks.verdict import Verdict
from decisions.records.checks.verification import Verification, verify_record
from decisions.records.parsing import MAX_RECORD_BYTES
from portal.management.base import BadInput, NegativeResult, PortalCommand


class Command(PortalCommand):
    help = "Check a decision's record, and print each check and a verdict."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--file", type=Path, metavar="RECORD", help="a record, checked with no network")
        parser.add_argument("--payload-hash", metavar="H", help="the record's hash, as the chain has it")
        parser.add_argument("--input-hash", metavar="H", help="the request's hash, as the chain has it")
        self.add_json_option(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        if options["file"] is None:
            raise BadInput("Name a record with --file.")
        verification = verify_record(
            _read(options["file"]),
            payload_hash=_hash("--payload-hash", options["payload_hash"]),
            input_hash=_hash("--input-hash", options["input_hash"]),
            # With no chain to ask, a record that looks withheld is reported as that, and never as a match.
            may_be_withheld=True,
        )
        self.report(verification, as_json=options["json"])

    def report(self, verification: Verification, *, as_json: bool) -> None:
        if as_json:
            self.say_json(verification.as_json())
        else:
            width = max(len(check.name) for check in verification.checks)
            for check in verification.checks:
                self.say(f"{check.status:<11} {check.name:<{width}}  {check.sentence}")
            self.say(f"verdict: {verification.verdict}")
        if verification.verdict is Verdict.MISMATCH:
            raise NegativeResult("The record failed a check.")
        if verification.verdict is Verdict.UNVERIFIED:
            raise NegativeResult("A check could not be made.")


def _read(path: Path) -> bytes:
    try:
        with Path(path).open("rb") as file:
            return file.read(MAX_RECORD_BYTES + 1)
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}.") from None


def _hash(option: str, typed: str | None) -> str | None:
    if typed is None:
        return None
    digits = typed.strip().lower().removeprefix("0x")
    if not re.fullmatch("[0-9a-f]{64}", digits):
        raise BadInput(f"{option} must be 0x and 64 hex digits.")
    return f"0x{digits}"
