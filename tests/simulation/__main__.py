"""python -m tests.simulation --seed 1 --faults 250

Prints a report as JSON, and exits with 1 if a check failed or could not fail. See docs/reliability.md.
"""

import argparse
import json
import os
import shutil
import signal
import sys
import tempfile
from pathlib import Path

import django

from tests.simulation.bugs import BUGS
from tests.simulation.stack import free_port

parser = argparse.ArgumentParser(prog="python -m tests.simulation")
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--faults", type=int, default=250)
parser.add_argument("--contracts", choices=("new", "old"), default="new", help="old: those of version 0.1.0")
parser.add_argument("--database", choices=("postgres", "sqlite"), default="postgres", help="sqlite: no Redis")
parser.add_argument(
    "--tasks", type=int, default=0, help="go on until there are this many, and spread the faults"
)
parser.add_argument("--put-back", choices=BUGS, default="", help="an old bug, which the run should catch")
options = parser.parse_args()

folder = Path(tempfile.mkdtemp(prefix="portal-simulation-"))
os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
os.environ["TEST_DATABASE_URL"] = {
    "postgres": f"postgres://portal@127.0.0.1:{free_port()}/postgres",
    "sqlite": f"sqlite:///{folder}/portal.sqlite3",
}[options.database]
django.setup()

from tests.simulation.run import simulate  # noqa: E402

# As an exception, so that everything which was started is stopped.
signal.signal(signal.SIGTERM, lambda *details: sys.exit(143))
print(f"Logs and data are in {folder}, and stay there if the run fails.", file=sys.stderr)
report = simulate(options, folder)
print(json.dumps(report, indent=2))
if report["problems"] or report["blind_checks"]:
    sys.exit(1)
shutil.rmtree(folder)
