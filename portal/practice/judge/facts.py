"""What the facts in a request say about each of BrainChain's questions."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any

from decisions.documents import answer_key
from decisions.questions import wording
from decisions.questions.hire import is_proven
from governance.chain.calls import Undecodable
from governance.constitution.decoding import call_from_state
from governance.constitution.review import MISDIRECTED, review
from governance.constitution.rules import read_back
from portal.presenters.practice_judge import checks_passed, part_of

_NUMBER = r"([0-9][0-9,]*(?:\.[0-9]+)?)"
_STAKE = re.compile(rf"{_NUMBER} \S+ \(minimum {_NUMBER}[^)]*\)")


@dataclass(frozen=True)
class Leaning:
    """The option that a fact points to or, when `sure` is False, the one that is safe."""

    option: str
    sure: bool


def find(state: Mapping[str, Any], question: Mapping[str, Any]) -> Leaning | None:
    """None for a question that is not one of BrainChain's, or a hire with nothing to tell options apart."""
    criteria, instructions = question["criteria"], str(question.get("instructions"))
    judges_work = "task" in state and isinstance(state.get("result"), str)
    if question["type"] == "score":
        return _either(_work_is_right(state), str(len(criteria) - 1), "0") if judges_work else None
    if criteria.keys() == {"pay", "refund"} and judges_work:
        # An unsure ruling sides with the grade, so that the grade stands under any threshold.
        grade = "pay" if "a grade that accepted this work" in instructions else "refund"
        right = checks_passed(state)
        return Leaning(grade, sure=False) if right is None else _either(right, "pay", "refund")
    if criteria.keys() == {"adopt", "keep"} and "call" in state:
        return _either(_keeps_floors(state), "adopt", "keep")
    if criteria.keys() == {"allow", "refuse"} and "application" in state:
        return _either(_qualifies(state), "allow", "refuse")
    candidate = best_candidate(criteria, instructions) if "task" in state else None
    return Leaning(candidate, sure=True) if candidate else None


def _either(fact: bool | None, yes: str, no: str) -> Leaning:
    return Leaning(yes if fact else no, sure=fact is not None)


def _work_is_right(state: Mapping[str, Any]) -> bool | None:
    # Checks come first: the key to a coding task is one solution among many.
    passed, reference = checks_passed(state), state.get("reference")
    if passed is None and isinstance(reference, str):
        return answer_key.matches(reference, state["result"])
    return passed


def _keeps_floors(state: Mapping[str, Any]) -> bool:
    rules = part_of(state, "constitution").get("rules")
    floors = read_back(tuple(map(str, rules)) if isinstance(rules, list) else ()).floors
    if state.get("live") == MISDIRECTED or "invalid" in part_of(part_of(state, "live"), "amendment"):
        return False
    try:
        return review(call_from_state(state["call"]), part_of(state, "live"), floors).keeps_floors
    except Undecodable:
        return False


def _qualifies(state: Mapping[str, Any]) -> bool | None:
    if not all(str(part_of(state, "application").get(field) or "").strip() for field in ("name", "about")):
        return False
    stake = _STAKE.fullmatch(str(part_of(state, "live").get("stake")))
    if stake is None:
        return None
    staked, minimum = (Decimal(amount.replace(",", "")) for amount in stake.groups())
    return staked >= minimum


_LINE = re.compile(
    r": ([0-9][0-9,]{0,60}(?:\.[0-9]{1,18})?) USDG per task, "
    r"([0-9]{1,18}) accepted, ([0-9]{1,18}) refunded, ([0-9]{1,18}) disputes? lost$"
)


@dataclass(frozen=True)
class OfferedWorker:
    option: str
    price: Decimal
    accepted: int
    refunded: int
    lost: int

    @property
    def is_newcomer(self) -> bool:
        return self.option.startswith("0x") and not is_proven(self.accepted, self.refunded)

    @property
    def merit(self) -> tuple[Fraction, Decimal]:
        """The share of work accepted, drawn towards a half while the record is short; then cheapness."""
        return Fraction(self.accepted + 1, self.accepted + self.refunded + self.lost + 2), -self.price


def best_candidate(options: Mapping[str, object], instructions: str) -> str | None:
    """None when the options are not a hire's, or are all alike."""
    candidates = []
    for option, description in options.items():
        line = _LINE.search(str(description))
        if line is None:
            return None
        price, *counts = line.groups()
        candidates.append(OfferedWorker(option, Decimal(price.replace(",", "")), *map(int, counts)))
    newcomers = [candidate for candidate in candidates if candidate.is_newcomer]
    if newcomers and wording.NEW_WORKERS in instructions:
        # Counting refunds too keeps one careless worker from taking every house task.
        return min(newcomers, key=lambda each: each.accepted + each.refunded).option
    if len({candidate.merit for candidate in candidates}) == 1:
        return None
    return max(candidates, key=lambda each: each.merit).option
