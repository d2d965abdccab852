"""SCHEMATHESIS_OPTIONS, as in `--max-examples 100 --seed 2`, makes a longer run, with every phase."""

import json
import os
import shlex
import subprocess
import sys
from io import BytesIO
from pathlib import Path

import pytest

from decisions.advice.datasets.versions import import_rows
from decisions.advice.evaluators.rubrics import upsert_evaluator
from decisions.advice.tables.files import read_rows
from portal.operator.tokens import make_token
from tests.support.eventful import make_eventful

OPTIONS = shlex.split(os.environ.get("SCHEMATHESIS_OPTIONS", ""))
QUICK = ("--phases", "examples,fuzzing")
pytestmark = [pytest.mark.whole, pytest.mark.embedded, pytest.mark.timeout(0 if OPTIONS else 900)]


def configuration(market):
    """Values that exist, so that most requests get further than a 404."""
    known = {
        "boards": [market.board.address],
        "numbers": list(range(1, 8)),
        "accounts": [market.poster, market.worker, market.proposer, market.guardian, market.admin],
        "usdg": ["2 USDG", "0.5 USDG"],
        "brain": ["1 BRAIN", "600 BRAIN"],
        "durations": ["1 day"],
        "names": ["known", market.worker],
    }
    uses = {
        "boards": ["path.board", "body.set"],
        "numbers": [
            "path.id",
            "path.version",
            "body.task",
            "body.proposal",
            "body.change",
            "body.paidLevels",
        ],
        "accounts": ["path.address", "query.poster", "query.worker", "body.from"],
        "usdg": ["body.bounty", "body.price"],
        "brain": ["body.stake", "body.amount"],
        "durations": ["body.duration"],
        "names": ["path.name"],
    }
    lines = [f"dictionaries.{name}.values = {json.dumps(values)}" for name, values in known.items()]
    lines += [
        f'parameters."{parameter}" = {{ dictionary = "{name}", probability = 0.85 }}'
        for name, parameters in uses.items()
        for parameter in parameters
    ]
    return "\n".join([*lines, 'phases.coverage.unexpected-methods = ["PUT"]'])


def test_schemathesis_finds_nothing(live_server, market, brain, jev, chat, settings, tmp_path):
    settings.RATE_LIMITS = dict.fromkeys(settings.RATE_LIMITS, 0)
    make_eventful(market, brain, jev)
    _, token = make_token("schemathesis")
    upsert_evaluator({"name": "known", "kind": "checklist", "config": {"items": ["It is a prime."]}})
    import_rows(read_rows(BytesIO(b"question,answer\nName a prime,13\n"), "known.csv"), "known.csv")
    (tmp_path / "schemathesis.toml").write_text(configuration(market))
    command = [
        Path(sys.executable).with_name("schemathesis"),
        *("run", f"{live_server.url}/api/v1/schema/", "--checks", "all", "--no-color"),
        *("--seed", "1", "--max-examples", "5", "--header", f"Authorization: Bearer {token}"),
        *("--generation-database", "none", "--suppress-health-check", "all", "--request-timeout", "60"),
    ]
    run = subprocess.run([*command, *(OPTIONS or QUICK)], cwd=tmp_path, capture_output=True, text=True)
    print(run.stdout, run.stderr)
    assert run.returncode == 0
