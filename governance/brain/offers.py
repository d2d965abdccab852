"""Who is offered for a task, who is left out, and why. `audit/offers.py` checks records against this rule."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from django.db.models import Count, QuerySet, Subquery

from governance.brain.load import HOUSE_TASKS_A_POSTER, MOST_UNGRADED, TOO_FEW_OPTIONS, Load
from governance.chain.identifiers import HOUSE_MODEL_NAMES
from governance.chain.units import moment
from governance.house import retests
from governance.house.newcomers import Newcomer, newcomers_of
from governance.house.providers import why_unavailable
from governance.models import Cursor, Worker
from governance.models.workers import BY_AGE, BY_MERIT, BY_TURN, Standing, worker_key

RULE = 2
"""Records name the rule that chose their offers. One that names none followed the protocol's own."""
MOST_WORKERS = 8
ROTATING_PLACES = 3
_WEAKEST_FIRST = ("score", "-first_event")


@dataclass(frozen=True)
class Vacancy:
    """What the line-up depends on, of a task that is posted or about to be."""

    set_number: int
    poster: str
    bounty: int
    house: bool = False
    number: int = 0
    """The task's, which says whose turn it is in the rotating places."""
    declined_by: Collection[str] = ()


@dataclass
class LineUp:
    offered: list[Worker] = field(default_factory=list)
    """In the order that Jev is given them."""
    excluded: dict[str, str] = field(default_factory=dict)
    """The reason for each that would otherwise have been offered, by name or address."""
    stand_ins: list[Worker] = field(default_factory=list)
    """Those that a house task offers only to make two options."""
    as_of_block: int = 0
    as_of_hash: str = ""

    @property
    def workers(self) -> list[Worker]:
        """The staked workers that are offered in their own right."""
        return [each for each in self.offered if not each.house and each not in self.stand_ins]

    @property
    def shortage(self) -> str:
        if len(self.offered) >= 2:
            return ""
        return (
            f"{TOO_FEW_OPTIONS}, and there {'is only one' if self.offered else 'are none'}. More"
            " workers can stake and prove themselves on house tasks, a busy worker is offered again once its"
            " work is graded, and the operator can connect the house models."
        )


@dataclass
class Screening:
    """Why a model or worker is left out of one task. `keys` are the accounts that this brain signs for."""

    vacancy: Vacancy
    now: int
    keys: Collection[str] | None = None
    spared: set[str] = field(default_factory=set)
    """The model ids of benched workers without which there would be fewer than two options."""

    @cached_property
    def load(self) -> Load:
        return Load.now()

    @cached_property
    def newcomers(self) -> dict[str, Newcomer]:
        return newcomers_of(self.vacancy.set_number)

    @cached_property
    def retests(self) -> set[str]:
        return retests.due_for_a_retest(self.vacancy.set_number, self.now)

    @cached_property
    def passed_over(self) -> dict[str, int]:
        return retests.passed_over(self.now)

    def why_left_out(self, worker: Worker) -> str:
        return self.why_unfit(worker) or self.why_no_house_task(worker) or self.why_benched(worker)

    def why_unfit(self, worker: Worker) -> str:
        """A reason that holds however few the options are."""
        return next(self._unfit(worker), "")

    def _unfit(self, worker: Worker) -> Iterator[str]:
        vacancy = self.vacancy
        if worker.account == vacancy.poster:
            yield "It posted this task."
        if worker.model in vacancy.declined_by:
            yield "It declined this task."
        if worker.house:
            if reason := why_unavailable(worker.option):
                yield reason
            if self.keys is not None and worker.account not in self.keys:
                yield "This brain does not hold the model's key, so it could not deliver."
            if not vacancy.house and self.load.has_its_fill_of_house_models(vacancy.poster):
                yield f"House models have {HOUSE_TASKS_A_POSTER} of this poster's tasks in hand."
            return
        if self.load.is_busy(worker.model):
            yield f"It has {MOST_UNGRADED} tasks that are not yet graded."
        if not vacancy.house and worker.price > vacancy.bounty:
            yield "Its price is above the bounty."
        if vacancy.house and (newcomer := self.newcomers.get(worker.model)) and newcomer.is_at_its_limit:
            yield newcomer.why_no_task(self.now)

    def why_no_house_task(self, worker: Worker) -> str:
        if worker.house or not self.vacancy.house:
            return ""
        if newcomer := self.newcomers.get(worker.model):
            if reason := newcomer.why_no_task(self.now):
                return reason
        elif worker.model not in self.retests:
            return "It is proven, and no retest is due."
        if until := self.passed_over.get(worker.model):
            return (
                f"{retests.MOST_PASSED_OVER} house tasks that were meant for it went to others this week."
                f" The next can come from {moment(until)}."
            )
        return ""

    def why_benched(self, worker: Worker) -> str:
        if (
            worker.house
            or worker.model in self.spared
            or not (until := retests.benched_until(worker, self.now))
        ):
            return ""
        if self.vacancy.house and worker.model in self.retests:
            return ""
        return f"It did not deliver twice running, and is not offered until {moment(until)}."


@dataclass(frozen=True)
class _Candidates:
    """The head of each queue that a line-up draws on, all as of one block."""

    house_models: list[Worker]
    first: list[Worker]
    """For a paid task the best proven workers, and for a house task the newcomers whose turn it is."""
    others: list[Worker]
    """For a paid task the proven workers in rotation, and for a house task the weakest of them."""
    retests: list[Worker]
    as_of_block: int
    as_of_hash: str


def _ids(workers: QuerySet[Worker]) -> QuerySet[Worker, dict[str, str]]:
    """SQLite takes no slice in a union, but takes one in a subquery."""
    return Worker.objects.filter(id__in=workers.values("id")).values("id")  # type: ignore[return-value]


def _in_order(workers: Iterable[Worker], order: Iterable[str]) -> list[Worker]:
    signed = [(key.lstrip("-"), -1 if key.startswith("-") else 1) for key in order]
    return sorted(workers, key=lambda worker: [sign * getattr(worker, key) for key, sign in signed])


def _candidates(screening: Screening, depth: int) -> _Candidates:
    vacancy = screening.vacancy
    in_set = Worker.objects.filter(set_number=vacancy.set_number)
    proven, new = in_set.filter(standing=Standing.PROVEN), in_set.filter(standing=Standing.NEW)
    named = [*HOUSE_MODEL_NAMES, *(screening.retests if vacancy.house else ())]
    by_name = Worker.objects.filter(id__in=[worker_key(vacancy.set_number, model) for model in named])
    count, by_age = proven.count(), proven.order_by(*BY_AGE)
    start = ROTATING_PLACES * vacancy.number % max(count, 1)
    if vacancy.house:
        queues = [new.order_by(*BY_TURN)[:depth], proven.order_by(*_WEAKEST_FIRST)[:depth]]
    else:
        queues = [proven.order_by(*BY_MERIT)[:depth], by_age[start : start + depth], by_age[:depth]]
    # One statement, so that a write of the mirror cannot come between the queues and their block.
    found = Worker.objects.filter(id__in=by_name.values("id").union(*map(_ids, queues), all=True))
    rows = found.select_related("record").annotate(
        as_of=Subquery(Cursor.objects.values("block")),
        as_of_hash=Subquery(Cursor.objects.values("block_hash")),
        proven=Subquery(proven.values("standing").annotate(count=Count("id")).values("count")),
        turn=Subquery(by_age.values("first_event")[start : start + 1]),
    )
    if not rows:
        return _Candidates([], [], [], [], 0, "")
    if (rows[0].proven or 0) != count:
        return _candidates(screening, depth)

    def having(standing: Standing) -> list[Worker]:
        return [each for each in rows if each.standing == standing]

    models = sorted(having(Standing.HOUSE), key=lambda each: named.index(each.model))
    veterans, turn = having(Standing.PROVEN), rows[0].turn
    if vacancy.house:
        first, others = _in_order(having(Standing.NEW), BY_TURN), _in_order(veterans, _WEAKEST_FIRST)
    else:
        first = _in_order(veterans, BY_MERIT)
        others = sorted(veterans, key=lambda each: (each.first_event < turn, each.first_event))
    due = [each for each in others if each.model in named]
    return _Candidates(models, first[:depth], others[:depth], due, rows[0].as_of, rows[0].as_of_hash)


def _fill(found: LineUp, queue: Iterable[Worker], places: int, screening: Screening) -> None:
    """Offer the queue's members in order, until the line-up has `places` staked workers."""
    for worker in queue:
        if len(found.workers) >= places:
            return
        if worker in found.offered or worker.option in found.excluded:
            continue
        if reason := screening.why_left_out(worker):
            found.excluded[worker.option] = reason
        else:
            found.offered.append(worker)


def _add_stand_ins(found: LineUp, candidates: _Candidates, screening: Screening) -> None:
    """The weakest rival comes first, since the task is meant for someone else."""
    for worker in (*candidates.others, *candidates.first):
        if not found.shortage:
            return
        if not (worker in found.offered or screening.why_unfit(worker) or screening.why_benched(worker)):
            found.excluded.pop(worker.option, None)
            found.offered.append(worker)
            found.stand_ins.append(worker)


def _choose(candidates: _Candidates, screening: Screening) -> LineUp:
    found = LineUp(as_of_block=candidates.as_of_block, as_of_hash=candidates.as_of_hash)
    _fill(found, candidates.house_models, MOST_WORKERS, screening)
    if screening.vacancy.house:
        _fill(found, candidates.first, MOST_WORKERS, screening)
        if not found.workers:
            _fill(found, candidates.retests, MOST_WORKERS, screening)
        _add_stand_ins(found, candidates, screening)
    else:
        _fill(found, candidates.first, MOST_WORKERS - ROTATING_PLACES, screening)
        _fill(found, candidates.others, MOST_WORKERS, screening)
    return found


def line_up(screening: Screening) -> LineUp:
    depth = 4 * MOST_WORKERS
    while True:
        candidates = _candidates(screening, depth)
        found = _choose(candidates, screening)
        # It is settled if it passed over so few that no queue can have run out.
        is_settled = len(found.excluded) + MOST_WORKERS <= depth and not found.shortage
        if is_settled or max(len(candidates.first), len(candidates.others)) < depth:
            break
        depth *= 8
    for worker in (*candidates.first, *candidates.others):
        if found.shortage and screening.why_benched(worker) and not screening.why_unfit(worker):
            screening.spared.add(worker.model)
            found = _choose(candidates, screening)
    return found
