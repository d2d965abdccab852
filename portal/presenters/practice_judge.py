"""Which work the practice judge can grade. The judge reads requests with these too, so none needs Django."""

import json
from collections.abc import Mapping
from typing import Any

from decisions.documents.brief import Brief
from decisions.documents.fences import fences
from decisions.questions.question import NAME

KEY_NEEDED = (
    "The practice judge grades only work that has Python checks or an answer key. "
    "A key for Jev is needed to judge such work."
)


def brief_needs_key(brief: Brief, *, has_answer_key: bool = False) -> bool:
    """Whether the practice judge would refuse even good work on this brief."""
    return not (brief.language or brief.key_seal or has_answer_key)


def request_needs_key(request: Mapping[str, Any]) -> bool:
    """Whether a grade or ruling, given as a record's `request`, whole or withheld, held no fact to go by."""
    state, question = parse_state(request.get("state")), part_of(part_of(request, "questions"), NAME)
    if "result" not in state or checks_passed(state) is not None:
        return False
    return question.get("type") != "score" or "reference" not in state


def parse_state(state: object) -> Mapping[str, Any]:
    try:
        facts = json.loads(state) if isinstance(state, str) else state
    except (ValueError, RecursionError):
        return {}
    return facts if isinstance(facts, Mapping) else {}


def part_of(facts: Mapping[str, Any], name: str) -> Mapping[str, Any]:
    part = facts.get(name)
    return part if isinstance(part, Mapping) else {}


def checks_passed(state: Mapping[str, Any]) -> bool | None:
    """Whether the work passed every test that code ran. None if there was none, or one is in dispute."""
    if "unsealed" in state:
        return None
    run, key = part_of(state, "execution"), part_of(state, "key")
    outcomes = run.get("checks"), state.get("sealedTests"), key.get("outcome"), state.get("houseKey")
    if any(outcomes):
        return "failed" not in outcomes
    # Work with no Python in it has no run, and so fails any checks that its brief has.
    _title, _, text = str(part_of(state, "task").get("brief")).partition("\n\n")
    return (
        False if any(each.label == "python checks" and each.body.strip() for each in fences(text)) else None
    )
