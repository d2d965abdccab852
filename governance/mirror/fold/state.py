"""The rows that a run of events reads and changes, held in memory. Nothing here touches the database."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple, TypeVar

from django.db.models import Model

from governance.chain.logs import Args
from governance.chain.network import Contracts, Network
from governance.models import Event, Proposal, Settings, Task, TrackRecord
from governance.models.events import block_of
from governance.models.sets import Numbered, row_id

Row = TypeVar("Row", bound=Model)
NumberedRow = TypeVar("NumberedRow", bound=Numbered)


class Gap(Exception):
    """The events do not add up, so the node has left some out."""


@dataclass(slots=True)
class DecodedEvent:
    """A contract's event with its arguments decoded. Its `position` is the id of its stored `Event`."""

    position: int
    set_number: int
    contract: str
    name: str
    args: Args
    timestamp: int

    @classmethod
    def of(cls, event: Event) -> "DecodedEvent":
        return cls(event.id, event.set_number, event.contract, event.name, event.args, event.timestamp)

    @property
    def block(self) -> int:
        return block_of(self.position)


class Handler(NamedTuple):
    """For one kind of event: the name of the row that it is about, and the function that applies it."""

    about: Callable[[DecodedEvent], str]
    apply: Callable[["State", DecodedEvent], None]


def numbered(model: type[Numbered], argument: str) -> Callable[[DecodedEvent], str]:
    """For events that are about the row whose number is in `argument`."""
    return lambda event: f"{model.KIND}:{row_id(event.set_number, event.args[argument])}"


@cache
def _defaults(model: type[Model]) -> dict[str, Any]:
    return {field.attname: field.get_default() for field in model._meta.concrete_fields}


def new_row(model: type[Row], **values: Any) -> Row:
    """`model(**values)`, for a model whose defaults are constants.

    Django takes positional arguments faster. Keywords cost a first sync 14% more CPU, which is all of its
    lead over Envio.
    """
    return model(*(_defaults(model) | values).values())


class State:
    """An empty mirror. A subclass that stands on stored rows overrides the methods that load."""

    def __init__(
        self, network: Network, initial_settings: Mapping[int, Mapping[str, Any]] | None = None
    ) -> None:
        self.network = network
        self.initial_settings = initial_settings or {}
        self.rows: dict[type[Model], dict[Any, Any]] = defaultdict(dict)
        self.changed: dict[type[Model], set[Any]] = defaultdict(set)
        self.tasks_by_subject: dict[str, Task] = {}
        self.proposals_by_subject: dict[str, list[Proposal]] = defaultdict(list)
        # Tasks that are left out of the totals and track records while a fold changes them.
        self.untallied: dict[int, Task] = {}

    def load(self, model: type[Row], key: Any) -> Row | None:
        return None

    def load_workers_across(self, set_number: int, minimum_stake: int) -> None:
        """Bring in the workers whose standing puts them on the wrong side of that minimum."""

    def load_unsettled_tasks(self, set_number: int) -> None:
        """Bring in the tasks that a pause or a void decision can affect."""

    def contracts(self, event: DecodedEvent) -> Contracts:
        return self.network.numbered(event.set_number)

    def remember(self, row: Row) -> Row:
        self.rows[type(row)][row.pk] = row
        if isinstance(row, Task):
            self.tasks_by_subject[row.subject] = row
        elif isinstance(row, Proposal):
            self.proposals_by_subject[row.subject].append(row)
        return row

    def find(self, model: type[Row], key: Any) -> Row | None:
        row: Row | None = self.rows[model].get(key)
        return row or self.load(model, key)

    def add(self, row: Row) -> Row:
        self.changed[type(row)].add(row.pk)
        return self.remember(row)

    def edit(self, model: type[Row], key: Any, **defaults: Any) -> Row:
        """The row with that key, made from `defaults` if it is new."""
        row = self.find(model, key) or self.remember(model(pk=key, **defaults))
        self.changed[model].add(key)
        return row

    def append(self, row: NumberedRow) -> NumberedRow:
        """Add a row that must be the next of its kind."""
        if row.number > 1 and not self.find(type(row), row.id - 1):
            raise Gap(f"{row} came before the one that precedes it.")
        return self.add(row)

    def edit_numbered(self, model: type[NumberedRow], event: DecodedEvent, argument: str) -> NumberedRow:
        row = self.find(model, row_id(event.set_number, event.args[argument]))
        if row is None:
            raise Gap(f"{event.name} names {model.KIND} {event.args[argument]}, which was never made.")
        self.changed[model].add(row.id)
        return row

    def settings(self, set_number: int) -> dict[str, Any]:
        row = self.find(Settings, set_number)
        initial = self.initial_settings.get(set_number, {})
        values: dict[str, Any] = (row or self.add(Settings(set_number, dict(initial)))).values
        return values

    def track_record(self, model: str) -> TrackRecord:
        return self.edit(TrackRecord, model)
