"""Signed words: a statement to the judge in a dispute or an appeal, and an objection to a change."""

from dataclasses import dataclass
from typing import Literal

LONGEST = 1_000
LONGEST_REASON = 1_000
DISPUTE, APPEAL = "dispute", "appeal"

Side = Literal["poster", "model"]


def answer_to(contest: str) -> str:
    """A statement's kind is `dispute` or `appeal`, or else the answer to one of them."""
    return f"answer to the {contest}"


@dataclass(frozen=True)
class Statement:
    """One side's signed words. They may quote the work, and so are withheld with it."""

    kind: str
    by: Side
    text: str
    signature: str
    # Whether a contract wallet vouched for the signature, which then names no key.
    by_contract: bool = False


def statement_message(chain_id: int, board: str, task: int, result_hash: str, kind: str, text: str) -> str:
    """What the author signs, with EIP-191. It holds the text itself, so that a wallet shows it."""
    lines = f"chain {chain_id}", f"board {board.lower()}", f"task {task}", f"result {result_hash.lower()}"
    return "\n".join(("BrainChain statement v1", *lines, f"kind {kind}", "", text))


def _on_board(statement: str, chain_id: int, board: str) -> str:
    return f"{statement}\nChain: {chain_id}\nTask board: {board.lower()}"


def objection_message(chain_id: int, board: str, kind: str, number: int, reason: str) -> str:
    """`kind` is `proposal` or `change`."""
    return f"{_on_board(f'I object to {kind} {number}.', chain_id, board)}\n\n{reason}"


def withdrawal_message(chain_id: int, board: str, objection: int) -> str:
    return _on_board(f"I withdraw objection {objection}.", chain_id, board)
