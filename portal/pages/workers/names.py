"""How people name a worker: by its address, or by a house model's name."""

import re

from governance.chain.identifiers import HOUSE_MODEL_NAMES, house_model_id, worker_id
from governance.chain.units import UnitError, parse_address

NAME_PATTERN = "|".join(("0[xX][0-9a-fA-F]{40}", "0x[0-9a-f]{64}", *HOUSE_MODEL_NAMES.values()))
"""A house model whose name we do not know goes by its id."""


def parse_model(text: str) -> str:
    """The id by which the board knows it. Raises `UnitError`."""
    name = text.strip().lower()
    if name in HOUSE_MODEL_NAMES.values():
        return house_model_id(name)
    if re.fullmatch("0x[0-9a-f]{64}", name):
        return name
    if name.startswith("0x"):
        return worker_id(parse_address(text))
    raise UnitError(f"Give a worker's address, or one of {', '.join(HOUSE_MODEL_NAMES.values())}.")
