"""Which workers that are not yet proven need a house task."""

from collections import defaultdict
from dataclasses import dataclass

from django.db.models import OuterRef, Subquery

from decisions.questions.standing import Results
from governance.chain.units import DAY, moment
from governance.models import Task, Worker
from governance.models.tasks import UNGRADED
from governance.models.workers import Standing

FAR_BEHIND = 3
BREAK = 7 * DAY
MOST_BOUNTIES = 8


@dataclass(frozen=True)
class Newcomer:
    """A worker that can be hired and is not proven."""

    results: Results
    """As they will be once its graded tasks settle."""
    ungraded: int = 0
    last_hired_at: int = 0

    @property
    def is_at_its_limit(self) -> bool:
        """Without a limit, a worker that fails every other task would draw house bounties for ever."""
        return self.results.house_accepted >= MOST_BOUNTIES and not self.results.is_proven

    def why_no_task(self, now: int) -> str:
        """Empty if it needs a house task."""
        if self.results.is_proven:
            return "It has passed enough tasks, and will be proven once they settle."
        if self.is_at_its_limit:
            return (
                f"It has been paid for {MOST_BOUNTIES} house tasks without being proven, and gets no more."
                " To start afresh, join from another address."
            )
        if self.ungraded:
            return "It gets one house task at a time. The next follows once this one is graded."
        behind = self.results.house_failed - self.results.house_accepted
        if behind >= FAR_BEHIND and now < (until := self.last_hired_at + BREAK):
            return (
                f"It has failed {behind} more house tasks than it has passed, so it gets one a week. The next"
                f" can come from {moment(until)}. Its graded tasks show what was wrong."
            )
        return ""


def newcomers_of(set_number: int) -> dict[str, Newcomer]:
    """By model id."""
    workers = Worker.objects.filter(set_number=set_number, standing=Standing.NEW)
    latest = Task.objects.filter(model=OuterRef("record_id")).order_by("-id").values("hired_at")[:1]
    if not (rows := list(workers.select_related("record").annotate(hired_at=Subquery(latest)))):
        return {}
    unsettled = defaultdict(list)
    for task in Task.objects.unsettled().filter(model__in=workers.values("record_id")):
        unsettled[task.model].append(task)
    return {
        worker.model: Newcomer(
            _once_settled(worker.record.results, unsettled[worker.model]),
            sum(task.status in UNGRADED for task in unsettled[worker.model]),
            worker.hired_at or 0,
        )
        for worker in rows
    }


def _once_settled(results: Results, tasks: list[Task]) -> Results:
    for task in tasks:
        if task.status not in UNGRADED:
            paid = task.stands_to_be_paid
            added = Results(paid, not paid, paid and task.house, not paid and task.house)
            results = Results(*map(int.__add__, results, added))
    return results
