"""The contracts' Vyper sources, and the bytecode built from them."""

import json
from functools import cache
from pathlib import Path
from typing import Any

SOURCES = Path(__file__).parent
COMPILED = SOURCES / "compiled.json"


@cache
def compiled() -> dict[str, dict[str, Any]]:
    """Each contract's `constructor` argument types and creation `bytecode`, by name."""
    contracts: dict[str, dict[str, Any]] = json.loads(COMPILED.read_text())
    return contracts
