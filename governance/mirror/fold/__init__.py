"""The mirror's rows as a function of its events.

Each event is about one row, and each handler below applies one kind of event. A row can be made again from
its own events and its set's settings events, so a reorg is undone without reading the whole history.
"""

from collections.abc import Iterable

from governance.mirror.fold import changes, decisions, settings, standings, tallies, tasks, workers
from governance.mirror.fold.state import DecodedEvent, Gap, Route, State

__all__ = ["DecodedEvent", "Gap", "State", "about", "apply", "fold"]

_ROUTES: dict[tuple[str, str], Route] = {
    **settings.ROUTES,
    **workers.ROUTES,
    **tasks.ROUTES,
    **decisions.ROUTES,
    **changes.ROUTES,
}


def about(happening: DecodedEvent) -> str:
    """The row whose history the event belongs to. Empty for an event that we do not know."""
    if not happening.name:
        return ""
    route = _ROUTES.get((happening.contract, happening.name))
    return (route.about if route else settings.about)(happening)


def apply(state: State, happening: DecodedEvent) -> None:
    """Change the row that the event is about. Raises `Gap` if it shows an earlier one to be missing."""
    if route := _ROUTES.get((happening.contract, happening.name)):
        route.apply(state, happening)


def fold(state: State, happenings: Iterable[DecodedEvent]) -> None:
    """Apply the events in order, and then update what follows from several rows."""
    for happening in happenings:
        apply(state, happening)
    tallies.count_again(state)
    standings.update(state)
