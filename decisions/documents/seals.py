"""Sealed tests and answer keys: the brief holds a text's hash, and the poster hands the text over apart.

Each text is JSON with a random salt, so that its hash gives nothing away. No error here quotes one.
"""

import hashlib
import json
import re
import secrets
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, Literal, NamedTuple

import msgspec

from decisions.documents import json_object
from decisions.documents.fences import LANGUAGE_NAMES, Language, fenced, fences
from decisions.text import utf16_length, well_formed

KEY_LABEL = "answer key"
TESTS_LABEL = "sealed tests"
MAX_BYTES = 100_000
NOT_UPLOADED = (
    "The brief has a seal of your own. Nobody is hired until you upload its text, on the task's page."
)
_SALT_LENGTH = 32
_SHA256 = re.compile("[0-9a-fA-F]{64}")

Match = Literal["exact", "fields"]


class SealError(ValueError):
    """The text cannot be sealed, or is not the one that was."""


class SealedText(NamedTuple):
    # The fenced block that goes into the brief.
    block: str
    # What the poster uploads, and keeps secret.
    text: str


@dataclass(frozen=True)
class SealOfTests:
    """What a `sealed tests` block holds. Its text is `{"salt", "tests"}`."""

    sha256: str
    language: Language

    @classmethod
    def parse(cls, body: str) -> "SealOfTests | None":
        fields = _seal_fields(body)
        if fields.keys() != {"sha256", "language"} or str(fields["language"]) not in LANGUAGE_NAMES:
            return None
        return cls(fields["sha256"].lower(), fields["language"])

    def open(self, text: str) -> str:
        """The tests in the text. Raises `SealError` unless it is the sealed one, and well formed."""
        tests = _opened(self.sha256, text).get("tests")
        if not isinstance(tests, str) or not tests.strip():
            raise SealError('The sealed text has no source code in "tests".')
        return tests


@dataclass(frozen=True)
class KeySeal:
    """What BrainChain's `answer key` block holds. Its text is `{"salt", "answer"}`."""

    sha256: str
    match: Match
    tolerance: Decimal | dict[str, Decimal] | None = None

    @classmethod
    def parse(cls, body: str) -> "KeySeal | None":
        """None for a malformed block, which seals nothing."""
        fields = _seal_fields(body)
        allowed = {"sha256", "match", "tolerance"} if fields.get("match") == "fields" else {"sha256", "match"}
        if fields.get("match") not in ("exact", "fields") or fields.keys() - allowed:
            return None
        tolerance = fields.get("tolerance", Decimal())
        numbers = tolerance.values() if isinstance(tolerance, dict) else [tolerance]
        if not all(isinstance(number, Decimal) and number >= 0 for number in numbers):
            return None
        return cls(fields["sha256"].lower(), fields["match"], fields.get("tolerance"))

    def open(self, text: str) -> str:
        """The text's answer, as JSON. Raises `SealError` unless it is the sealed text, and well formed."""
        if "answer" not in _opened(self.sha256, text):
            raise SealError('The sealed text has no "answer".')
        try:
            # As it was written, so that no digit of a number is lost.
            return bytes(
                msgspec.json.decode(text.removeprefix("\ufeff"), type=dict[str, msgspec.Raw])["answer"]
            ).decode()
        except msgspec.DecodeError:
            raise SealError("The sealed answer cannot be read.") from None


@dataclass(frozen=True)
class Unsealed:
    tests: str | None = field(default=None, repr=False)
    answer: str | None = field(default=None, repr=False)


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()


def new_salt() -> str:
    return secrets.token_hex(_SALT_LENGTH)


def upload_message(chain_id: int, board: str, brief_hash: str, text: str) -> str:
    """What a poster signs, with EIP-191, to upload a text. It names no task, so it can precede the post."""
    lines = f"chain {chain_id}", f"board {board.lower()}", f"brief {brief_hash.lower()}"
    return "\n".join(("BrainChain sealed v1", *lines, f"sha256 {sha256(text)}"))


def seal_tests(tests: str, language: Language, salt: str = "") -> SealedText:
    """The same salt gives the same text. With none, a new one is drawn."""
    text = json.dumps({"salt": salt or new_salt(), "tests": well_formed(tests)}, ensure_ascii=False)
    seal = SealOfTests(sha256(text), language)
    seal.open(text)
    return SealedText(fenced(TESTS_LABEL, json.dumps({"sha256": seal.sha256, "language": language})), text)


def seal_key(
    answer: str, match: Match = "exact", tolerance: float | Mapping[str, float] | None = None, salt: str = ""
) -> SealedText:
    """`answer` is JSON, as the poster typed it."""
    answer = answer.removeprefix("\ufeff").strip()
    try:
        json_object.load(answer, Decimal)
    except ValueError:
        raise SealError("The answer is not JSON, or gives one name twice.") from None
    text = f'{{"salt":{json.dumps(salt or new_salt())},"answer":{answer}}}'
    body = json.dumps(
        {"sha256": sha256(text), "match": match} | ({} if tolerance is None else {"tolerance": tolerance})
    )
    if not (seal := KeySeal.parse(body)):
        raise SealError(
            'Only the match "fields" takes a tolerance: a number from 0 up, or such numbers by field.'
        )
    seal.open(text)
    return SealedText(fenced(KEY_LABEL, body), text)


def seal_as_typed(
    tests: str, language: Language, answer: str, match: Match, tolerance: Any, salt: str
) -> SealedText:
    """Seal the answer if there is one, and otherwise the tests. Either may be pasted as a fenced block."""
    typed = answer or tests
    body = next((fence.body for fence in fences(typed) if fence.alone), typed)
    return seal_key(body, match, tolerance, salt) if answer else seal_tests(body, language, salt)


def as_saved(pasted: str) -> list[str]:
    """What a pasted text may have been. Pasting changes its line ends, and may lose or add the last one."""
    lines = pasted, pasted.strip(), pasted.strip() + "\n"
    return [text for each in lines for text in (each, each.replace("\n", "\r\n"))]


def unseal(tests_seal: SealOfTests | None, key_seal: KeySeal | None, texts: Iterable[str]) -> Unsealed:
    """Open each text with its own seal. Raises `SealError` for one that has none, or is malformed."""
    tests = answer = None
    for text in texts:
        if key_seal and (not tests_seal or sha256(text) == key_seal.sha256):
            answer = key_seal.open(text)
        elif tests_seal:
            tests = tests_seal.open(text)
        else:
            raise SealError("The brief seals nothing.")
    return Unsealed(tests, answer)


def _seal_fields(body: str) -> dict[str, Any]:
    """Empty unless the body is a JSON object with a hash."""
    try:
        fields = json_object.load(body, Decimal)
    except ValueError:
        return {}
    has_hash = isinstance(fields, dict) and isinstance(fields.get("sha256"), str)
    return dict(fields) if has_hash and _SHA256.fullmatch(fields["sha256"]) else {}


def _opened(expected: str, text: str) -> dict[str, Any]:
    if len(text.encode(errors="surrogatepass")) > MAX_BYTES:
        raise SealError(f"The sealed text is larger than {MAX_BYTES:,} bytes.")
    if sha256(text) != expected:
        raise SealError("The text is not the one that the brief seals: its SHA-256 differs.")
    try:
        fields = json_object.load(text.removeprefix("\ufeff"), Decimal)
    except ValueError:
        fields = None
    if not isinstance(fields, dict) or well_formed(text) != text:
        raise SealError("The sealed text is not a JSON object.")
    if not isinstance(fields.get("salt"), str) or utf16_length(fields["salt"]) < _SALT_LENGTH:
        raise SealError(f'The sealed text has no "salt" of {_SALT_LENGTH} characters or more.')
    return fields
