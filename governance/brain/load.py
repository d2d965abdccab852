"""How busy the workers are, and how posters share them."""

from dataclasses import dataclass
from datetime import timedelta

from django.db.models import Exists, OuterRef, Q, Subquery, Value
from django.db.models.functions import Coalesce
from django.utils import timezone

from governance.chain.identifiers import worker_address
from governance.models import Ask, Task, Worker
from governance.models.decisions import Stage
from governance.models.tasks import UNGRADED, Status
from governance.models.workers import Standing

MOST_UNGRADED = 2
HOUSE_TASKS_A_POSTER = 10
LAST_MINUTES = 600
# How long a posting that a reorg took back may take to be mined again.
MAY_RETURN_WITHIN = timedelta(minutes=10)
TOO_FEW_OPTIONS = "A hire needs two options"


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
        # A reorg can take back a task's very posting, and then bring it back with its hire.
        dropped = Ask.objects.filter(
            reserves_task__gt=Coalesce(Subquery(Task.objects.order_by("-id").values("id")[:1]), 0),
            answered_at__gt=timezone.now() - MAY_RETURN_WITHIN,
        ).values_list("charged_to", Value(""), "answer")
        return cls([(poster, model or chosen) for poster, model, chosen in rows.union(dropped, all=True)])

    def is_busy(self, model: str) -> bool:
        return (
            worker_address(model) is not None and sum(held == model for _, held in self.held) >= MOST_UNGRADED
        )

    def _held_for(self, poster: str, *, house_models: bool) -> int:
        theirs = (model for holder, model in self.held if holder == poster)
        return sum((worker_address(model) is None) == house_models for model in theirs)

    def has_its_fill_of_house_models(self, poster: str) -> bool:
        """The operator pays for a house model's work, so this holds even when nobody else is waiting."""
        return self._held_for(poster, house_models=True) >= HOUSE_TASKS_A_POSTER

    def why_to_give_way(self, task: Task, now: int) -> str:
        """A poster that holds half of the workers' places gets no more while another poster is waiting."""
        held = self._held_for(task.poster, house_models=False)
        proven = Worker.objects.filter(set_number=task.set_number, standing=Standing.PROVEN)
        if task.house or held < MOST_UNGRADED or proven[held:].exists():
            return ""
        asks = Ask.objects.filter(subject=OuterRef("subject"), stage=Stage.HIRE, record=None)
        # So that a task which nobody could be hired for, however many were free, holds nobody up.
        stuck = asks.exclude(Q(problem="") | Q(problem__startswith=TOO_FEW_OPTIONS), stopped="")
        waiting = Task.objects.in_set(task.set_number).filter(
            ~Exists(stuck),
            ~Exists(Ask.objects.filter(reserves_task=OuterRef("id"))),
            status=Status.OPEN,
            holds=0,
            deadline__gt=now + LAST_MINUTES,
            bounty__gte=Subquery(proven.order_by("price").values("price")[:1]),
        )
        if not waiting.exclude(poster=task.poster).exists():
            return ""
        return "This poster holds half of the workers' places, and gives way to another that is waiting."
