"""Loading the rows that some events will change from the database, and saving them afterwards."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from django.conf import settings
from django.db.models import Model, Q
from django.utils.module_loading import import_string

from decisions.batches import chunks
from governance.chain.network import Network
from governance.mirror import bulk
from governance.mirror.fold import DecodedEvent, State
from governance.mirror.fold.state import Row
from governance.mirror.fold.tasks import TOTALS
from governance.models import (
    KINDS,
    Claim,
    ConstitutionText,
    ContractSet,
    Decision,
    Proposal,
    RefundCount,
    Settings,
    Task,
    Total,
    TrackRecord,
    Worker,
)
from governance.models.decisions import Kind
from governance.models.sets import row_id
from governance.models.tasks import UNSETTLED
from governance.models.workers import STAKED, Standing, worker_key

_KEYED_BY_TEXT: dict[str, type[Model]] = {
    "worker": Worker,
    "claim": Claim,
    "constitutiontext": ConstitutionText,
}
_MODELS: dict[str, type[Model]] = {**KINDS, **_KEYED_BY_TEXT, "settings": Settings}


def rows_named(row_names: Iterable[str], events: Iterable[DecodedEvent]) -> dict[type[Model], set[Any]]:
    """The keys of the rows that these events are about, and of the decisions that they apply."""
    keys: dict[type[Model], set[Any]] = defaultdict(set)
    for about in set(row_names) - {""}:
        kind, _, key = about.partition(":")
        keys[_MODELS[kind]].add(key if kind in _KEYED_BY_TEXT else int(key))
    keys[Decision].update(
        row_id(each.set_number, each.args["decisionId"]) for each in events if "decisionId" in each.args
    )
    return keys


def tell_listener(rows: Iterable[Model], undone_subjects: Collection[str] = ()) -> None:
    """Pass changed rows to `MIRROR_LISTENER`, inside their transaction, so that no crash parts the two.

    `undone_subjects` are those of the decisions and changes that a reorg has dropped.
    """
    import_string(settings.MIRROR_LISTENER)(rows, undone_subjects)


class StoredState(State):
    """A `State` that loads stored rows as the fold asks for them, and can save those that it changed."""

    def __init__(self, network: Network) -> None:
        initial = ContractSet.objects.values_list("number", "initial_settings")
        super().__init__(network, {number: values or {} for number, values in initial})
        self._stored: dict[type[Model], set[Any]] = defaultdict(set)
        self._sought: dict[type[Model], set[Any]] = defaultdict(set)

    def _take(self, model: type[Model], field: str, values: Iterable[Any]) -> None:
        for chunk in chunks(values):
            self._take_where(model, Q(**{f"{field}__in": chunk}))

    def _take_where(self, model: type[Model], condition: Q) -> None:
        for row in model._default_manager.filter(condition):
            if row.pk not in self._stored[model]:
                self._stored[model].add(row.pk)
                self.remember(row)

    def load_workers_across(self, set_number: int, minimum_stake: int) -> None:
        enough = Q(staked__gte=minimum_stake)
        across = Q(enough, standing=Standing.STAKE_TOO_LOW) | Q(~enough, standing__in=STAKED)
        self._take_where(Worker, Q(across, set_number=set_number))
        self._load_all(TrackRecord, {worker.model for worker in self.rows[Worker].values()})

    def load_unsettled_tasks(self, set_number: int) -> None:
        in_set = Q(id__range=(row_id(set_number, 0), row_id(set_number + 1, 0)))
        self._take_where(Task, Q(in_set, status__in=UNSETTLED))

    def load(self, model: type[Row], key: Any) -> Row | None:
        self._load_all(model, {key})
        row: Row | None = self.rows[model].get(key)
        return row

    def _load_all(self, model: type[Model], keys: set[Any]) -> None:
        self._take(model, "pk", keys - self._sought[model] - self.rows[model].keys())
        self._sought[model] |= keys

    def preload(self, row_names: Sequence[str], events: Sequence[DecodedEvent]) -> None:
        """Read, in a few queries, the stored rows that folding these events will need."""
        named = rows_named(row_names, events)
        made = {"Posted": Task, "Recorded": Decision}
        for each in events:
            if model := made.get(each.name):
                named[model].discard(row_id(each.set_number, each.args["id"]))
        for kind, keys in named.items():
            self._load_all(kind, keys)
        recorded = [each.args for each in events if each.name == "Recorded"]
        on_tasks = {args["subject"] for args in recorded if args["kind"] != Kind.CHANGE}
        self._take(Task, "subject", on_tasks - self.tasks_by_subject.keys())
        self._take(Proposal, "subject", {args["subject"] for args in recorded if args["kind"] == Kind.CHANGE})
        if self.rows[Task] or any(each.name == "Posted" for each in events):
            self._load_all(Total, set(TOTALS))
        self._preload_workers(named[Worker], events)
        self._preload_refund_counts(events)

    def _preload_refund_counts(self, events: Sequence[DecodedEvent]) -> None:
        posters = {key: task.poster for key, task in self.rows[Task].items()}
        hired = {key: task.model for key, task in self.rows[Task].items()}
        keys = set()
        for each in events:
            if each.name in ("Posted", "WorkerHired", "BountyRefunded"):
                key = row_id(each.set_number, each.args["id"])
                if each.name == "Posted":
                    posters[key] = each.args["poster"]
                elif each.name == "WorkerHired":
                    hired[key] = each.args["model"]
                elif hired.get(key):
                    keys.add(f"{hired[key]}:{posters.get(key)}")
        self._load_all(RefundCount, keys)

    def _preload_workers(self, keys: Iterable[str], events: Sequence[DecodedEvent]) -> None:
        """Every track record that may change, and the rows that repeat it in each set."""
        models = {key.partition(":")[2] for key in keys} | self.changed[TrackRecord]
        models |= {task.model for task in self.rows[Task].values() if task.model}
        models |= {each.args["model"] for each in events if each.name == "WorkerHired"}
        self._load_all(TrackRecord, models)
        numbers = range(1, len(self.network.sets) + 1)
        self._load_all(Worker, {worker_key(number, model) for number in numbers for model in models})

    def save(self) -> None:
        for model, keys in self.changed.items():
            bulk.delete(model, keys & self._stored[model])
            rows = (self.rows[model][key] for key in sorted(keys))
            bulk.insert(model, (row for row in rows if model not in (Total, RefundCount) or row.value))
        if self.network.operated:
            tell_listener(self.rows[model][key] for model, keys in self.changed.items() for key in keys)
