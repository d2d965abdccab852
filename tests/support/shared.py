"""Other people's data and documents, which live beside the checkout and never in it."""

import json
import os
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[3] / "shared"


def shared_path(name):
    """Call inside a test: it skips where the file is absent, and fails there in CI."""
    path = SHARED / name
    if not path.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"../shared/{name} is absent")
    return path


def shared_lines(name):
    return [json.loads(line) for line in shared_path(name).read_text().splitlines()]
