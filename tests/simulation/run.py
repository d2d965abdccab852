"""One simulation, from its seed to its report."""

import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from random import Random

from governance.models import Alert, Ask, Decision, Proposal, Result, Task
from tests.simulation.controls import blind_checks, checks_for
from tests.simulation.faults import Faults
from tests.simulation.house import HOUSE
from tests.simulation.judge import SECRET
from tests.simulation.resting import come_to_rest
from tests.simulation.world import World

SECONDS_A_FAULT = 0.4
SECONDS_A_STEP = 0.5
# However soon its faults are spent, a run goes on until the checks have this much to look at.
LEAST_ACCEPTED = 4
LONGEST_OVERTIME = 240


def _live(world, ended):
    while not ended.wait(SECONDS_A_STEP):
        world.people.step()
        world.hardships.step()
        if world.people.random.random() < 0.05:
            world.people.let_time_pass()


def _has_enough_history(world, tasks):
    if not world.hardships.are_over or world.people.posted < tasks:
        return False
    with world.chain.lock:
        events = world.chain.events(world.chain.founded_at)
    grades = Counter(args["accepted"] for name, args in events if name == "WorkGraded")
    return grades[True] >= LEAST_ACCEPTED and grades[False] and world.people.has_secrets


def _storm(world, faults, count, tasks):
    ended = threading.Event()
    with ThreadPoolExecutor(1) as pool:
        living = pool.submit(_live, world, ended)
        try:
            while world.mishaps.struck.total() < count and not living.done():
                is_due = world.mishaps.struck.total() * tasks <= world.people.posted * count
                if is_due and not world.hardships.wants_calm:
                    faults.inject()
                time.sleep(SECONDS_A_FAULT)
                world.keep_running()
            faults.end()
            give_up = time.monotonic() + LONGEST_OVERTIME
            while not _has_enough_history(world, tasks) and not living.done() and time.monotonic() < give_up:
                world.keep_running()
                time.sleep(1)
        finally:
            ended.set()
            faults.end()
        living.result()
    world.hardships.end()


def simulate(options, folder):
    seed, began = options.seed, time.monotonic()
    with World() as world:
        world.start(options, folder)
        started = time.monotonic()
        _storm(world, Faults(world, Random(f"faults {seed}")), options.faults, options.tasks)
        stormed = time.monotonic()
        stuck = come_to_rest(world)
        rested = time.monotonic()
        world.events = world.chain.events()
        problems = {check.__name__: list(check(world)) for check in checks_for(world)}
        problems["nothing_is_stuck"] = list(dict.fromkeys(stuck + problems["nothing_is_stuck"]))
        return {
            "options": vars(options),
            "problems": {name: found for name, found in problems.items() if found},
            # A failed run may have stopped short of the history that a defect is planted in.
            "blind_checks": [] if any(problems.values()) else list(blind_checks(world)),
            "hardships": world.hardships.met,
            "faults": world.mishaps.struck.total(),
            "by_kind": dict(sorted(world.mishaps.struck.items())),
            "history": _history(world),
            "own_exits": {name: each.own_exits for name, each in world.processes.items() if each.own_exits},
            "seconds": {
                "start": round(started - began),
                "faults": round(stormed - started),
                "rest": round(rested - stormed),
                "checks": round(time.monotonic() - rested),
            },
        }


def _history(world):
    decisions = Decision.objects.order_by("id")[world.founding_decisions :]
    return {
        "tasks": Task.objects.count() - world.founding_decisions // 2,
        "proposals": Proposal.objects.count(),
        "requests to Jev": len(world.judge.asked),
        "stored answers": Ask.objects.exclude(record=None).count(),
        "decisions": dict(Counter(each.stage for each in decisions)),
        "secret results": sum(SECRET.encode() in bytes(each.body) for each in Result.objects.all()),
        "forgeries": len(world.hardships.forged),
        "payouts kept": sum(name == "PayoutKept" for name, _ in world.events),
        "dispute bonds": sum(name == "DisputeBonded" for name, _ in world.events),
        "alerts": Alert.objects.count(),
        "notices": len(world.subscribers.notices()),
        "deliveries by house models": Task.objects.filter(deliverer__in=HOUSE).count(),
    }
