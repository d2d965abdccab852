"""House tasks with fresh inputs and computed answer keys."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from graphlib import TopologicalSorter
from itertools import product
from random import Random, SystemRandom

from decisions.documents.brief import Brief
from decisions.documents.fences import fenced
from decisions.documents.seals import seal_tests

_EXACT_LEVELS = (
    "Every value is right, in the form asked for",
    "In the form asked for, but at least one value is wrong or missing",
    "Not an answer to the brief",
)


@dataclass(frozen=True)
class GeneratedTask:
    brief: Brief
    reference: str
    """The answer key that Jev is shown. Secret until the task is graded."""
    exact: bool
    """Whether code can compare a result with the reference."""
    sealed: str | None = None
    """The text of the tests that its brief seals."""


def table_task(title: str, instructions: str, header: str, rows: list[str], answer: object) -> GeneratedTask:
    """A task over a small table, with one right answer in JSON."""
    table = fenced("csv", "\n".join([header, *rows]))
    text = f"{instructions}\n\n{table}\n\nDeliver the JSON and nothing else."
    return GeneratedTask(Brief(title, text, _EXACT_LEVELS, 0), json.dumps(answer), exact=True)


_CATEGORIES = ("hosting", "licences", "hardware", "travel", "training", "shipping", "repairs", "printing")
_SIGNS = {"charge": 1, "refund": -1, "void": 0}


def ledger(rng: Random) -> GeneratedTask:
    totals = dict.fromkeys(sorted(rng.sample(_CATEGORIES, 5)), 0)
    entries = [(category, "charge") for category in totals] * 2
    entries += [(rng.choice(list(totals)), kind) for kind in _SIGNS for _ in range(3)]
    rng.shuffle(entries)
    rows = []
    for category, kind in entries:
        cents = rng.randrange(500, 90_000)
        totals[category] += _SIGNS[kind] * cents
        rows.append(f"{category},{kind},{cents // 100}.{cents % 100:02}")
    return table_task(
        "Total a ledger by category",
        "Work out what was spent in each category. A charge adds its amount, a refund takes its amount "
        "away, and a void entry does not count. Answer with a JSON object that maps each category to its "
        "total in cents, as a whole number.",
        "category,kind,amount",
        rows,
        totals,
    )


_SERVICES = (
    *("audit", "auth", "billing", "cache", "catalog", "export", "gateway", "images", "ledger", "mail"),
    *("metrics", "orders", "pricing", "queue", "reports", "search", "stock", "storage", "tax", "uploads"),
)


def build_order(rng: Random) -> GeneratedTask:
    names = rng.sample(_SERVICES, 14)
    needs = {name: rng.sample(names[:n], min(n, rng.randint(0, 3))) for n, name in enumerate(names)}
    sorter = TopologicalSorter(needs)
    sorter.prepare()
    order: list[str] = []
    ready: set[str] = set()
    while ready := ready | set(sorter.get_ready()):
        order.append(min(ready))
        ready.remove(order[-1])
        sorter.done(order[-1])
    return table_task(
        "Put packages in build order",
        "These packages are built one at a time, each only after all that it needs. At every step, build the "
        "alphabetically first package that can be built. Answer with a JSON array of all the packages, in "
        "the order in which they are built.",
        "package,needs",
        [f"{name},{' '.join(needs[name])}" for name in rng.sample(names, len(names))],
        order,
    )


def latencies(rng: Random) -> GeneratedTask:
    names = rng.sample(_SERVICES, 9)
    links = {
        (other, name): rng.randint(5, 400)
        for n, name in enumerate(names)
        for other in rng.sample(names[:n], min(n, 2))
    }
    far = sum(links.values())
    best = {(a, b): links.get((a, b), links.get((b, a), far)) for a, b in product(names, repeat=2)}
    for via, a, b in product(names, repeat=3):
        best[a, b] = min(best[a, b], best[a, via] + best[via, b])
    start = rng.choice(names)
    return table_task(
        "Find the lowest latency to each service",
        "Each link joins two services, and takes the same time in both directions. A path takes the sum of "
        f"its links. Start from `{start}`. Answer with a JSON object that maps every other service to the "
        "milliseconds that its quickest path takes.",
        "from,to,milliseconds",
        [f"{a},{b},{links[a, b]}" for a, b in rng.sample(list(links), len(links))],
        {name: best[start, name] for name in sorted(names) if name != start},
    )


def _clock(minute: int) -> str:
    return f"{minute // 60:02}:{minute % 60:02}"


def windows(rng: Random) -> GeneratedTask:
    # Each burst keeps to its own four hours, so that the answer always has several periods.
    starts = [burst * 240 + rng.randrange(140) for burst in range(6) for _ in range(3)]
    periods = [(start, start + rng.randint(15, 90)) for start in rng.sample(starts, len(starts))]
    down = {minute for start, end in periods for minute in range(start, end)}
    edges = [_clock(minute) for minute in range(24 * 60) if (minute in down) != (minute - 1 in down)]
    return table_task(
        "Merge maintenance windows",
        "A service is down during each of these windows, all on one day. Merge the windows that overlap or "
        "touch. Answer with a JSON array of the periods when it is down, earliest first, each written as "
        '["HH:MM", "HH:MM"].',
        "start,end",
        [f"{_clock(start)},{_clock(end)}" for start, end in periods],
        list(zip(edges[::2], edges[1::2], strict=True)),
    )


def due_dates(rng: Random) -> GeneratedTask:
    first = date(2025, 1, 1) + timedelta(rng.randrange(2_000))
    weekdays = [day for n in range(120) if (day := first + timedelta(n)).weekday() < 5]
    holidays = sorted(rng.sample(weekdays[:35], 3))
    rows, due = [], {}
    for number in sorted(rng.sample(range(1000, 10_000), 10)):
        opened, allowed = first + timedelta(rng.randrange(40)), rng.randint(2, 25)
        working = [day for day in weekdays if day > opened and day not in holidays]
        rows.append(f"T{number},{opened},{allowed}")
        due[f"T{number}"] = working[allowed - 1].isoformat()
    return table_task(
        "Work out due dates in working days",
        "Each ticket is due a number of working days after it was opened; the day of opening does not count. "
        f"Working days are Monday to Friday, except these holidays: {', '.join(map(str, holidays))}. Answer "
        "with a JSON object that maps each ticket to its due date, as YYYY-MM-DD.",
        "ticket,opened,working_days",
        rows,
        due,
    )


_CODE_LEVELS = (
    "The function follows every rule in the brief, for any input",
    "The function misses a rule, or only fits the examples",
    "No working function",
)


def check_code(rng: Random) -> GeneratedTask:
    weights, modulus, start = rng.sample(range(2, 30), 5), rng.randint(53, 97), rng.randint(1, 50)

    def example(length: int) -> str:
        digits = rng.choices(range(10), k=length)
        total = start + sum(digit * weights[n % len(weights)] for n, digit in enumerate(digits))
        serial = "".join(map(str, reversed(digits)))
        serial = f"{serial[:4]}-{serial[4:]}" if length > 8 else serial
        return f'check_code("{serial}") == "{total % modulus:02}"'

    checks = "\n".join(f"assert {example(length)}" for length in (1, 3, 4, 6, 7, 8, 9, 12))
    text = (
        "Write a Python function `check_code(serial)` that returns the check code of a serial number.\n\n"
        "- `serial` is a string of digits and hyphens. Hyphens are ignored.\n"
        f"- Going from the last digit to the first, multiply the digits by the weights {weights}, and go "
        "round the weights again when they run out.\n"
        f"- Add the products to {start}, and take the remainder on division by {modulus}.\n"
        "- Return the remainder as a string of two digits, with a leading zero if needed.\n\n"
        "Deliver the function in one fenced python block, using only the standard library. It must pass "
        "these checks, and sealed tests of the same rules on other inputs.\n\n"
        f"{fenced('python checks', checks)}"
    )
    unseen = "\n".join(example(length) for length in (2, 5, 10, 11, 14))
    reference = f"A right function computes its answers from the rules, and so also gives:\n{unseen}"
    tests = "\n".join(f"assert {example(length)}" for length in range(5, 17))
    sealed = seal_tests(tests, "python", salt=rng.randbytes(32).hex())
    brief = Brief("Write a check code function", text, _CODE_LEVELS, 0).with_seal(sealed)
    return GeneratedTask(brief, reference, exact=False, sealed=sealed.text)


KINDS: dict[str, Callable[[Random], GeneratedTask]] = {
    "ledger": ledger,
    "build-order": build_order,
    "latencies": latencies,
    "windows": windows,
    "due-dates": due_dates,
    "check-code": check_code,
}


def generate(kind: str | None = None, rng: Random | None = None) -> GeneratedTask:
    """A task of that kind, or of any. Whoever knows a seed knows the key, so seed only samples and tests."""
    rng = rng or SystemRandom()
    return KINDS[kind or rng.choice(list(KINDS))](rng)
