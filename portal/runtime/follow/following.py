"""The loops of `follow` that need the node: the mirror, all that works from it, and the check on Redis."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from functools import partial

from django.conf import settings

from governance import jobs
from governance.alerts.delivery import Heartbeat
from governance.audit.auditor import Auditor
from governance.audit.downloads import Downloader
from governance.audit.verifier import Verifier
from governance.brain import house_tasks
from governance.chain.network import Network
from governance.chain.rpc import node_for
from governance.feed import update_feed
from governance.guardian.objections import refresh_stakes
from governance.mirror.follower import LOCAL_POLL_INTERVAL, POLL_INTERVAL, Follower
from governance.mirror.treasury import TreasuryFollower
from governance.models import Cursor, Fault, Job
from governance.models.alerts import FaultName
from governance.notifications.notices import notify_of_events, remind_of_deadlines
from governance.notifications.sending import NoticeSender, forget_the_old
from governance.problems.finding import is_disk_full
from governance.problems.watching import WorkerWatch, try_the_judge
from governance.scheduling.clock import ClockWatch
from governance.scheduling.waking import Waker, wake_lost_senders
from portal import collector
from portal.runtime.doctor import services
from portal.runtime.doctor.findings import Level
from portal.runtime.follow.loop import Loop
from portal.runtime.pruning import prune
from portal.search.indexing import update_index

logger = logging.getLogger(__name__)


def _in_batches(do_batch: Callable[[], object]) -> None:
    """The pause between two batches leaves the interpreter and SQLite's one writer to the guardian."""
    while do_batch():
        time.sleep(0.1)


class RedisWatch:
    """Notes when Redis is down. A Celery worker cannot: with no broker, nothing wakes it."""

    def __init__(self) -> None:
        self._failed_before = False

    def step(self) -> None:
        is_down = any(each.level is Level.PROBLEM for each in (services.cache(), services.broker()))
        # A restart that is over by the next check needs nobody.
        Fault.note(FaultName.REDIS, is_present=is_down and self._failed_before)
        self._failed_before = is_down


class Following:
    """The mirror's loop, and the loops that work from what it has read."""

    def __init__(self, network: Network, running: Sequence[Loop] = ()) -> None:
        """`running` holds loops that have started, and are to be woken too.

        Raises `NetworkError` if the node or the database belongs to another network, and `NodeError`.
        """
        node = node_for(network)
        self.follower, self.heartbeat, self.waker = Follower(network, node), Heartbeat(), Waker()
        self.running, self.treasuries = running, TreasuryFollower(network, node)
        # These run as soon as the mirror changes, and otherwise by their own interval.
        self.reactions = [Loop("feed", partial(_in_batches, update_feed), 1, can_wait=True)]
        self.mirroring = threading.Lock()
        downloader = Downloader(network, lambda: downloads.woken.set())
        downloads: Loop = Loop("downloads", downloader.step, 0.5, can_wait=True)
        self.timers = [
            Loop("clock", ClockWatch().step, 1),
            Loop("search", self._index, 1, can_wait=True),
            Loop("audit", Auditor(self.follower, self.mirroring).step, 1),
            Loop("treasury", self._read_treasuries, 0.5, can_wait=True),
            Loop("verifier", Verifier(network, node).step, 0.5, can_wait=True),
            downloads,
            Loop("objections", lambda: refresh_stakes(node), 5),
            Loop("notices", partial(_in_batches, notify_of_events), 1, can_wait=True),
            Loop("reminders", remind_of_deadlines, 5),
            Loop("notifications", NoticeSender().send_due, 1),
            Loop("old notifications", forget_the_old, 60),
            Loop("pruning", prune, 3_600),
        ]
        if network.operated:
            # A restart may have mended what these were waiting for.
            Job.objects.wake()
            self.reactions.append(Loop("waking", self._wake, 0.1))
            self.timers.append(Loop("house tasks", lambda: house_tasks.wake_if_wanted(network), 1))
            self.timers.append(Loop("senders", wake_lost_senders, 5))
            self.timers.append(Loop("Redis", RedisWatch().step, 3))
            self.timers.append(Loop("workers", WorkerWatch().step, 5))
            self.timers.append(Loop("judge", try_the_judge, 30))
        self.timers.append(Loop("progress", self._log_progress, 5))
        self.mirror = Loop("mirror", self._mirror, settings.FOLLOW_INTERVAL or POLL_INTERVAL)
        self._was_reading = False

    def _log_progress(self) -> None:
        cursor = Cursor.load()
        is_reading = cursor.percent_read is not None
        if is_reading:
            logger.info("%s", cursor.progress)
        elif self._was_reading:
            logger.info("The mirror has the whole history, up to block %s.", f"{cursor.block:,}")
        self._was_reading = is_reading

    def _mirror(self) -> None:
        with self.mirroring:
            changed = self.follower.poll()
        self.mirror.interval = settings.FOLLOW_INTERVAL or self.follower.poll_interval
        if changed:
            Loop.mirror_changed_at = time.monotonic()
            for loop in (*self.running, *self.reactions):
                loop.woken.set()
        if not is_disk_full():
            self.heartbeat.beat()

    def _read_treasuries(self) -> None:
        self.treasuries.step(calls_are_free=self.follower.poll_interval == LOCAL_POLL_INTERVAL)

    def _index(self) -> None:
        # The threads share one interpreter, so this lets a long read finish first.
        with self.mirroring:
            pass
        update_index()

    def _wake(self) -> None:
        for queue in self.waker.due().elements():
            jobs.run_due_jobs.apply_async((queue,), queue=queue, expires=60, retry=False)

    def run(self) -> None:
        # A first sync makes objects by the million. With the default collector it takes 37% more CPU, which
        # is more than its lead over Envio.
        collector.collect_less_often(100_000)
        for loop in (self.mirror, *self.reactions, *self.timers):
            loop.start()
        self.mirror.join()
