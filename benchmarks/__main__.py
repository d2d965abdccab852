import argparse
import contextlib
import importlib
import io
import json
import os
import sys
import time
import traceback
from typing import TextIO

import django

# Each is a module with a `measure()` that yields measurements.
NAMES = (
    *("latency", "flood", "throughput", "hiring", "alert"),
    *("serving", "pages", "weight"),
    *("sandbox", "verify", "batches", "interfaces", "start"),
)
# These install other people's programs, and race them.
RACES = ("mirror", "first_sync", "pyodide")


def _run(name: str, progress: TextIO, rows: list[dict[str, object]]) -> bool:
    """Add the benchmark's measurements to `rows`. False if it broke, which does not stop the others."""
    started = time.monotonic()
    # A product prints its log when it stops, which is wanted only after a failure.
    with contextlib.redirect_stdout(io.StringIO()) as logs:
        try:
            for each in importlib.import_module(f"benchmarks.{name}").measure():
                print(f"{name}: {each}", file=progress, flush=True)
                rows.append({"name": name, **each.as_json()})
        except Exception:
            print(
                logs.getvalue()[-5_000:], traceback.format_exc(), f"{name} broke.", sep="\n", file=sys.stderr
            )
            return False
    print(f"{name} took {time.monotonic() - started:.0f} s.", file=sys.stderr)
    return True


def main() -> int:
    parser = argparse.ArgumentParser(prog="./run bench", description="Measures the speed targets.")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: {', '.join(NAMES + RACES)}")
    parser.add_argument("--no-races", action="store_true", help=f"leave out {', '.join(RACES)}")
    parser.add_argument("--small", action="store_true", help="a tenth of the sizes, to see that each runs")
    parser.add_argument(
        "--json", action="store_true", help="print a list of {name, measure, value, target, met}"
    )
    options = parser.parse_args()
    if unknown := set(options.names) - {*NAMES, *RACES}:
        parser.error(f"there is no benchmark {min(unknown)}. Choose from {', '.join(NAMES + RACES)}")
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    os.environ["BENCH_SMALL"] = "yes" * options.small
    # Python keeps compiled modules unless it is told not to, and every start would pay for that.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    django.setup()

    names = [name for name in options.names or NAMES + RACES if name in NAMES or not options.no_races]
    rows: list[dict[str, object]] = []
    ran = [_run(name, sys.stderr if options.json else sys.stdout, rows) for name in names]
    if options.json:
        print(json.dumps(rows, indent=2))
    return int(not all(ran) or any(row["met"] is False for row in rows))


if __name__ == "__main__":
    sys.exit(main())
