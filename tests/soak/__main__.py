"""python -m tests.soak --minutes 60

Runs `up` under a light, steady load, and prints its memory, disk and table sizes over time as JSON. See
docs/reliability.md.
"""

import argparse
import json
import os
import signal
import sys
import tempfile
from pathlib import Path

import django

parser = argparse.ArgumentParser(prog="python -m tests.soak")
parser.add_argument("--minutes", type=float, default=60)
parser.add_argument("--samples", type=int, default=12, help="after the first, which is taken at the start")
options = parser.parse_args()

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()

from tests.soak.run import soak  # noqa: E402

# As an exception, so that everything which was started is stopped.
signal.signal(signal.SIGTERM, lambda *details: sys.exit(143))
with tempfile.TemporaryDirectory(prefix="portal-soak-") as folder:
    print(f"The log and the data are in {folder} while it runs.", file=sys.stderr)
    report = soak(Path(folder), options.minutes * 60, options.samples)
print(json.dumps(report, indent=2))
sys.exit(bool(report["problems"]))
