"""What a semantic check asks, and the one place where that is validated."""

import re
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import msgspec

from decisions.advice.cascade.policy import InvalidPolicy, Policy
from decisions.advice.datasets.errors import DatasetError
from decisions.advice.datasets.files import column_name
from decisions.advice.datasets.versions import columns_of
from decisions.models import DatasetVersion
from decisions.text import storable

MAX_QUESTIONS = 10
MAX_WORDING = 1_000
_NAME = re.compile(r"\w{1,40}")


class Kind(StrEnum):
    TASK_ALIGNMENT = "task_alignment"
    INPUT_EVIDENCE = "input_evidence"
    ANSWER_SUPPORT = "answer_support"


WORDING = {
    Kind.TASK_ALIGNMENT: "Is this an example of the task that the context describes?",
    Kind.INPUT_EVIDENCE: "Does the evidence hold all the information needed to do the task?",
    Kind.ANSWER_SUPPORT: "Does the evidence show that the answer is right?",
}

_COLUMNS = {"type": "array", "items": {"type": "string"}}
QUESTIONS_SCHEMA = {
    "type": "array",
    "minItems": 1,
    "maxItems": MAX_QUESTIONS,
    "items": {
        "type": "object",
        "properties": {
            "name": {"type": "string", "description": "A short name for the results"},
            "kind": {"type": "string", "enum": [kind.value for kind in Kind]},
            "question": {"type": "string", "description": "Your own yes-or-no question, where yes is good"},
            "evidence_columns": _COLUMNS,
            "answer_columns": {**_COLUMNS, "description": "None of the evidence columns"},
        },
        "required": ["name", "evidence_columns"],
    },
}


@dataclass(frozen=True)
class Question:
    name: str
    question: str
    evidence_columns: tuple[str, ...]
    answer_columns: tuple[str, ...]


@dataclass(frozen=True)
class Contract:
    questions: tuple[Question, ...]
    context: str
    policy: Policy

    def as_json(self) -> dict[str, Any]:
        """Its `questions` and `policy` can be passed again to resume the check."""
        questions = msgspec.json.decode(msgspec.json.encode(self.questions))
        return {"questions": questions, "context": self.context, "policy": self.policy.as_json()}


class _Given(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    evidence_columns: list[str]
    answer_columns: list[str] | None = None
    kind: str | None = None
    question: str | None = None


def parse_contract(version: DatasetVersion, questions: object, policy: object = None) -> Contract:
    try:
        given = msgspec.convert(questions, list[_Given])
        decision = Policy().changed(policy or {})
    except msgspec.ValidationError as error:
        raise DatasetError(f"The questions are not in the right form. {error}.") from error
    except InvalidPolicy as error:
        raise DatasetError(str(error)) from error
    if not 1 <= len(given) <= MAX_QUESTIONS:
        raise DatasetError(f"A check needs 1 to {MAX_QUESTIONS} questions.")
    parsed = {question.name: question for question in (_question(version, one) for one in given)}
    if len(parsed) < len(given):
        raise DatasetError("Two questions have the same name.")
    return Contract(tuple(parsed[name] for name in sorted(parsed)), version.dataset.context, decision)


def _question(version: DatasetVersion, given: _Given) -> Question:
    if not _NAME.fullmatch(name := column_name(given.name)):
        raise DatasetError("A question's name needs 1 to 40 letters, digits or underscores.")
    evidence = tuple(sorted(columns_of(version, given.evidence_columns)))
    answer = tuple(sorted(columns_of(version, given.answer_columns or ())))
    kind = _kind(given.kind, name)
    wording = storable(given.question or "").strip()
    if not evidence:
        raise DatasetError(f'"{name}" needs at least one evidence column.')
    if kind is Kind.ANSWER_SUPPORT and not answer:
        raise DatasetError(f'"{name}" checks answer support, so it needs an answer column.')
    if shared := sorted(set(evidence) & set(answer)):
        raise DatasetError(f'In "{name}", {shared[0]} is both answer and evidence. They must be disjoint.')
    if len(wording) > MAX_WORDING:
        raise DatasetError(f'The question "{name}" is longer than the limit of {MAX_WORDING:,} characters.')
    if not wording:
        wording = _usual_wording(name, kind or (Kind.ANSWER_SUPPORT if answer else None), version)
    return Question(name, wording, evidence, answer)


def _kind(typed: str | None, name: str) -> Kind | None:
    kinds = {kind.value: kind for kind in Kind}
    if typed and column_name(typed) not in kinds:
        raise DatasetError(f'There is no kind "{typed[:40]}". The kinds are {", ".join(Kind)}.')
    return kinds.get(column_name(typed or name))


def _usual_wording(name: str, kind: Kind | None, version: DatasetVersion) -> str:
    if kind is None:
        raise DatasetError(f'"{name}" needs a question, or one of the kinds {", ".join(Kind)}.')
    if kind is Kind.TASK_ALIGNMENT and not version.dataset.context:
        raise DatasetError(
            "Task alignment needs to know the task. Give the dataset a context, or word the question."
        )
    return WORDING[kind]
