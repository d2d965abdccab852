"""Events that change a set's settings and seats."""

from typing import Any

from governance.chain.abi import BOARD, EXECUTOR, LOG
from governance.mirror.fold.state import DecodedEvent, Gap, Handler, State
from governance.models import Settings
from governance.models.settings import SETTING_EVENTS, announced


def about(event: DecodedEvent) -> str:
    return f"settings:{event.set_number}"


def _edit(state: State, event: DecodedEvent) -> dict[str, Any]:
    state.changed[Settings].add(event.set_number)
    return state.settings(event.set_number)


def _copy(state: State, event: DecodedEvent) -> None:
    _edit(state, event).update(announced(event.contract, event.name, event.args))


def _veto_cleared(state: State, event: DecodedEvent) -> None:
    function = f"{event.args['target']}:{event.args['selector']}"
    _edit(state, event).setdefault("cleared", {})[function] = [event.position, event.timestamp]


def _paused_set(state: State, event: DecodedEvent) -> None:
    values, paused = _edit(state, event), event.args["paused"]
    if state.contracts(event).features.pause_stops_clocks:
        pauses = values.setdefault("pauses", [])
        if pauses and values.get("paused"):
            # The Safe confirms a pause or lifts it, or a lapse is announced.
            pauses[-1][1] = None if paused else min(pauses[-1][1] or event.timestamp, event.timestamp)
        elif paused:
            pauses.append([event.timestamp, None])
    values["paused"] = paused


def _pause_lapses(state: State, event: DecodedEvent) -> None:
    if not (pauses := _edit(state, event).get("pauses")):
        raise Gap("PauseLapses came with no pause.")
    pauses[-1][1] = event.args["at"]


def _voided(state: State, event: DecodedEvent) -> None:
    _edit(state, event).setdefault("voided", []).append([event.args["first"], event.args["last"]])


HANDLERS = {
    **dict.fromkeys(SETTING_EVENTS, Handler(about, _copy)),
    (LOG, "DecisionsVoided"): Handler(about, _voided),
    (BOARD, "PausedSet"): Handler(about, _paused_set),
    (BOARD, "PauseLapses"): Handler(about, _pause_lapses),
    (EXECUTOR, "VetoCleared"): Handler(about, _veto_cleared),
}
