"""The chain's words for things: subjects, model ids and answers."""

from decisions.keccak import keccak_hex

ZERO_ADDRESS = "0x" + "0" * 40
BURN_ADDRESS = "0x" + "0" * 36 + "dead"
HOUSE_MODEL_NAMES = {
    keccak_hex(name.encode()): name for name in ("claude", "gpt", "gemini", "grok", "deepseek")
}
"""By model id, in the order that a hire offers them."""


def word(value: int) -> str:
    return f"0x{value:064x}"


NO = word(0)
"""The answer no, and a hire's answer nobody."""
YES = word(1)


def _hash_words(*values: int, tail: bytes = b"") -> str:
    return keccak_hex(b"".join(value.to_bytes(32) for value in values) + tail)


def task_subject(chain_id: int, board: str, task: int) -> str:
    return _hash_words(chain_id, int(board, 16), task)


def change_subject(chain_id: int, executor: str, target: str, data: bytes) -> str:
    padded = data + bytes(-len(data) % 32)
    return _hash_words(chain_id, int(executor, 16), int(target, 16), 4 * 32, len(data), tail=padded)


def house_model_id(name: str) -> str:
    return keccak_hex(name.encode())


def worker_id(address: str) -> str:
    return "0x" + "0" * 24 + address[2:]


def worker_address(model: str) -> str | None:
    """The staked worker that a model id stands for, or None for a house model."""
    return "0x" + model[26:] if model.startswith("0x" + "0" * 24) else None


def model_id(option: str) -> str:
    """The id behind a hire's option, which is a house model's name or a worker's address."""
    return worker_id(option.lower()) if option.startswith("0x") else house_model_id(option)
