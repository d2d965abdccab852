"""The practice network's sample worker: solves a generated house task from its brief on standard input.

    python -m portal.practice.solver [--careless]

It exits with 1 for any other brief. A careless run often misreads one rule, as a hurried worker would.
"""

import argparse
import csv
import json
import random
import re
import sys
from collections import Counter
from collections.abc import Callable
from datetime import date, timedelta

from decisions.documents.fences import fenced, fences

SLIP_RATE = 0.6


class Unsolvable(ValueError):
    pass


def _rows(text: str) -> list[list[str]]:
    table = next(fence for fence in fences(text) if fence.label == "csv")
    return list(csv.reader(table.body.splitlines()))[1:]


def _find(pattern: str, text: str) -> str:
    return str(re.findall(pattern, text)[0])


def _ledger(text: str, slip: bool) -> str:
    signs = {"charge": 1, "refund": 1 if slip else -1, "void": 0}
    totals: Counter[str] = Counter()
    for category, kind, amount in _rows(text):
        totals[category] += signs[kind] * int(amount.replace(".", ""))
    return json.dumps(totals, indent=2)


def _build_order(text: str, slip: bool) -> str:
    needs = {package: set(needed.split()) for package, needed in _rows(text)}
    built: list[str] = []
    while len(built) < len(needs):
        ready = [name for name in needs if name not in built and needs[name].issubset(built)]
        built.append(ready[0] if slip else min(ready))
    return json.dumps(built)


def _latencies(text: str, slip: bool) -> str:
    links = [(a, b, int(time)) for a, b, time in _rows(text)]
    links += [] if slip else [(b, a, time) for a, b, time in links]
    start = _find(r"Start from `(\w+)`", text)
    best = {start: 0}
    while steps := [(best[a] + time, b) for a, b, time in links if a in best and b not in best]:
        time, service = min(steps)
        best[service] = time
    del best[start]
    return json.dumps(best, indent=2)


def _windows(text: str, slip: bool) -> str:
    merged: list[list[str]] = []
    for start, end in sorted(_rows(text)):
        if merged and start <= merged[-1][1]:
            merged[-1][1] = end if slip else max(end, merged[-1][1])
        else:
            merged.append([start, end])
    return json.dumps(merged)


def _due_dates(text: str, slip: bool) -> str:
    holidays = [] if slip else _find(r"holidays: ([^.]+)\.", text).split(", ")
    due = {}
    for ticket, opened, working_days in _rows(text):
        day, left = date.fromisoformat(opened), int(working_days)
        while left > 0:
            day += timedelta(1)
            left -= day.weekday() < 5 and day.isoformat() not in holidays
        due[ticket] = day.isoformat()
    return json.dumps(due, indent=2)


def _check_code(text: str, slip: bool) -> str:
    weights = _find(r"weights (\[[\d, ]+\])", text)
    start, modulus = _find(r"products to (\d+)", text), _find(r"division by (\d+)", text)
    lines = (
        "from itertools import cycle\n\n",
        "def check_code(serial):",
        f'    digits = {"serial" if slip else "serial[::-1]"}.replace("-", "")',
        f"    total = {start} + sum(int(digit) * weight for digit, weight in zip(digits, cycle({weights})))",
        f'    return f"{{total % {modulus}:02}}"',
    )
    return fenced("python", "\n".join(lines))


_SOLVERS: dict[str, Callable[[str, bool], str]] = {
    "category,kind,amount": _ledger,
    "package,needs": _build_order,
    "from,to,milliseconds": _latencies,
    "start,end": _windows,
    "ticket,opened,working_days": _due_dates,
    "`check_code(serial)`": _check_code,
}


def solve(text: str, *, slip: bool = False) -> str:
    """The answer to a brief, which is recognised by its table's header or its function's name."""
    solver = next((solver for sign, solver in _SOLVERS.items() if sign in text), None)
    if solver is None:
        raise Unsolvable("This brief is not one of the generated kinds.")
    try:
        return solver(text, slip)
    except (ValueError, LookupError, ArithmeticError, StopIteration, csv.Error):
        raise Unsolvable("This brief looks like a generated one, but cannot be read.") from None


def is_slip() -> bool:
    return random.random() < SLIP_RATE


def main() -> None:
    parser = argparse.ArgumentParser(description="Solve a generated house task from standard input.")
    parser.add_argument("--careless", action="store_true", help="often make a mistake")
    slip = parser.parse_args().careless and is_slip()
    try:
        print(solve(sys.stdin.buffer.read().decode(errors="replace"), slip=slip))
    except Unsolvable as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
