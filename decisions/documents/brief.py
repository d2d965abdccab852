"""A task's brief: what is asked for, the quality levels, and the lowest level that is paid."""

from dataclasses import dataclass
from functools import cached_property

from decisions.documents import json_object
from decisions.documents.fences import Fence, fences
from decisions.text import utf16_length, well_formed

MAX_READ_BYTES = 256 * 1024
MAX_POSTED_BYTES = 64_000
MAX_TITLE = 120
MAX_TEXT = 32_000
MAX_LEVEL = 200
MIN_LEVELS = 2
MAX_LEVELS = 10


class BriefError(ValueError):
    """The brief cannot be read or posted. `field` is the attribute of `Brief` at fault, if there is one."""

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field


@dataclass(frozen=True)
class Brief:
    title: str
    text: str
    levels: tuple[str, ...]
    """Best first."""
    pass_index: int
    """The lowest paid level, counted from the best."""

    @classmethod
    def parse(cls, raw: bytes) -> "Brief":
        """Read anyone's brief. Lone surrogates become U+FFFD; everything else is kept as posted."""
        if len(raw) > MAX_READ_BYTES:
            raise BriefError(f"The brief is larger than {MAX_READ_BYTES // 1024} KiB.")
        try:
            fields = json_object.parse(raw)
        except json_object.NotAnObject as error:
            raise BriefError(f"The brief {error}.") from None
        title, text, levels, pass_index = map(fields.get, ("title", "brief", "levels", "passIndex"))
        if not isinstance(title, str):
            raise BriefError('The brief has no text in "title".', "title")
        if not isinstance(text, str):
            raise BriefError('The brief has no text in "brief".', "text")
        if not isinstance(levels, list) or not all(isinstance(level, str) for level in levels):
            raise BriefError('The brief has no list of texts in "levels".', "levels")
        if isinstance(pass_index, float) and pass_index.is_integer():
            pass_index = int(pass_index)
        if type(pass_index) is not int:
            raise BriefError('The brief has no whole number in "passIndex".', "pass_index")
        brief = cls(well_formed(title), well_formed(text), tuple(map(well_formed, levels)), pass_index)
        brief._check_levels()
        return brief

    def encode(self) -> bytes:
        """The bytes to hash and post. Raises `BriefError` past the limits of what we post."""
        _check_text("title", "The title", self.title, MAX_TITLE)
        _check_text("text", "The brief", self.text, MAX_TEXT)
        self._check_levels()
        for number, level in enumerate(self.levels, 1):
            _check_text("levels", f"Level {number}", level, MAX_LEVEL)
        if len({level.strip() for level in self.levels}) < len(self.levels):
            raise BriefError("Two levels are the same.", "levels")
        raw = json_object.encode(
            {"title": self.title, "brief": self.text, "levels": self.levels, "passIndex": self.pass_index}
        )
        if len(raw) > MAX_POSTED_BYTES:
            raise BriefError(f"The brief is {len(raw):,} bytes; the limit is {MAX_POSTED_BYTES:,}.", "text")
        return raw

    @property
    def full_text(self) -> str:
        """The brief as Jev and a worker are given it."""
        return f"{self.title}\n\n{self.text}"

    @property
    def paid_levels(self) -> tuple[str, ...]:
        return self.levels[: self.pass_index + 1]

    @property
    def python_checks(self) -> str | None:
        return self._joined("python checks")

    @property
    def javascript_checks(self) -> str | None:
        return self._joined("javascript checks")

    @property
    def json_schema(self) -> str | None:
        return self._joined("json schema")

    @property
    def answer_key(self) -> str | None:
        return self._joined("answer key")

    @cached_property
    def _fences(self) -> tuple[Fence, ...]:
        return tuple(fences(self.text))

    def _joined(self, label: str) -> str | None:
        return "\n".join(f.body for f in self._fences if f.label == label and f.body.strip()) or None

    def _check_levels(self) -> None:
        count = len(self.levels)
        if not MIN_LEVELS <= count <= MAX_LEVELS:
            raise BriefError(f"A brief needs {MIN_LEVELS} to {MAX_LEVELS} levels, not {count:,}.", "levels")
        if not 0 <= self.pass_index < count:
            raise BriefError(f'"passIndex" must name a level, from 0 to {count - 1}.', "pass_index")


def _check_text(field: str, name: str, text: str, limit: int) -> None:
    if not text.strip():
        raise BriefError(f"{name} is empty.", field)
    if (length := utf16_length(text)) > limit:
        raise BriefError(f"{name} is {length:,} characters long; the limit is {limit:,}.", field)
    if well_formed(text) != text:
        raise BriefError(f"{name} holds half of a Unicode character.", field)
