"""The three types of question, and a request that asks any number of them about one state."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from decisions.canonical import canonical_text, input_hash
from decisions.text import well_formed

MAX_OPTIONS = 255
MAX_LEVELS = 10


@dataclass(frozen=True)
class Choice:
    """A question that picks one of several options."""

    instructions: str
    # Each option's name and description, in the order in which Jev is shown them.
    criteria: Mapping[str, str]

    def __post_init__(self) -> None:
        if not 2 <= len(self.criteria) <= MAX_OPTIONS:
            raise ValueError(f"A choice needs 2 to {MAX_OPTIONS} options, not {len(self.criteria)}.")

    @property
    def options(self) -> tuple[str, ...]:
        return tuple(map(well_formed, self.criteria))

    def as_json(self) -> dict[str, Any]:
        return {
            "type": "choice",
            "instructions": well_formed(self.instructions),
            "criteria": _sent(self.criteria),
        }


@dataclass(frozen=True)
class Score:
    """A question that places the state on a scale of levels."""

    instructions: str
    # The levels, lowest first.
    criteria: tuple[str, ...]

    def __post_init__(self) -> None:
        if not 2 <= len(self.criteria) <= MAX_LEVELS:
            raise ValueError(f"A score needs 2 to {MAX_LEVELS} levels, not {len(self.criteria)}.")

    @property
    def options(self) -> tuple[str, ...]:
        return tuple(map(str, range(len(self.criteria))))

    def as_json(self) -> dict[str, Any]:
        levels = list(map(well_formed, self.criteria))
        return {"type": "score", "instructions": well_formed(self.instructions), "criteria": levels}


@dataclass(frozen=True)
class Noul:
    """A question of yes or no."""

    instructions: str
    # What `true` and `false` mean, where that needs saying.
    criteria: Mapping[str, str] | None = None

    def as_json(self) -> dict[str, Any]:
        criteria = {"criteria": _sent(self.criteria)} if self.criteria else {}
        return {"type": "noul", "instructions": well_formed(self.instructions), **criteria}


AnyQuestion = Choice | Score | Noul


@dataclass(frozen=True)
class Request:
    """One state, and the named questions to answer about it."""

    # Canonical JSON. Outside text reaches Jev only here, as quoted data.
    state: str
    questions: Mapping[str, AnyQuestion]

    def __post_init__(self) -> None:
        if not self.questions:
            raise ValueError("A request needs at least one question.")

    @classmethod
    def about(cls, facts: object, questions: Mapping[str, AnyQuestion]) -> "Request":
        return cls(canonical_text(facts), questions)

    def as_json(self) -> dict[str, Any]:
        """The request without its model, as a record publishes it."""
        questions = {name: question.as_json() for name, question in self.questions.items()}
        return {"state": well_formed(self.state), "questions": questions}

    @property
    def input_hash(self) -> str:
        return input_hash(self.as_json())


def _sent(criteria: Mapping[str, str]) -> dict[str, str]:
    return {well_formed(name): well_formed(text) for name, text in criteria.items()}
