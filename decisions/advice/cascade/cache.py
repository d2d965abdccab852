"""Answers already paid for. Unsure ones are kept too, so that nobody asks again until the answer suits."""

import hashlib
import json
from collections.abc import Mapping
from typing import Generic, TypeVar

import msgspec

from decisions.jev.request import Request
from decisions.models.cascade import CachedAnswer

_T = TypeVar("_T")


class Cache(Generic[_T]):
    """One judge's answers to the questions of one request."""

    def __init__(self, kind: type[_T], request: Request, url: str, model: str, *, enabled: bool) -> None:
        self._kind = kind
        # Not canonical JSON: the order of the options sways a judge, so it belongs in the key.
        prefix = _hash([kind.__name__, url, model, request.state])
        questions = request.questions if enabled else {}
        self._keys = {name: _hash([prefix, name, question.as_json()]) for name, question in questions.items()}

    def read(self) -> dict[str, _T]:
        rows = CachedAnswer.objects.in_bulk(list(self._keys.values()))
        return {
            name: msgspec.json.decode(rows[key].answer, type=self._kind)
            for name, key in self._keys.items()
            if key in rows
        }

    def write(self, answers: Mapping[str, _T]) -> None:
        rows = [
            CachedAnswer(key=self._keys[name], answer=msgspec.json.encode(answer))
            for name, answer in answers.items()
            if name in self._keys
        ]
        CachedAnswer.objects.bulk_create(rows, ignore_conflicts=True)


def _hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()
