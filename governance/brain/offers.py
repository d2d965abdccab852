"""Who is offered for a task, who is left out, and why."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from django.db.models import OuterRef, QuerySet, Subquery

from governance.chain.identifiers import HOUSE_MODEL_NAMES, worker_address
from governance.chain.units import DAY, moment
from governance.house.providers import why_unavailable
from governance.models import Ask, Cursor, Task, Worker
from governance.models.indexes import first_rows
from governance.models.tasks import UNGRADED, RefundReason, Status
from governance.models.workers import BY_MERIT, BY_TURN, STAKED, Standing, worker_key

MOST_WORKERS = 8
MOST_UNGRADED = 2
NO_SHOW_BREAK = 7 * DAY
HOUSE_TASKS_A_POSTER = 10


@dataclass(frozen=True)
class Vacancy:
    """What the line-up depends on, of a task that is posted or about to be."""

    set_number: int
    poster: str
    bounty: int
    house: bool = False


@dataclass
class LineUp:
    offered: list[Worker] = field(default_factory=list)
    """In the order that Jev is given them."""
    excluded: dict[str, str] = field(default_factory=dict)
    """The reason for each that would otherwise have been offered, by name or address."""
    as_of_block: int = 0
    as_of_hash: str = ""

    @property
    def shortage(self) -> str:
        if len(self.offered) >= 2:
            return ""
        return (
            f"A hire needs two options, and there {'is only one' if self.offered else 'are none'}. More"
            " workers can stake and prove themselves on house tasks, a busy worker is offered again once its"
            " work is graded, and the operator can connect the house models."
        )


@dataclass(frozen=True)
class Load:
    """Ungraded tasks, with the hires that are decided and not yet on chain, as (poster, model) pairs."""

    held: list[tuple[str, str]]

    @classmethod
    def now(cls) -> "Load":
        chosen = Ask.objects.filter(reserves_task=OuterRef("id")).values("answer")[:1]
        # One statement, so that a hire which the mirror shows meanwhile is counted exactly once.
        tasks = Task.objects.filter(status__in=(Status.OPEN, *UNGRADED)).annotate(chosen=Subquery(chosen))
        rows = tasks.exclude(status=Status.OPEN, chosen=None).values_list("poster", "model", "chosen")
        return cls([(poster, model or chosen) for poster, model, chosen in rows])

    def is_busy(self, model: str) -> bool:
        return (
            worker_address(model) is not None and sum(held == model for _, held in self.held) >= MOST_UNGRADED
        )

    def poster_must_wait(self, vacancy: Vacancy) -> str:
        """One poster may hold half of the workers' places, and some of the house models' time."""
        theirs = Counter(
            worker_address(model) is None for poster, model in self.held if poster == vacancy.poster
        )
        with_house, with_workers = theirs[True], theirs[False]
        crowds_workers = with_workers >= MOST_UNGRADED and not hireable(vacancy)[with_workers:].exists()
        if vacancy.house or not (crowds_workers or with_house >= HOUSE_TASKS_A_POSTER):
            return ""
        return "This poster holds as many workers as one poster may, until one of its tasks is graded."


def hireable(vacancy: Vacancy) -> QuerySet[Worker]:
    """The outside workers that the board would take, and that this kind of task offers."""
    standings = STAKED if vacancy.house else [Standing.PROVEN]
    return Worker.objects.filter(set_number=vacancy.set_number, standing__in=standings)


def _candidates(vacancy: Vacancy, depth: int) -> tuple[list[Worker], int, str]:
    """House models and then the first workers, all as of one block, with its number and hash."""
    order = BY_TURN if vacancy.house else BY_MERIT
    first = first_rows(hireable(vacancy), order, depth).order_by().values("id")
    house = Worker.objects.filter(
        id__in=[worker_key(vacancy.set_number, model) for model in HOUSE_MODEL_NAMES], allowed=True
    )
    found = Worker.objects.filter(id__in=first.union(house.values("id"), all=True)).select_related("record")
    ordered = found.annotate(
        as_of=Subquery(Cursor.objects.values("block")),
        as_of_hash=Subquery(Cursor.objects.values("block_hash")),
    ).order_by(*order)
    rows, names = list(ordered), list(HOUSE_MODEL_NAMES)
    rows.sort(key=lambda worker: names.index(worker.model) if worker.house else len(names))
    return (list(rows), rows[0].as_of, rows[0].as_of_hash) if rows else ([], 0, "")


def _benched_until(worker: Worker) -> int:
    if worker.record.refunded < 2:
        return 0
    ended = Task.objects.filter(model=worker.model).exclude(status=Status.HIRED)
    latest = list(first_rows(ended, ["-id"], 2).values_list("refund_reason", "changed_at"))
    missed_both = [reason for reason, _ in latest] == [RefundReason.NOT_DELIVERED] * 2
    return max(at for _, at in latest) + NO_SHOW_BREAK if missed_both else 0


def _reasons(
    worker: Worker, vacancy: Vacancy, load: Load, now: int, keys: Collection[str] | None
) -> Iterator[str]:
    if worker.account == vacancy.poster:
        yield "It posted this task."
    if worker.house:
        if reason := why_unavailable(worker.option):
            yield reason
        if keys is not None and worker.account not in keys:
            yield "This brain does not hold the model's key, so it could not deliver."
        return
    if load.is_busy(worker.model):
        yield f"It has {MOST_UNGRADED} tasks that are not yet graded."
    if not vacancy.house and worker.price > vacancy.bounty:
        yield "Its price is above the bounty."
    if now < (until := _benched_until(worker)):
        yield f"It did not deliver twice running, and is not offered until {moment(until)}."


def why_left_out(
    worker: Worker, vacancy: Vacancy, load: Load, now: int, keys: Collection[str] | None = None
) -> str:
    return next(_reasons(worker, vacancy, load, now, keys), "")


def line_up(
    vacancy: Vacancy, now: int, load: Load | None = None, keys: Collection[str] | None = None
) -> LineUp:
    """`keys` are the accounts that this brain can sign for, where the caller knows them."""
    load, depth = load or Load.now(), 4 * MOST_WORKERS
    while True:
        candidates, as_of_block, as_of_hash = _candidates(vacancy, depth)
        found, places = LineUp(as_of_block=as_of_block, as_of_hash=as_of_hash), MOST_WORKERS
        for worker in candidates:
            if reason := why_left_out(worker, vacancy, load, now, keys):
                found.excluded[worker.option] = reason
                continue
            found.offered.append(worker)
            if not (places := places - (not worker.house)):
                return found
        if sum(not worker.house for worker in candidates) < depth:
            return found
        depth *= 8
