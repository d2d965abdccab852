"""The end of the watcher's pause. It lapses with no event, so our keeper has the board announce it."""

from governance.brain.context import StepContext
from governance.brain.transactions import expect, send
from governance.chain.pauses import lapses_at
from governance.scheduling.jobs import Done, Next, Wait


def lapse_step(context: StepContext, key: str) -> Next:
    """The key is the contract set's number."""
    ends_at = lapses_at(context.settings(int(key)))
    if ends_at is None:
        return Done()
    if context.now < ends_at:
        return Wait(until=ends_at)
    board = context.network.numbered(int(key)).board
    same_pause = expect(board.call("pauseLapsesAt"), ends_at)
    return send(context, board.call("endLapsedPause"), [same_pause], again=ends_at)
