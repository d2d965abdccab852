"""The loops of `follow` that guard the timelock. None waits for Celery, Jev or another of them."""

import threading
from collections.abc import Callable, Sequence

from django.conf import settings

from governance.alerts.delivery import AlertSender
from governance.chain.network import Network
from governance.chain.rpc import node_for
from governance.guardian.announcer import Announcer
from governance.guardian.desk import pending_changes
from governance.guardian.safes import SafeFollower
from governance.guardian.simulation import refresh_simulations
from governance.guardian.snapshots import SnapshotReader
from governance.guardian.watcher import Watcher
from governance.models import Cursor, Fault
from governance.models.alerts import FaultName
from governance.problems.watching import ProblemAnnouncer
from portal.runtime.follow.loop import Loop

# The longest that a first sync waits for the guardian's first snapshot.
FIRST_SNAPSHOT_SECONDS = 5


def start_guarding(network: Network) -> list[Loop]:
    """Start the guardian's loops, even if the node is down. Returns those to wake when the mirror changes."""
    node, announcer = node_for(network), Announcer(network)
    sending = Loop("alerts", AlertSender().send_due, 0.25)
    reactions = [
        Loop("guardian", _then_wake(announcer.announce, [sending.woken]), 1),
        Loop(
            "simulation",
            lambda: refresh_simulations(node, pending_changes(Cursor.load().now)),
            2,
            can_wait=True,
        ),
    ]
    watcher = Watcher(network, node)
    if settings.WATCHER_KEYSTORE:
        reactions.append(Loop("watcher", watcher.step, 1))
    has_snapshot = threading.Event()
    waiting = [has_snapshot, *(loop.woken for loop in reactions)]
    # A loop for each set, since an old one may have to search its logs.
    readers = [
        Loop("snapshot", _then_wake(SnapshotReader(network, contracts, node).step, waiting), 1)
        for contracts in network.sets
    ]
    slow_checks = Loop("slow checks", _then_wake(announcer.announce_slow_checks, [sending.woken]), 10)
    problems = [
        Loop("problems", ProblemAnnouncer().step, 2),
        Loop("watcher's key", lambda: Fault.note(FaultName.WATCHER, is_present=watcher.is_off), 5),
    ]
    safes = Loop("Safes", SafeFollower(node).step, 5)
    for loop in (*readers, sending, slow_checks, safes, *problems, *reactions):
        loop.start()
    if not Cursor.load().has_history and not network.practice:
        # Reading the history can meet a public node's limit, which may then refuse everyone for minutes.
        has_snapshot.wait(FIRST_SNAPSHOT_SECONDS)
    # The mirror itself raises the alert for a forged decision.
    return [sending, *reactions]


def _then_wake(step: Callable[[], bool], events: Sequence[threading.Event]) -> Callable[[], None]:
    """The step, followed by setting the events whenever it returns True."""

    def step_and_wake() -> None:
        if step():
            for event in events:
                event.set()

    return step_and_wake
