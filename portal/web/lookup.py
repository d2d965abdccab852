"""Finding the task, decision, proposal or change that a URL names."""

from collections.abc import Callable
from typing import Any, TypeVar

from django.http import Http404
from django.urls import URLPattern, path

from governance.chain.network import Contracts, current_network
from governance.models import Cursor
from governance.models.sets import Numbered

Row = TypeVar("Row", bound=Numbered)


class NotReadYet(Http404):
    """What was asked for may be in history that the mirror has yet to read. It is answered with a 503."""

    retry_after = 5


def missing(thing: str, sentence: str) -> Http404:
    """The error for something that the mirror lacks: `sentence`, unless history remains to be read."""
    if progress := Cursor.load().progress:
        return NotReadYet(f"{thing} is not in the history that has been read so far. {progress}")
    return Http404(sentence)


def item_paths(route: str, view: Callable[..., Any], name: str) -> list[URLPattern]:
    """The route in the active set, and its permanent form, which gives the view a `board` too."""
    return [path(route, view, name=name), path(f"sets/<board>/{route}", view, name=name)]


def path_in(contracts: Contracts, route: str) -> str:
    """The address of one of `item_paths`, which names its set unless that is the active one."""
    is_active = contracts.board == current_network().active.board
    return route if is_active else f"/sets/{contracts.board.address}{route}"


def set_number_or_404(board: str | None) -> int:
    """The number of the set with this board, or of the active one."""
    network = current_network()
    contracts = network.set_of(board.lower()) if board else network.active
    if contracts is None:
        raise Http404("This network has no such contract set.")
    return network.number_of(contracts)


def row_or_404(model: type[Row], number: int, board: str | None = None) -> Row:
    if row := model.find(set_number_or_404(board), number):
        return row
    raise missing(f"{model.KIND.capitalize()} {number}", f"There is no {model.KIND} {number}.")
