"""A queued change's life: it waits out its timelock, and then our keeper runs it unless it is barred."""

from governance import provenance
from governance.archive.reviews import review_change
from governance.brain.context import StepContext
from governance.brain.transactions import expect, send
from governance.models import Change, Transaction
from governance.scheduling.jobs import Done, Next, Retry, Wait


def change_step(context: StepContext, key: str) -> Next:
    change = Change.objects.filter(id=int(key)).first()
    if change is None or not change.is_pending(context.now):
        # It has run, been vetoed or expired, or a reorg has dropped it.
        return Done()
    executor, expiry = change.contracts.executor, change.expires_at + 1
    # Our brain queues no such call, so this one came from a stolen key. Anyone else may still run it.
    review = review_change(change, context.now).review
    if review.breaches:
        return Wait("Our keeper does not run a change that breaches the constitution.", until=expiry)
    if change.is_void:
        return Wait("Its decision is void, so it can never run.", until=expiry)
    if held := provenance.why_held([change.decision_id]):
        return Wait(held, until=expiry)
    status = change.status(context.now)
    if status.shut_by:
        return Wait(f"The veto of change {status.shut_by.number} has shut this function.", until=expiry)
    if change.is_amendment and review.refusals:
        return Wait(review.refusals[0], until=expiry)
    if status.awaits_approval:
        return Wait("An amendment runs only once the guardian's Safe has approved it.", until=expiry)
    if context.now < status.keeper_runs_at:
        return Wait(until=status.keeper_runs_at)
    if earlier := _goes_first(context, change):
        return Retry("turn", f"Change {earlier.number} calls the same function, and runs first.", longest=1)
    fields = {"target": change.target, "eta": change.eta, "executed": False, "vetoed": False}
    unchanged = expect(executor.call("getChange", change.number), fields)
    return send(context, executor.call("execute", change.number), [unchanged], not_after=change.expires_at)


def _goes_first(context: StepContext, change: Change) -> Change | None:
    """An earlier change to the same function that is due too, and that the keeper has yet to send.

    Jobs run side by side, and whichever change runs last sets the value. One that was sent
    has the lower nonce, or has failed, and so holds up nothing.
    """
    earlier = Change.objects.pending(context.now).filter(
        target=change.target, selector=change.selector, id__lt=change.id
    )
    for each in earlier.order_by("-id"):
        status, review = each.status(context.now), review_change(each, context.now).review
        if (
            status.keeper_runs_at <= context.now
            and not (status.awaits_approval or each.is_void)
            and not Transaction.objects.filter(about=each.about).exists()
            and not (review.breaches or review.refusals or provenance.why_held([each.decision_id]))
        ):
            return each
    return None
