"""From one user's delivery to its grade applied, less the judge's time, while another account floods.

The judge takes 300 ms, and is paced as Jev is. The user's work has checks, so it needs the sandbox too.
"""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial

from benchmarks import seeding
from benchmarks.measurement import Measurement, percentile
from benchmarks.rig import EMBEDDED, JUDGE_SECONDS, PACING_LIFTED, Rig, house_models, rig, sized
from decisions.documents.fences import fenced
from decisions.sandbox.build import ensure_built
from portal.settings import services
from tests.support.chat import ScriptedChat
from tests.support.market import BRIEF, HOUR, Market
from tests.support.product import wait_for

SAMPLES, EVERY, PATIENCE = sized(20), 0.3, 30
POSTS, RESULTS, LOOPS, OPEN = map(sized, (360, 600, 8, 2_000))
CHECKED = BRIEF | {"brief": "Write `prime()`.\n\n" + fenced("python checks", "assert prime() == 13")}
RIGHT, ENDLESS = (fenced("python", f"def prime():\n    {line}") for line in ("return 13", "while True: pass"))
Flood = Callable[[Market], Callable[[], object]]
"""Seeds the chain before the product starts, and returns what then sets the flood off."""


def _checked_tasks(market: Market, count: int, poster: str, model: str) -> list[int]:
    tasks = [market.post(CHECKED | {"title": f"Prime {n}"}, poster=poster) for n in range(count)]
    for task in tasks:
        market.hire(task, model)
    return tasks


def _posts(market: Market) -> Callable[[], object]:
    return partial(seeding.post_tasks, market, POSTS)


def _deliveries(market: Market) -> Callable[[], object]:
    return partial(seeding.submit_tasks, market, seeding.hired_tasks(market, RESULTS))


def _endless_work(market: Market) -> Callable[[], object]:
    tasks = _checked_tasks(market, LOOPS, market.deployer, "claude")
    return lambda: [market.submit(task, ENDLESS) for task in tasks]


def _new_fee(market: Market) -> Callable[[], object]:
    seeding.post_tasks(market, OPEN)
    return partial(market.force, market.board.call("setFee", 200, market.admin))


def _expiry(market: Market) -> Callable[[], object]:
    seeding.post_tasks(market, OPEN, duration=HOUR)
    return partial(market.skip, HOUR + 1)


FLOODS: dict[str, Flood] = {
    f"posts {POSTS} tasks": _posts,
    f"delivers {RESULTS} results": _deliveries,
    f"delivers {LOOPS} endless loops": _endless_work,
    f"has {OPEN:,} open tasks as the fee changes": _new_fee,
    f"has {OPEN:,} tasks expire": _expiry,
}


def _waits(market: Market, tasks: list[int]) -> list[float]:
    """Deliveries do not wait for one another. One never graded counts for as long as it was watched."""
    grades, sent, started = seeding.Grades(market), {}, time.monotonic()
    while not set(tasks) <= (seen := grades.seen()).keys() and time.monotonic() < started + PATIENCE:
        if len(sent) < len(tasks) and time.monotonic() > started + EVERY * len(sent):
            market.submit(task := tasks[len(sent)], f"Task {task}.\n\n{RIGHT}")
            sent[task] = time.monotonic()
        time.sleep(0.02)
    return [seen.get(task, time.monotonic()) - at - JUDGE_SECONDS for task, at in sent.items()]


def _beside(flood: Flood, running: Rig) -> list[float]:
    market, product = running.market, running.product
    first, *tasks = _checked_tasks(market, 1 + SAMPLES, market.poster, "gpt")
    set_off = flood(market)
    seeding.start_on_seeded_hires(product, market.read(market.log.call("count")))
    # The sandbox's first run starts its process.
    market.submit(first, RIGHT)
    wait_for(lambda: market.task(first)["gradedAt"])
    running.jev.delay = JUDGE_SECONDS
    set_off()
    return _waits(market, tasks)


def measure() -> Iterator[Measurement]:
    ensure_built()
    paced = {name: getattr(services, name) for name in PACING_LIFTED}
    for name, flood in FLOODS.items():
        if os.environ.get("BENCH_FLOOD", "") not in name:
            continue
        # Only new posts are hired for. Otherwise there is nobody to hire, and open tasks wait.
        with (
            closing(ScriptedChat()) as chat,
            rig(EMBEDDED, paced | (house_models(chat) if flood is _posts else {})) as running,
        ):
            waits = _beside(flood, running)
        yield Measurement(f"another account {name}, median (s)", percentile(waits, 50))
        yield Measurement(f"another account {name}, p95 (s)", percentile(waits, 95), at_most=2)
