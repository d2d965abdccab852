"""What a proposer or an applying worker wrote, as carried in a proposal's uri."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from decisions.documents import data_uri, json_object
from decisions.text import HIDDEN, cut, reveal, utf16_length, well_formed

MAX_READ_BYTES = 256 * 1024
PROPOSAL_LIMITS = {"title": 120, "rationale": 1_500, "current": 300, "proposed": 300}
APPLICATION_LIMITS = {"name": 60, "about": 500}


class TextError(ValueError):
    """The text cannot be posted. `field` is the one at fault."""

    def __init__(self, message: str, field: str) -> None:
        super().__init__(message)
        self.field = field


@dataclass(frozen=True)
class ProposalText:
    title: str = ""
    rationale: str = ""
    current: str = ""
    proposed: str = ""

    @classmethod
    def from_uri(cls, uri: str) -> "ProposalText":
        """Cut to the limits, and empty when the uri is not the JSON data URI."""
        return cls(**_read(uri, PROPOSAL_LIMITS))

    def to_uri(self) -> str:
        return _write(asdict(self), PROPOSAL_LIMITS, required=("title", "rationale"))


@dataclass(frozen=True)
class ApplicationText:
    name: str = ""
    about: str = ""

    @classmethod
    def from_uri(cls, uri: str) -> "ApplicationText":
        """Cut to the limits, and empty when the uri is not the JSON data URI."""
        return cls(**_read(uri, APPLICATION_LIMITS))

    def to_uri(self) -> str:
        return _write(asdict(self), APPLICATION_LIMITS, required=("name", "about"))


def _read(uri: str, limits: Mapping[str, int]) -> dict[str, str]:
    try:
        fields = json_object.parse(data_uri.decode(uri, MAX_READ_BYTES, data_uri.JSON))
    except (data_uri.DataUriError, json_object.NotAnObject):
        return {}
    return {
        name: cut(well_formed(fields[name]), limit)
        for name, limit in limits.items()
        if isinstance(fields.get(name), str)
    }


def _write(fields: dict[str, Any], limits: Mapping[str, int], required: tuple[str, ...]) -> str:
    for name, text in fields.items():
        if name in required and not text.strip():
            raise TextError(f'"{name}" is required.', name)
        if (length := utf16_length(text)) > limits[name]:
            raise TextError(f'"{name}" is {length:,} characters long; the limit is {limits[name]:,}.', name)
        if hidden := HIDDEN.search(text):
            raise TextError(
                f'"{name}" holds an invisible or direction-changing character, {reveal(hidden[0])}.', name
            )
    return data_uri.encode(json_object.encode(fields))
