"""The messages that an objector signs. A portal and a user's program each write them from the same facts."""

LONGEST_REASON = 1_000


def _message(statement: str, chain_id: int, board: str) -> str:
    return f"{statement}\nChain: {chain_id}\nTask board: {board.lower()}"


def objection_message(chain_id: int, board: str, kind: str, number: int, reason: str) -> str:
    """`kind` is `proposal` or `change`."""
    return f"{_message(f'I object to {kind} {number}.', chain_id, board)}\n\n{reason}"


def withdrawal_message(chain_id: int, board: str, objection: int) -> str:
    return _message(f"I withdraw objection {objection}.", chain_id, board)
