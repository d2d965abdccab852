"""A task's brief: what is asked for, the quality levels, and the lowest level that is paid."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from decisions.documents import json_object
from decisions.documents.fences import Fence, Language, fences
from decisions.documents.seals import KEY_LABEL, TESTS_LABEL, KeySeal, SealedText, SealOfTests
from decisions.text import utf16_length, well_formed

MAX_READ_BYTES = 256 * 1024
MAX_POSTED_BYTES = 64_000
MAX_TITLE = 120
MAX_TEXT = 32_000
MAX_LEVEL = 200
MIN_LEVELS = 2
MAX_LEVELS = 10

_SCHEMA_LABEL = "json schema"
# Labels of blocks that a poster surely meant to be run, such as `python tests`, `checks` or `json-schema`.
_LIKE_TESTS = re.compile(
    r"(.*[^a-z.])?(checks?|tests?|asserts?|assertions|(json)?schema)[^a-z.]*|checks?\b[^.]*"
)
# A label that has slipped out of its place: onto the first line of its block, or into the middle of a line.
_STRAY_LABEL = re.compile(
    r"(?:```|~~~)\s*(?:py\w*|javascript|js)[ \n]+checks\b(?![ \t]*[=.(\[])", re.IGNORECASE
)
_HOW_TO_LABEL = (
    "Open a block with `python checks`, `javascript checks` or `json schema`, on a line of its own."
)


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
        return _joined(fence for fence in self._fences if _checks_language(fence) == "python")

    @property
    def javascript_checks(self) -> str | None:
        return _joined(fence for fence in self._fences if _checks_language(fence) == "javascript")

    @property
    def checks(self) -> str | None:
        """The public checks that are run. Python's win over JavaScript's."""
        return self.python_checks or self.javascript_checks

    @property
    def language(self) -> Language | None:
        """The language of the checks or the sealed tests, if there are any."""
        if self.checks:
            return "python" if self.python_checks else "javascript"
        return self.tests_seal.language if self.tests_seal else None

    @property
    def json_schema(self) -> str | None:
        return _joined(self._labelled(_SCHEMA_LABEL))

    @property
    def answer_key(self) -> str | None:
        """What stands in `answer key` blocks, whether or not it is a seal."""
        return _joined(self._labelled(KEY_LABEL))

    @cached_property
    def key_seal(self) -> KeySeal | None:
        return next((KeySeal.parse(fence.body) for fence in self._labelled(KEY_LABEL)), None)

    @cached_property
    def tests_seal(self) -> SealOfTests | None:
        return next((SealOfTests.parse(fence.body) for fence in self._labelled(TESTS_LABEL)), None)

    @property
    def seal(self) -> KeySeal | SealOfTests | None:
        """A brief without a defect has at most one."""
        return self.key_seal or self.tests_seal

    def with_seal(self, sealed: SealedText) -> "Brief":
        """This brief, with the seal's block at its end."""
        brief = replace(self, text=f"{self.text}\n\n{sealed.block}")
        if not brief.seal and not brief.flaw:
            raise BriefError("The brief's last code block is not closed, so it would hide the seal.", "text")
        return brief

    @cached_property
    def flaw(self) -> str | None:
        """A defect that shows without running anything, such as a test that would be ignored."""
        if self.language and (self.json_schema or self.key_seal):
            other = "a JSON schema" if self.json_schema else "an answer key"
            return f"The brief has both checks and {other}, and no result is both code and JSON."
        sealed_language = self.tests_seal.language if self.tests_seal else self.language
        if (self.python_checks and self.javascript_checks) or sealed_language != self.language:
            return "The brief has tests in both Python and JavaScript, and those in one would be ignored."
        for label, seal in ((KEY_LABEL, self.key_seal), (TESTS_LABEL, self.tests_seal)):
            blocks = [each for each in self._labelled(label) if label == TESTS_LABEL or "sha256" in each.body]
            if len(blocks) > (seal is not None):
                return f"The brief has a malformed or second `{label}` block, which would seal nothing."
        for fence in self._fences:
            is_run = _checks_language(fence) or fence.label == _SCHEMA_LABEL
            if is_run and not fence.body.strip():
                return f"The brief's `{fence.label}` block is empty."
            if not is_run and fence.label != TESTS_LABEL and _LIKE_TESTS.fullmatch(fence.label[:100]):
                return f"The block marked `{fence.label[:100]}` would be ignored. {_HOW_TO_LABEL}"
        if not self.checks and _STRAY_LABEL.search(self.text):
            return f"The brief has checks that would be ignored. {_HOW_TO_LABEL}"
        return None

    @cached_property
    def _fences(self) -> tuple[Fence, ...]:
        return tuple(fences(self.text))

    def _labelled(self, label: str) -> list[Fence]:
        return [fence for fence in self._fences if fence.label == label]

    def _check_levels(self) -> None:
        count = len(self.levels)
        if not MIN_LEVELS <= count <= MAX_LEVELS:
            raise BriefError(f"A brief needs {MIN_LEVELS} to {MAX_LEVELS} levels, not {count:,}.", "levels")
        if not 0 <= self.pass_index < count:
            raise BriefError(f'"passIndex" must name a level, from 0 to {count - 1}.', "pass_index")


def _checks_language(fence: Fence) -> Language | None:
    return fence.language if fence.label.split()[1:] == ["checks"] else None


def _joined(blocks: Iterable[Fence]) -> str | None:
    return "\n".join(fence.body for fence in blocks if fence.body.strip()) or None


def _check_text(field: str, name: str, text: str, limit: int) -> None:
    if not text.strip():
        raise BriefError(f"{name} is empty.", field)
    if (length := utf16_length(text)) > limit:
        raise BriefError(f"{name} is {length:,} characters long; the limit is {limit:,}.", field)
    if well_formed(text) != text:
        raise BriefError(f"{name} holds half of a Unicode character.", field)
