import json
import shutil
import subprocess
import sys
from unittest.mock import Mock, patch

import pytest

from portal.checkout import ROOT
from tests.simulation.bugs import BUGS
from tests.simulation.stack import postgres_tool


@pytest.mark.whole
@pytest.mark.embedded  # It starts its own servers.
@pytest.mark.timeout(1_200)
@pytest.mark.skipif(
    not (postgres_tool("initdb") and shutil.which("redis-server")), reason="needs PostgreSQL and Redis"
)
def test_nothing_is_lost_through_forty_faults_and_every_check_notices_its_defect():
    command = [sys.executable, "-m", "tests.simulation", "--seed", "2", "--faults", "40"]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE) as simulation:
        try:
            report = json.load(simulation.stdout)
            simulation.wait()
        finally:
            # Unlike a kill, this lets it stop what it has started.
            simulation.terminate()
    assert (report["problems"], report["blind_checks"]) == ({}, [])
    assert report["faults"] >= 40


@pytest.mark.parametrize("name", BUGS)
def test_each_old_bug_still_replaces_something_in_the_product(name, monkeypatch):
    replaced = []
    monkeypatch.setattr(
        patch, "object", lambda owner, part, new: replaced.append(getattr(owner, part)) or Mock()
    )
    BUGS[name]()
    assert replaced
