"""Events that change a set's settings and seats."""

from typing import Any

from governance.chain.abi import BOARD, BONDS, EXECUTOR, GATE, LOG, STAKING
from governance.mirror.fold.state import DecodedEvent, Handler, State
from governance.models import Settings


def about(event: DecodedEvent) -> str:
    return f"settings:{event.set_number}"


def _edit(state: State, event: DecodedEvent) -> dict[str, Any]:
    state.changed[Settings].add(event.set_number)
    return state.settings(event.set_number)


def _copy(**renamed: str) -> Handler:
    """Each argument of the event becomes the setting of the same name, unless it is renamed."""

    def apply(state: State, event: DecodedEvent) -> None:
        _edit(state, event).update({renamed.get(name, name): value for name, value in event.args.items()})

    return Handler(about, apply)


def _veto_cleared(state: State, event: DecodedEvent) -> None:
    function = f"{event.args['target']}:{event.args['selector']}"
    _edit(state, event).setdefault("cleared", {})[function] = [event.position, event.timestamp]


HANDLERS = {
    (LOG, "BrainSet"): _copy(),
    (LOG, "OwnerSet"): _copy(owner="admin"),
    (BOARD, "ConfigSet"): _copy(),
    (BOARD, "AppealConfigSet"): _copy(config="appealConfig"),
    (BOARD, "FeeSet"): _copy(),
    (BOARD, "PausedSet"): _copy(),
    (STAKING, "ConfigSet"): _copy(),
    (BONDS, "ConfigSet"): _copy(),
    (EXECUTOR, "ParametersSet"): _copy(),
    (EXECUTOR, "GuardianSet"): _copy(),
    (EXECUTOR, "VetoCleared"): Handler(about, _veto_cleared),
    (GATE, "WatcherSet"): _copy(),
}
