"""A decision's record, as the bytes that are hashed, stored and served."""

from dataclasses import dataclass

from decisions.jev.basis_points import from_bps
from decisions.questions.question import Conclusion, Question
from decisions.records.canonical import canonical_text, payload_hash


@dataclass(frozen=True)
class BuiltRecord:
    payload: bytes
    payload_hash: str
    input_hash: str


def build_record(question: Question, conclusion: Conclusion, subject: int | str) -> BuiltRecord:
    """`subject` is the task's id or, for a change, the 32-byte subject in hex."""
    fields = {
        **conclusion.fields,
        "kind": question.kind,
        "subject": str(subject),
        "question": question.instructions,
        "request": question.request.as_json(),
        "model": conclusion.model,
        "answer": conclusion.answer,
        "confidence": from_bps(conclusion.confidence_bps),
    }
    payload = canonical_text(fields).encode()
    return BuiltRecord(payload, payload_hash(payload), question.request.input_hash)
