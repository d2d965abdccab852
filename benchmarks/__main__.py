import argparse
import contextlib
import importlib
import io
import json
import os
import sys

import django

# Each is a module with a `measure()` that yields measurements.
NAMES = (
    "latency",
    "alert",
    "throughput",
    "mirror",
    "first_sync",
    "pages",
    "weight",
    "sandbox",
    "verify",
    "start",
)


def main() -> int:
    parser = argparse.ArgumentParser(prog="./run bench", description="Measures the speed targets.")
    parser.add_argument("name", nargs="?", choices=NAMES, help="default: all of them")
    parser.add_argument(
        "--json", action="store_true", help="print a list of {name, measure, value, target, met}"
    )
    options = parser.parse_args()
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()

    rows = []
    for name in [options.name] if options.name else NAMES:
        # A product prints its log when it stops, which is wanted only after a failure.
        with contextlib.redirect_stdout(io.StringIO()) as logs:
            try:
                for each in importlib.import_module(f"benchmarks.{name}").measure():
                    print(f"{name}: {each}", file=sys.stderr if options.json else sys.__stdout__, flush=True)
                    rows.append({"name": name, **each.as_json()})
            except Exception:
                print(logs.getvalue()[-5_000:], file=sys.stderr)
                raise
    if options.json:
        print(json.dumps(rows, indent=2))
    return int(any(row["met"] is False for row in rows))


if __name__ == "__main__":
    sys.exit(main())
