"""Delivered work: its limits, its hash, the message that signs its upload, and the code in it."""

import re

from decisions.documents.fences import Language, fences
from decisions.keccak import keccak_hex

MAX_BYTES = 100_000
_HEX = re.compile("0x[0-9a-fA-F]*")


class ResultError(ValueError):
    """The text cannot be a result. The message quotes none of it."""


class ResultTooLarge(ResultError):
    def __init__(self) -> None:
        super().__init__(f"The result is larger than {MAX_BYTES:,} bytes.")


def encode(text: str) -> bytes:
    """The bytes to store and serve."""
    try:
        raw = text.encode()
    except UnicodeEncodeError:
        raise ResultError("The result holds half of a Unicode character.") from None
    _check_size(raw)
    return raw


def decode(raw: bytes) -> str:
    _check_size(raw)
    try:
        return raw.decode()
    except UnicodeDecodeError:
        raise ResultError("The result is not UTF-8 text.") from None


def _check_size(raw: bytes) -> None:
    if not raw:
        raise ResultError("The result is empty.")
    if len(raw) > MAX_BYTES:
        raise ResultTooLarge


def result_hash(text: str) -> str:
    return keccak_hex(text.encode())


def accepted_hashes(text: str) -> tuple[str, ...]:
    """The text's hash, and then the one that BrainChain's own worker gives a text that is wholly hex."""
    if not _HEX.fullmatch(text):
        return (result_hash(text),)
    digits = text[2:]
    return result_hash(text), keccak_hex(bytes.fromhex("0" * (len(digits) % 2) + digits))


def upload_message(chain_id: int, board: str, task_id: int, text_hash: str) -> str:
    """What a worker signs, with EIP-191, to upload a result."""
    lines = f"chain {chain_id}", f"board {board.lower()}", f"task {task_id}", f"hash {text_hash.lower()}"
    return "\n".join(("BrainChain result v2", *lines))


def python_code(text: str) -> str | None:
    """The result's Python blocks, in order, as one program."""
    blocks = (f.body for f in fences(text) if f.language == "python" and f.body.strip())
    return "\n".join(blocks) or None


def code_blocks(text: str, language: Language) -> list[str]:
    """What checks are run on: the blocks in that language, or else the untagged, or else a text with none."""
    blocks = [fence for fence in fences(text) if fence.body.strip()]
    tagged = [fence.body for fence in blocks if fence.language == language]
    if blocks or not text.strip():
        return tagged or [fence.body for fence in blocks if not fence.label]
    return [text.removeprefix("\ufeff").replace("\r\n", "\n") + "\n"]


def unwrapped(text: str) -> str:
    """What is inside a result that is one JSON or unlabelled block and nothing else; otherwise the result."""
    fence = next(fences(text), None)
    return (
        fence.body if fence and fence.alone and fence.label in ("json", "") else text.removeprefix("\ufeff")
    )
