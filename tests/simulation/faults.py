"""What goes wrong, and how often."""

import math
import threading
import time
from contextlib import suppress
from functools import partial

import redis
from django.conf import settings

from governance.chain.reverts import Revert
from tests.simulation.chain import DEEPEST_REORG, SEND

# The longest that each lasts, in seconds, and its weight.
PASSING = {
    "node absent": (1.5, 1),
    "node rate-limits": (1, 1),
    "node slow": (1, 1),
    "node gives no logs": (1.5, 3),
    "node hides receipts": (4, 4),
    "node swallows a transaction": (0, 2),
    "node loses a reply": (1, 4),
    "node's head is stale": (3, 4),
    "node's nonce is stale": (3, 4),
    "node's state is stale": (3, 4),
    "Jev absent": (2, 3),
    "Jev overloaded": (2, 2),
    "Jev slow": (2, 3),
    "Jev invalid": (2, 3),
    "Celery message dropped": (3, 5),
    "Celery message doubled": (3, 5),
    "alert receiver refuses": (3, 2),
    "subscriber refuses": (2, 2),
    "subscriber's reply is lost": (1, 2),
    "house model's provider fails": (3, 2),
}
# These do not lie in wait for long, or every retry after a back-off would meet one.
BLOCKING = ("node absent", "node rate-limits", "node gives no logs", "Jev absent", "Jev overloaded")
# A kill that waits for a step: the kind of process, and the request to the node that it dies in.
AMBUSHES = {
    "kill -9 as a transaction is sent": ("brain", SEND),
    "kill -9 as a receipt is read": ("brain", "eth_getTransactionReceipt"),
    "kill -9 as logs are read": ("follow", "eth_getLogs"),
    "kill -9 as the watcher sends": ("follow", SEND),
}
ASKING = "kill -9 as Jev is asked"
# Crashes come no faster than this, in seconds, or nothing would ever get done between them.
BETWEEN_CRASHES = 9


class RedisQueues:
    def __init__(self, url):
        self.redis = redis.Redis.from_url(url)
        self.put = self.redis.rpush

    def take(self):
        return self.redis.brpop(list(settings.QUEUE_THREADS), timeout=1)


class FileQueues:
    def __init__(self, folder):
        self.folder = folder / "data" / "broker"

    def take(self):
        for file in self.folder.glob("*/*.json"):
            message = file.read_bytes()
            file.unlink()
            return file.parent, message
        return None

    def put(self, queue, message):
        (draft := queue / f"{time.time_ns()}.draft").write_bytes(message)
        draft.rename(draft.with_suffix(".json"))


class Faults:
    def __init__(self, world, random):
        self.world, self.random, self.mishaps = world, random, world.mishaps
        self._crashed_at, self._repairs = 0, []
        world.chain.on_request, world.judge.on_request = self._ambush, self._ambush_asking
        threading.Thread(target=self._meddle_with_messages, daemon=True).start()
        self.passing = {partial(self._arm, name, most): weight for name, (most, weight) in PASSING.items()}
        self.passing |= {
            partial(self._reorg, "reorg"): 2,
            partial(self._reorg, "reorg, transactions come back", come_back=True): 3,
            self._swap_brief: 2,
        }
        self.crashes = [
            *(partial(self._kill, name) for name in world.processes),
            *(partial(self._arm, name, 0) for name in (*AMBUSHES, ASKING)),
            *(partial(self._restart, server) for server in world.servers * 2),
        ]
        self.crashes += [
            partial(self._wrong_clock, each)
            for each in (world.machine.put_clock_ahead, world.machine.put_clock_back)
        ]
        self._deck = []

    def inject(self):
        if not self.world.has_started():
            self._crashed_at = max(self._crashed_at, time.monotonic() - BETWEEN_CRASHES / 2)
        if time.monotonic() > self._crashed_at + BETWEEN_CRASHES:
            # Dealt like cards, so that a short run meets many kinds.
            self._deck = self._deck or self.random.sample(self.crashes, len(self.crashes))
            self._crashed_at = time.monotonic()
            self._deck.pop()()
        else:
            self.random.choices(list(self.passing), list(self.passing.values()))[0]()

    def end(self):
        self.mishaps.disarm_all()
        for repair in self._repairs:
            repair.join()

    def _after(self, seconds, repair):
        self._repairs.append(threading.Timer(seconds, repair))
        self._repairs[-1].start()

    def _arm(self, name, longest):
        self.mishaps.arm(name, self.random.uniform(0, longest), 1 if name in BLOCKING else math.inf)

    def _kill(self, name):
        if self.world.kill(name):
            self.mishaps.count(f"kill -9 {name.partition('.')[0]}")

    def _ambush(self, process, method):
        for name, (kind, step) in AMBUSHES.items():
            if process.startswith(kind) and method == step and self.mishaps.strikes(name):
                self.world.kill(process)

    def _ambush_asking(self):
        if self.mishaps.strikes(ASKING):
            self.world.kill("brain.1")
            self.world.kill("brain.2")

    def _restart(self, server):
        if server.crash():
            self.mishaps.count(f"{server.name} restart")
            self._after(self.random.uniform(0, 3), server.keep_running)

    def _wrong_clock(self, set_wrong):
        set_wrong()
        self.mishaps.count("wrong clock")
        self._after(self.random.uniform(1, 6), partial(self.world.machine.set_clock, 0))

    def _reorg(self, name, **how):
        if self.world.chain.reorg(self.random.randint(1, DEEPEST_REORG), **how) is not None:
            self.mishaps.count(name)

    def _swap_brief(self):
        chain, market = self.world.chain, self.world.market
        with chain.lock, suppress(Revert):
            posted = [name for name, _ in chain.events(market.head() - DEEPEST_REORG + 1) if name == "Posted"]
            if posted and (dropped := chain.reorg(DEEPEST_REORG)) is not None:
                reused = any(name == "Posted" for name, _ in dropped)
                self.mishaps.count("reorg, another brief under the same id" if reused else "reorg")
                self.world.people.post()

    def _meddle_with_messages(self):
        """Take messages off the queues as a worker would, and lose them or put them back twice."""
        dropped, doubled = "Celery message dropped", "Celery message doubled"
        broker = RedisQueues(self.world.redis_url) if self.world.redis_url else FileQueues(self.world.folder)
        while True:
            time.sleep(0.05)
            with suppress(redis.RedisError, FileNotFoundError):
                if self.mishaps.is_armed(dropped) or self.mishaps.is_armed(doubled):
                    taken = broker.take()
                    if taken and not self.mishaps.strikes(dropped):
                        for _ in range(2 if self.mishaps.strikes(doubled) else 1):
                            broker.put(*taken)
