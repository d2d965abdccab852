"""The two forms in which a record is published: whole, and with private work withheld."""

from collections.abc import Mapping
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

# What a withheld copy may show. A field's entry is _SHOWN for a plain value, _WHOLE for any value, _HIDDEN
# for the marker, a list for a list of such things, or an object's own entries, where "*" stands for any name.
# A field with no entry is left out. The _WHOLE ones hold no work, and the evidence hash covers them.
_SHOWN, _WHOLE, _HIDDEN = object(), object(), object()
_NUMBERS = {"*": _SHOWN}
_MEMBER = {
    "model": _SHOWN,
    "probabilities": _NUMBERS,
    "paid": _SHOWN,
    "weight": _SHOWN,
    "requestHash": _SHOWN,
    "receipt": _WHOLE,
}
_STATE = {
    "task": {"brief": _SHOWN, "levels": [_SHOWN], "paidLevels": [_SHOWN]},
    "result": _HIDDEN,
    "reference": _HIDDEN,
    "data": _HIDDEN,
    "key": dict.fromkeys(("level", "match", "outcome", "sha256"), _SHOWN),
    "execution": {
        "language": _SHOWN,
        "outcome": _SHOWN,
        "checks": _SHOWN,
        "output": _HIDDEN,
        "error": _HIDDEN,
        "ran": _HIDDEN,
        "leftOut": _HIDDEN,
    },
    "sealedTests": _SHOWN,
    "houseKey": _SHOWN,
    "unsealed": _HIDDEN,
    "statements": _HIDDEN,
}
_RECORD = {
    **dict.fromkeys(
        ("kind", "subject", "question", "model", "answer", "confidence", "evidence", *TESTS), _SHOWN
    ),
    **dict.fromkeys(
        ("scoreConfidence", "choiceConfidence", "jevPaid", "passFrom", "sandbox", "sealedTests"), _SHOWN
    ),
    "statementsLeftOut": _SHOWN,
    "probabilities": _NUMBERS,
    "versions": _WHOLE,
    "payments": _WHOLE,
    "second": _MEMBER,
    "shadow": _MEMBER,
    "panel": {
        "rule": _SHOWN,
        "rules": _NUMBERS,
        "judges": [_MEMBER],
        "weights": [_SHOWN],
        "degraded": _WHOLE,
    },
}
# Where another brain's state can hold work: each of these names, at any depth under that field.
_WORK_UNDER = {
    "execution": ("output", "error"),
    "sources": ("url", "title", "quote", "text"),
    "quotes": ("source", "finalUrl", "error", "problem", "quote", "text"),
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


def leaked_fields(state: Mapping[str, Any]) -> list[str]:
    """The fields of a withheld copy's state that should be the marker or absent, and are not."""
    leaked = [name for name in ("result", "data", "statements") if _is_revealed(state.get(name))]
    for field, names in _WORK_UNDER.items():
        leaked += [f"{field}.{name}" for name in names if _reveals(state.get(field), name)]
    return leaked


def _is_revealed(value: object) -> bool:
    return value not in (None, "", MARKER)


def _reveals(value: object, name: str) -> bool:
    if isinstance(value, dict):
        return _is_revealed(value.get(name)) or _reveals(list(value.values()), name)
    return isinstance(value, list) and any(_reveals(item, name) for item in value)


def _kept(value: Any, entry: Any) -> Any:
    if entry is _WHOLE:
        return value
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
    """The record of an answered question, with its hashes.

    `subject` is the task's id or, for a change, the 32-byte subject in hex.
    """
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
