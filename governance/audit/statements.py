"""Checks that the statements in a ruling's record were signed by the task's poster and worker."""

from collections.abc import Iterator

from decisions.canonical import as_object
from decisions.records.reader import ParsedRecord
from decisions.records.verdicts import Check, CheckStatus
from governance.archive.statements import account_of, message_for
from governance.chain.signing import recover_signer
from governance.models import Task

_NAME = "statements"
_MOST = 4


def checks(record: ParsedRecord, task: Task, *, withheld: bool) -> Iterator[Check]:
    if "statementsLeftOut" in record.fields:
        yield Check("statements left out", CheckStatus.NOTE, "The judge could not read every statement.")
    said, signed = record.state.get("statements"), record.fields.get("signatures")
    if said is None:
        return
    if withheld:
        yield Check(_NAME, CheckStatus.WITHHELD, "The statements are withheld with the work.")
    elif not (isinstance(said, list) and isinstance(signed, list) and len(said) == len(signed) <= _MOST):
        yield Check(_NAME, CheckStatus.FAIL, "The record does not have one signature for each statement.")
    else:
        unproved = [as_object(b) for a, b in zip(said, signed, strict=True) if not _is_signed(task, a, b)]
        if unproved and all(each.get("byContract") is True for each in unproved):
            sentence = "The record says that a contract wallet signed a statement. That was not checked."
            yield Check(_NAME, CheckStatus.NOTE, sentence)
        else:
            yield Check.that(
                _NAME,
                not unproved,
                "Each statement was signed by the side that it is given as from.",
                "The judge was shown a statement that its side did not sign.",
            )


def _is_signed(task: Task, statement: object, signed: object) -> bool:
    match statement, signed:
        case {"kind": str(kind), "by": "poster" | "model" as by, "text": str(text)}, {"signature": str(mark)}:
            return recover_signer(message_for(task, kind, text), mark) == account_of(task, by)
    return False
