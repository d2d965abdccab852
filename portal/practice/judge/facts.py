"""What the facts in a request say about each of BrainChain's questions. Pure."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from decisions.documents.brief import Brief
from decisions.documents.fences import fences
from decisions.questions.question import NAME
from decisions.sandbox import answer_key
from governance.chain.calls import Undecodable
from governance.constitution.decoding import call_from_state
from governance.constitution.floors import PRESETS, Floors
from governance.constitution.review import review
from governance.constitution.rules import constitution
from portal.practice.judge.hiring import best_candidate

KEY_NEEDED = (
    "The practice judge grades only work that has Python checks or an answer key. "
    "A key for Jev is needed to judge such work."
)
_NUMBER = r"([0-9][0-9,]*(?:\.[0-9]+)?)"
_STAKE = re.compile(rf"{_NUMBER} \S+ \(minimum {_NUMBER}[^)]*\)")


@dataclass(frozen=True)
class Finding:
    """The option that a fact points to or, when `sure` is False, the one that is safe."""

    option: str
    sure: bool


def brief_needs_key(brief: Brief, *, has_answer_key: bool = False) -> bool:
    """Whether the practice judge would refuse even good work on this brief."""
    return brief.python_checks is None and not has_answer_key


def request_needs_key(request: Mapping[str, Any]) -> bool:
    """Whether a grade or ruling, given as a record's `request`, whole or withheld, held no fact to go by."""
    state, question = parse_state(request.get("state")), _part(_part(request, "questions"), NAME)
    if "result" not in state or _checks_passed(state) is not None:
        return False
    return question.get("type") != "score" or "reference" not in state


def parse_state(state: object) -> Mapping[str, Any]:
    try:
        facts = json.loads(state) if isinstance(state, str) else state
    except (ValueError, RecursionError):
        return {}
    return facts if isinstance(facts, Mapping) else {}


def find(state: Mapping[str, Any], question: Mapping[str, Any], floors: Floors) -> Finding | None:
    """None for a question that is not one of BrainChain's, or a hire with nothing to tell options apart."""
    criteria, instructions = question["criteria"], str(question.get("instructions"))
    judges_work = "task" in state and isinstance(state.get("result"), str)
    if question["type"] == "score":
        return _either(_work_is_right(state), str(len(criteria) - 1), "0") if judges_work else None
    if criteria.keys() == {"pay", "refund"} and judges_work:
        # An unsure ruling sides with the grade, so that the grade stands under any threshold.
        grade = "pay" if "a grade that accepted this work" in instructions else "refund"
        right = _checks_passed(state)
        return Finding(grade, sure=False) if right is None else _either(right, "pay", "refund")
    if criteria.keys() == {"adopt", "keep"} and "call" in state:
        return _either(_keeps_floors(state, floors), "adopt", "keep")
    if criteria.keys() == {"allow", "refuse"} and "application" in state:
        return _either(_qualifies(state), "allow", "refuse")
    candidate = best_candidate(criteria, instructions) if "task" in state else None
    return Finding(candidate, sure=True) if candidate else None


def _either(fact: bool | None, yes: str, no: str) -> Finding:
    return Finding(yes if fact else no, sure=fact is not None)


def _part(facts: Mapping[str, Any], name: str) -> Mapping[str, Any]:
    part = facts.get(name)
    return part if isinstance(part, Mapping) else {}


def _checks_passed(state: Mapping[str, Any]) -> bool | None:
    if outcome := _part(state, "execution").get("checks"):
        return bool(outcome == "passed")
    # Work with no Python in it has no run, and so fails any checks that its brief has.
    _title, _, text = str(_part(state, "task").get("brief")).partition("\n\n")
    return (
        False if any(each.label == "python checks" and each.body.strip() for each in fences(text)) else None
    )


def _work_is_right(state: Mapping[str, Any]) -> bool | None:
    # Checks come first: the key to a coding task is one solution among many.
    passed, reference = _checks_passed(state), state.get("reference")
    if passed is None and isinstance(reference, str):
        return answer_key.matches(reference, state["result"])
    return passed


def _keeps_floors(state: Mapping[str, Any], otherwise: Floors) -> bool:
    rules = _part(state, "constitution").get("rules")
    floors = next((each for each in PRESETS.values() if constitution(each).texts == rules), otherwise)
    try:
        return review(call_from_state(state["call"]), _part(state, "live"), floors).keeps_floors
    except Undecodable:
        return False


def _qualifies(state: Mapping[str, Any]) -> bool | None:
    if not all(str(_part(state, "application").get(field) or "").strip() for field in ("name", "about")):
        return False
    stake = _STAKE.fullmatch(str(_part(state, "live").get("stake")))
    if stake is None:
        return None
    staked, minimum = (Decimal(amount.replace(",", "")) for amount in stake.groups())
    return staked >= minimum
