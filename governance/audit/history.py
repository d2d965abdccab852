"""Who could be hired at any past block, and with what record, counted apart from the mirror's tallies."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from operator import itemgetter
from typing import Any, Generic, NamedTuple, TypeVar

from decisions.questions.standing import Results, is_excused
from governance.chain.abi import EXECUTOR
from governance.chain.network import Network
from governance.mirror.fold import DecodedEvent, State, apply
from governance.models import Worker
from governance.models.events import position
from governance.models.tasks import Status

T = TypeVar("T")

_ON_WORKERS = {"ConfigSet", "ModelSet", "Staked", "PriceSet", "UnstakeRequested", "Withdrawn", "Slashed"}
_ON_WORKERS |= {"WorkerAllowedSet"}
_ON_TASKS = {"Posted", "WorkerHired", "WorkGraded", "GradeDisputed", "Ruled", "BountyPaid", "BountyRefunded"}
_ON_TASKS |= {"GradeBarRaised", "WorkSubmitted", "Declined", "Reopened"}
EVENTS = _ON_WORKERS | _ON_TASKS
"""The names of the events that a history needs."""


class BlockValues(Generic[T]):
    """A value, with each change to it by the position of its event."""

    def __init__(self, first: T) -> None:
        self._values = [(-1, first)]

    @property
    def latest(self) -> T:
        return self._values[-1][1]

    def set(self, event_position: int, value: T) -> None:
        self._values.append((event_position, value))

    def at(self, block: int) -> T:
        """As the block left it."""
        return self._values[bisect_left(self._values, position(block + 1), key=itemgetter(0)) - 1][1]


class TaskCounts(NamedTuple):
    accepted: int = 0
    refunded: int = 0
    disputes_lost: int = 0
    ungraded: int = 0


class HiringTerms(NamedTuple):
    house: bool = False
    allowed: bool = False
    staked: int = 0
    price: int = 0


class HireableWorker(NamedTuple):
    model: str
    terms: HiringTerms
    counts: TaskCounts
    results: Results


@dataclass(slots=True)
class _Unsettled:
    poster: str
    bar_bps: int
    model: str = ""
    delivered: bool = False
    accepted: bool | None = None
    worker_disputed: bool = False
    ruled: bool = False


class WorkerHistory:
    """The workers and the board's terms at every block. Give it the events in order with `extend`."""

    def __init__(self, network: Network, initial_settings: Mapping[int, Mapping[str, Any]]) -> None:
        self._state = State(network, initial_settings)
        self._tasks: dict[tuple[int, int], _Unsettled] = {}
        self._counts: dict[str, BlockValues[TaskCounts]] = defaultdict(lambda: BlockValues(TaskCounts()))
        self._results: dict[str, BlockValues[Results]] = defaultdict(lambda: BlockValues(Results()))
        self._failed_posters: dict[str, set[str]] = defaultdict(set)
        # By set, and then by model in the order of their first events.
        self._terms: dict[int, dict[str, BlockValues[HiringTerms]]] = defaultdict(dict)
        self._minimum_stakes = {
            number: BlockValues[int](self._state.settings(number).get("minStake", 0))
            for number in range(1, len(network.sets) + 1)
        }
        self._grade_thresholds = {
            number: BlockValues(self._grade_threshold(number)) for number in self._minimum_stakes
        }

    def extend(self, events: Iterable[DecodedEvent]) -> None:
        for event in events:
            if event.name in _ON_WORKERS:
                self._on_worker(event)
            elif event.name in _ON_TASKS:
                self._on_task(event)

    def hireable(self, set_number: int, block: int) -> list[HireableWorker]:
        """Every model and worker that the board would have taken, in the order of their first events."""
        minimum = max(self._minimum_stakes[set_number].at(block), 1)
        found = ((model, timeline.at(block)) for model, timeline in self._terms[set_number].items())
        return [
            HireableWorker(model, terms, self._counts[model].at(block), self._results[model].at(block))
            for model, terms in found
            if terms.allowed and (terms.house or terms.staked >= minimum)
        ]

    def grade_threshold(self, set_number: int, block: int) -> int:
        """The board's, in basis points. 0 if its events do not give it."""
        return self._grade_thresholds[set_number].at(block)

    def _grade_threshold(self, set_number: int) -> int:
        return int(self._state.settings(set_number).get("config", {}).get("gradeThresholdBps", 0))

    def _on_worker(self, event: DecodedEvent) -> None:
        apply(self._state, event)
        if event.name == "ConfigSet":
            self._grade_thresholds[event.set_number].set(
                event.position, self._grade_threshold(event.set_number)
            )
        if "minStake" in event.args:
            self._minimum_stakes[event.set_number].set(event.position, event.args["minStake"])
        for key in self._state.changed.pop(Worker, ()):
            worker = self._state.rows[Worker][key]
            timeline = self._terms[event.set_number].setdefault(worker.model, BlockValues(HiringTerms()))
            terms = HiringTerms(worker.house, worker.allowed, worker.staked, worker.price)
            timeline.set(event.position, terms)

    def _count(self, event: DecodedEvent, model: str, added: TaskCounts) -> None:
        timeline = self._counts[model]
        timeline.set(event.position, TaskCounts(*map(int.__add__, timeline.latest, added)))

    def _on_task(self, event: DecodedEvent) -> None:
        key, args = (event.set_number, event.args["id"]), event.args
        if event.name == "Posted":
            self._tasks[key] = _Unsettled(args["poster"], self._grade_threshold(event.set_number))
        elif not (task := self._tasks.get(key)):
            return
        elif event.name == "WorkerHired":
            task.model = args["model"]
            self._count(event, task.model, TaskCounts(ungraded=1))
        elif event.name == "GradeBarRaised":
            task.bar_bps = args["gradeThresholdBps"]
        elif event.name == "WorkSubmitted":
            task.delivered = True
        elif event.name in ("Declined", "Reopened"):
            self._take_back(event, task, args.get("status", Status.OPEN))
        elif event.name == "WorkGraded":
            task.accepted = args["accepted"]
            self._count(event, task.model, TaskCounts(ungraded=-1))
        elif event.name == "GradeDisputed":
            task.worker_disputed = args["opener"] != task.poster
        elif event.name == "Ruled":
            task.ruled = True
        elif self._tasks.pop(key).model:
            paid = event.name == "BountyPaid"
            lost = not paid and task.ruled and bool(task.worker_disputed or task.accepted)
            self._count(event, task.model, TaskCounts(paid, not paid, lost, -(task.accepted is None)))
            self._add_result(event, task, paid)

    def _take_back(self, event: DecodedEvent, task: _Unsettled, status: int) -> None:
        """Return the task to an earlier status."""
        if status == Status.OPEN and task.model:
            self._count(event, task.model, TaskCounts(ungraded=-1))
            task.model = ""
        elif status == Status.SUBMITTED and task.accepted is not None:
            self._count(event, task.model, TaskCounts(ungraded=1))
            task.accepted, task.worker_disputed = None, False
        task.ruled = task.ruled and status == Status.APPEALED

    def _add_result(self, event: DecodedEvent, task: _Unsettled, paid: bool) -> None:
        house = task.poster == self._state.contracts(event).addresses[EXECUTOR]
        ungraded = task.delivered and task.accepted is None
        failed = not paid and not is_excused(ungraded=ungraded, bar_bps=task.bar_bps)
        posters, timeline = self._failed_posters[task.model], self._results[task.model]
        if is_new_poster := failed and not house and task.poster not in posters:
            posters.add(task.poster)
        added = Results(paid, failed, paid and house, failed and house, is_new_poster)
        timeline.set(event.position, Results(*map(int.__add__, timeline.latest, added)))
