"""What a poster or a worker says to the judge in a dispute or an appeal, and the message that it signs."""

from dataclasses import dataclass
from typing import Literal

LONGEST = 1_000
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
