"""The keeper of the timelock."""

from governance.brain.calls import breaches
from governance.brain.conditions import expect
from governance.brain.look import Later, Look
from governance.brain.orders import carry_out
from governance.models import Change, Transaction


def _goes_first(look: Look, change: Change) -> Change | None:
    """An earlier change to the same function that is due too, and that the keeper has yet to order.

    Jobs are looked at side by side, and whichever change runs last sets the value. One that was ordered
    has the lower nonce, or has failed, and so holds up nothing.
    """
    earlier = Change.objects.pending(look.now).filter(
        target=change.target,
        selector=change.selector,
        id__lt=change.id,
    )
    for each in earlier.order_by("-id"):
        if (
            each.status(look.now).keeper_runs_at <= look.now
            and not Transaction.objects.filter(about=each.about).exists()
            and not breaches(look.network, each.contracts, each.target, bytes(each.data))
        ):
            return each
    return None


def look_at_change(look: Look, key: str) -> None:
    change = Change.objects.filter(id=int(key)).first()
    if change is None or not change.is_pending(look.now):
        return
    executor, data, expiry = change.contracts.executor, bytes(change.data), change.expires_at + 1
    # Our brain queues no such call, so this one came from a stolen key. Anyone else may still run it.
    if breaches(look.network, change.contracts, change.target, data):
        raise Later("Our keeper does not run a change that breaches the constitution.", at=expiry)
    status = change.status(look.now)
    if vetoed := status.shut_by:
        raise Later(f"The veto of change {vetoed.number} has shut this function.", at=expiry)
    runs_at = status.keeper_runs_at
    if look.now < runs_at:
        raise Later(at=runs_at)
    if earlier := _goes_first(look, change):
        raise Later(f"Change {earlier.number} calls the same function, and runs first.", at_most=1)
    fields = {"target": change.target, "eta": change.eta, "executed": False, "vetoed": False}
    unchanged = expect(executor.call("getChange", change.number), fields)
    carry_out(look, executor.call("execute", change.number), [unchanged], not_after=change.expires_at)
