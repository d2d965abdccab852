import json
from datetime import UTC, datetime, timedelta

import pytest

from decisions.advice.points.database import DatabaseLedger, export_lines
from decisions.advice.points.layer import DecisionLayer
from decisions.advice.points.ledger import POINTS, FolderLedger, Switches


class Install:
    """Each `layer()` is a new process's: it shares only the folder or the database with the last."""

    def __init__(self, folder, monkeypatch):
        self.folder = folder
        self.now = datetime(2030, 1, 1, tzinfo=UTC)
        monkeypatch.setattr("django.utils.timezone.now", lambda: self.now)

    def layer(self, mode, points=POINTS, orgs_off=()):
        ledger = FolderLedger(self.folder) if self.folder else DatabaseLedger()
        switches = Switches(dict.fromkeys(points, mode), frozenset(orgs_off))
        return DecisionLayer(switches, ledger)

    def wait(self, minutes):
        self.now += timedelta(minutes=minutes)

    def rows(self, *fields):
        if self.folder is None:
            lines = export_lines()
        else:
            file = self.folder / "decisions.jsonl"
            lines = file.read_text().splitlines() if file.exists() else []
        rows = list(map(json.loads, lines))
        return [tuple(row[field] for field in fields) for row in rows] if fields else rows


@pytest.fixture
def install(tmp_path, monkeypatch):
    return Install(tmp_path / "state", monkeypatch)


@pytest.fixture
def portal(db, monkeypatch):
    return Install(None, monkeypatch)


@pytest.fixture(params=["install", "portal"])
def either(request):
    return request.getfixturevalue(request.param)
