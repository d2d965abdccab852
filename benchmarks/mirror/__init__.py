"""Mirroring a history, beside Envio and Ponder on the same node and PostgreSQL. Needs Linux.

Envio listens on every interface and has no setting for that, so the runs happen in a network namespace. The
node, the database and all three indexers are inside it, so that none of them goes through a relay.
"""

import json
import os
import subprocess
import sys
from collections.abc import Iterable, Iterator

from benchmarks import peers
from benchmarks.measurement import Measurement
from benchmarks.mirror.histories import HISTORIES, History
from portal.checkout import ROOT

_RACE = (
    "import django; django.setup(); from benchmarks.mirror.race import report;"
    " from {module} import measurements; report(measurements())"
)


def isolated(*command: str) -> list[str]:
    as_user = ["--map-current-user", "--keep-caps"] if os.getuid() else []
    return ["unshare", "--net", *as_user, "sh", "-c", 'ip link set lo up && exec "$@"', "sh", *command]


def measure() -> Iterator[Measurement]:
    return race_in_isolation("benchmarks.mirror.race", HISTORIES)


def race_in_isolation(module: str, histories: Iterable[History]) -> Iterator[Measurement]:
    """The `measurements()` of that module, taken in a network namespace."""
    for name in ("envio", "ponder"):
        peers.installed(name)
    for history in histories:
        history.ensure_mined()
    command = isolated(sys.executable, "-c", _RACE.format(module=module))
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE) as race:
        for line in race.stdout:
            yield Measurement(**json.loads(line))
    if race.returncode:
        raise subprocess.CalledProcessError(race.returncode, race.args)
