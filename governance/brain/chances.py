"""Why a worker is or is not getting tasks. It asks the code that decides, so the two cannot disagree."""

from dataclasses import dataclass

from django.db.models import Q

from governance.brain import house_tasks
from governance.brain.offers import MOST_WORKERS, ROTATING_PLACES, Screening, Vacancy, line_up
from governance.chain.network import current_network
from governance.chain.pauses import is_paused
from governance.chain.units import MAX_UINT128, usdg
from governance.models import Settings, Worker
from governance.models.workers import Standing

_PAUSED = "The board is paused, so nobody is hired."


@dataclass(frozen=True)
class Chance:
    """Whether a worker is offered for one kind of task. The reason says until when, and what would help."""

    tasks: str
    offered: bool
    reason: str


def chances_of(worker: Worker, now: int) -> list[Chance]:
    """For house tasks, then paid tasks. Empty if it cannot be hired, or another brain does the offering."""
    if not (worker.in_active_set and worker.can_be_hired and current_network().operated):
        return []
    if is_paused(Settings.of(), now):
        return [Chance("House tasks", False, _PAUSED), Chance("Paid tasks", False, _PAUSED)]
    return [
        Chance("House tasks", *_house_tasks(worker, now)),
        Chance("Paid tasks", *_paid_tasks(worker, now)),
    ]


def _house_tasks(worker: Worker, now: int) -> tuple[bool, str]:
    screening = Screening(house_tasks.vacancy(current_network()), now)
    found = line_up(screening)
    if reason := screening.why_left_out(worker):
        return False, reason
    if worker.house:
        return _house_model(worker in found.offered)
    if worker not in found.workers:
        return (
            False,
            "It waits its turn. New workers come first, those with the fewest accepted tasks leading.",
        )
    if reason := house_tasks.why_none_is_posted(screening, found):
        return False, reason
    if worker.standing == Standing.PROVEN:
        return True, "Posters' refunds have brought it a retest. Passing one house task ends it."
    return True, f"It is number {found.workers.index(worker) + 1} in line for the next."


def _paid_tasks(worker: Worker, now: int) -> tuple[bool, str]:
    if worker.standing == Standing.NEW:
        return False, "Only proven workers are offered."
    screening = Screening(Vacancy(worker.set_number, poster="", bounty=MAX_UINT128), now)
    found = line_up(screening)
    if reason := screening.why_left_out(worker):
        return False, reason
    if worker.house:
        return _house_model(worker in found.offered)
    if found.shortage:
        return False, found.shortage
    proven = Worker.objects.filter(set_number=worker.set_number, standing=Standing.PROVEN)
    ahead = Q(score__gt=worker.score) | Q(score=worker.score, first_event__lt=worker.first_event)
    count, best = proven.count(), MOST_WORKERS - ROTATING_PLACES
    sentences = [
        f"Where the bounty is at least its price, {usdg(worker.price)}.",
        f"Its record ranks {proven.filter(ahead).count() + 1:,} of {count:,}.",
    ]
    if count > MOST_WORKERS and worker not in found.workers[:best]:
        sentences.append(f"The best {best} are offered every task, and it takes turns with the rest.")
    sentences.append("The judge chooses among the offers by fit, price and record.")
    return True, " ".join(sentences)


def _house_model(is_offered: bool) -> tuple[bool, str]:
    return is_offered, "" if is_offered else "This brain does not know the model."
