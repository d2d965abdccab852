"""What the facts point to, written as a System One answer."""

from collections.abc import Mapping
from typing import Any

from decisions.jev.basis_points import CERTAIN, from_bps
from decisions.questions.confidence import hire_confidence
from decisions.questions.question import NAME
from governance.constitution.floors import Floors
from portal.practice.judge.facts import Leaning, find

# Above the highest bar that a task can be hired with.
SURE = 9_700
UNSURE = 5_100


def answer(
    name: str, question: Mapping[str, Any], state: Mapping[str, Any], floors: Floors
) -> dict[str, Any]:
    if question["type"] == "noul":
        return {"type": "noul", "noul": 0.5}
    finding = find(state, question, floors) if name == NAME else None
    if question["type"] == "choice":
        return _choice(list(question["criteria"]), finding)
    return _score(question["criteria"], finding)


def _shared(bps: int, options: list[str]) -> dict[str, int]:
    each, left_over = divmod(bps, len(options))
    return {option: each + (position < left_over) for position, option in enumerate(options)}


def _spread(options: list[str], finding: Leaning | None, rivals: list[str]) -> dict[str, int]:
    if finding is None:
        return _shared(CERTAIN, options)
    top = SURE if finding.sure else UNSURE
    rest = _shared(CERTAIN - top, [option for option in rivals if option != finding.option])
    return dict.fromkeys(options, 0) | rest | {finding.option: top}


def _choice(options: list[str], finding: Leaning | None) -> dict[str, Any]:
    spread = _spread(options, finding, rivals=options)
    return {
        "type": "choice",
        "choice": max(spread, key=spread.__getitem__),
        "confidence": from_bps(hire_confidence(spread)),
        "probabilities": {option: from_bps(bps) for option, bps in spread.items()},
    }


def _score(criteria: list[Any], finding: Leaning | None) -> dict[str, Any]:
    # A request does not say which levels are paid. With weight only at the two ends, it does not matter.
    levels = [str(level) for level in range(len(criteria))]
    spread = list(_spread(levels, finding, rivals=[levels[0], levels[-1]]).values())
    mode, middle = spread.index(max(spread)), (len(levels) - 1) / 2
    distance = sum(from_bps(bps) * abs(level - mode) for level, bps in enumerate(spread))
    even_distance = sum(abs(level - middle) for level in range(len(levels))) / len(levels)
    return {
        "type": "score",
        "score": from_bps(sum(level * bps for level, bps in enumerate(spread))),
        "confidence": round(max(0, 1 - distance / even_distance), 4),
        "legend": dict(zip(levels, criteria, strict=True)),
        "probabilities": dict(zip(levels, map(from_bps, spread), strict=True)),
    }
