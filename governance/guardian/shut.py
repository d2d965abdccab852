"""The functions that vetoes have shut, and what clearing each would release."""

from collections.abc import Sequence
from dataclasses import dataclass

from governance.archive.reviews import call_of
from governance.chain.network import current_network
from governance.guardian import reach
from governance.guardian.desk import Entry, barred, pending_entries
from governance.models import Change
from governance.models.changes import shutting_vetoes


@dataclass(frozen=True)
class Shut:
    # The latest veto that shut it.
    vetoed: Change
    name: str
    meanwhile: str
    held: tuple[Entry, ...]


def shut_functions(entries: Sequence[Entry]) -> list[Shut]:
    """Newest first. `entries` are the pending changes. A set that bars only exact calls shuts no function."""
    network = current_network()
    numbers = [network.number_of(each) for each in network.sets if each.shuts_functions]
    vetoes = sorted((each for n in numbers for each in shutting_vetoes(n)), key=lambda c: c.vetoed_event or 0)
    shut = []
    for function, vetoed in {barred(each): each for each in vetoes}.items():
        named = (vetoed.contracts, call_of(vetoed))
        held = tuple(entry for entry in entries if barred(entry.change) == function)
        shut.append(Shut(vetoed, reach.function_name(*named), reach.while_shut(*named), held))
    return shut[::-1]


def still_shut(change: Change, now: int) -> Shut | None:
    """The function that this change calls, if a veto shuts it."""
    everything = shut_functions(pending_entries(now))
    return next((each for each in everything if barred(each.vetoed) == barred(change)), None)
