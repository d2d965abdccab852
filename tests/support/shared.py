"""Other people's data and documents, which live beside the checkout and never in it."""

import json
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[3] / "shared"


def shared_path(name):
    """Call inside a test: it skips where the whole folder is absent, and fails where only the file is."""
    if not (SHARED / "data").is_dir():
        pytest.skip("../shared/data is absent")
    path = SHARED / name
    assert path.exists(), f"../shared/{name} is missing"
    return path


def shared_lines(name):
    return [json.loads(line) for line in shared_path(name).read_text().splitlines()]
