"""The mirror's rows as a function of its events.

Each event is about one row, and each handler below applies one kind of event. A row can be made again from
its own events and its set's settings events, so a reorg is undone without reading the whole history.
"""

from collections.abc import Iterable

from governance.mirror.fold import decisions, holdings, settings, tasks, workers
from governance.mirror.fold.state import DecodedEvent, Gap, Handler, State

__all__ = ["DecodedEvent", "Gap", "State", "about", "apply", "fold"]

_HANDLERS: dict[tuple[str, str], Handler] = {
    **settings.HANDLERS,
    **workers.HANDLERS,
    **tasks.HANDLERS,
    **decisions.HANDLERS,
    **holdings.HANDLERS,
}


def about(event: DecodedEvent) -> str:
    """The row whose history the event belongs to. Empty for an event that we do not know."""
    if not event.name:
        return ""
    handler = _HANDLERS.get((event.contract, event.name))
    return (handler.about if handler else settings.about)(event)


def apply(state: State, event: DecodedEvent) -> None:
    """Change the row that the event is about. Raises `Gap` if it shows an earlier one to be missing."""
    if handler := _HANDLERS.get((event.contract, event.name)):
        handler.apply(state, event)


def fold(state: State, events: Iterable[DecodedEvent]) -> None:
    """Apply the events in order, and then update what follows from several rows."""
    for event in events:
        apply(state, event)
    tasks.count_again(state)
    tasks.follow_settings(state)
    workers.update_standings(state)
