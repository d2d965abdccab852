"""The two forms in which a record is published: whole, and with private work withheld."""

from dataclasses import dataclass
from typing import Any

from decisions.canonical import (
    UnreadableRecord,
    as_object,
    canonical,
    canonical_text,
    parse_object,
    parse_record,
    payload_hash,
)
from decisions.jev.basis_points import from_bps
from decisions.questions.question import NAME, TESTS, Conclusion, Question

MARKER = "[withheld until the work is accepted]"
HEADER = "x-brainchain-withheld"

# A field's entry is _SHOWN for a plain value, _HIDDEN for the marker, a list for a list of such things, or an
# object's own entries, where "*" stands for any name. A field with no entry is left out.
_SHOWN, _HIDDEN = object(), object()
_NUMBERS = {"*": _SHOWN}
_MEMBER = {"model": _SHOWN, "probabilities": _NUMBERS, "paid": _SHOWN, "weight": _SHOWN}
_STATE = {
    "task": {"brief": _SHOWN, "levels": [_SHOWN], "paidLevels": [_SHOWN]},
    "result": _HIDDEN,
    "reference": _HIDDEN,
    "execution": {
        "language": _SHOWN,
        "outcome": _SHOWN,
        "checks": _SHOWN,
        "output": _HIDDEN,
        "error": _HIDDEN,
    },
}
_RECORD = {
    **dict.fromkeys(
        ("kind", "subject", "question", "model", "answer", "confidence", "evidence", *TESTS), _SHOWN
    ),
    **dict.fromkeys(("scoreConfidence", "choiceConfidence", "jevPaid", "passFrom"), _SHOWN),
    "probabilities": _NUMBERS,
    "second": _MEMBER,
    "shadow": _MEMBER,
    "panel": {
        "rule": _SHOWN,
        "rules": _NUMBERS,
        "judges": [_MEMBER],
        "weights": [_SHOWN],
        "degraded": {"bar": _SHOWN, "missing": [_SHOWN]},
    },
}


def withheld_view(payload: bytes) -> bytes:
    """Canonical JSON for a grade or a ruling, with none of the work in it. Of junk, nothing is shown."""
    try:
        fields = parse_record(payload)
    except UnreadableRecord:
        fields = {}
    request = as_object(fields.get("request"))
    try:
        state = parse_object(request["state"]) if isinstance(request.get("state"), str) else {}
    except UnreadableRecord:
        state = {}
    question = as_object(as_object(request.get("questions")).get(NAME))
    criteria = [_SHOWN] if isinstance(question.get("criteria"), list) else {"*": _SHOWN}
    shown_request = {
        "questions": {NAME: _kept(question, {"type": _SHOWN, "instructions": _SHOWN, "criteria": criteria})},
        "state": canonical_text(_kept(state, _STATE) | {"result": MARKER}),
    }
    return canonical(_kept(fields, _RECORD) | {"request": shown_request})


def _kept(value: Any, entry: Any) -> Any:
    if isinstance(entry, dict) and isinstance(value, dict):
        entries = {name: entry.get(name, entry.get("*")) for name in value}
        return {name: _kept(value[name], inner) for name, inner in entries.items() if inner}
    if isinstance(entry, list) and isinstance(value, list):
        return [_kept(item, entry[0]) for item in value]
    return value if entry is _SHOWN and not isinstance(value, dict | list) else MARKER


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
