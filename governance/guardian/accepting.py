"""Accepting a change, which ends its reminders and does nothing on chain."""

from governance.chain.rpc import Node
from governance.guardian.desk import Entry
from governance.models import Acceptance


def accept(entry: Entry, viewer: str, node: Node) -> bool:
    """False unless the signed-in `viewer` is the guardian, the watcher or an owner of the guardian's Safe.

    Only for an owner is the node asked, which may raise `NodeError`.
    """
    seat = entry.seat
    if not (seat.may_stop(viewer) or seat.has_owner(node, viewer)):
        return False
    Acceptance.objects.get_or_create(turn=entry.turn, defaults={"by": viewer})
    return True
