"""The loops of `follow` that guard the timelock. None waits for Celery, Jev or another of them."""

from collections.abc import Callable

from django.conf import settings

from governance.alerts.delivery import Sender
from governance.chain.network import Network
from governance.chain.rpc import node_for
from governance.guardian.announcer import Announcer
from governance.guardian.desk import pending_changes
from governance.guardian.simulation import refresh_simulations
from governance.guardian.watcher import Watcher
from governance.models import Cursor
from portal.runtime.follow.loop import Loop


def start_guarding(network: Network) -> list[Loop]:
    """Returns the loops to nudge when the mirror changes. They start even if the node is down."""
    node, announcer = node_for(network), Announcer(network)
    sending = Loop("alerts", Sender().send_due, 0.25)

    def then_send(step: Callable[[], bool]) -> Callable[[], None]:
        return lambda: sending.nudged.set() if step() else None

    reactions = [
        Loop("guardian", then_send(announcer.announce), 1),
        Loop("simulation", lambda: refresh_simulations(node, pending_changes(Cursor.load().now)), 2),
    ]
    if settings.WATCHER_KEYSTORE:
        reactions.append(Loop("watcher", Watcher(network, node).step, 1))
    for loop in (sending, Loop("windows", then_send(announcer.announce_slow_checks), 10), *reactions):
        loop.start()
    return reactions
