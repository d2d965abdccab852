"""What a new network still needs before its first paid hire."""

from dataclasses import dataclass

from governance.brain import house_tasks
from governance.brain.offers import Screening, line_up
from governance.chain.network import Network, current_network
from governance.chain.pauses import is_paused
from governance.chain.units import brain, checksum
from governance.house.providers import why_unavailable
from governance.models import Cursor, Settings, Task, Worker
from governance.models.tasks import Status
from governance.models.workers import BY_AGE, Standing

OPTIONS = 2
"""How many a hire must choose between."""
_NAMED = 3


@dataclass(frozen=True)
class Need:
    title: str
    is_met: bool
    detail: str
    url: str = ""


def _house_models(network: Network, workers: list[Worker]) -> tuple[int, list[str]]:
    """How many can work, and why the rest cannot. Another brain's are taken to be able to."""
    reasons = {each.option: why_unavailable(each.option) if network.operated else "" for each in workers}
    by_reason = {
        reason: ", ".join(name for name in reasons if reasons[name] == reason) for reason in reasons.values()
    }
    unable = [f"{names}: {reason}" for reason, names in by_reason.items() if reason]
    return sum(not reason for reason in reasons.values()), unable


def _why_no_house_task(network: Network, now: int) -> str:
    screening = Screening(house_tasks.vacancy(network), now)
    return house_tasks.why_none_is_posted(screening, line_up(screening)) if network.operated else ""


def still_needed(cursor: Cursor) -> list[Need]:
    """Each step to the first paid hire, in order. Empty once there has been one, or while that is unknown."""
    if not cursor.has_history or Task.objects.filter(house=False, hired_at__isnull=False).exists():
        return []
    network, terms = current_network(), Settings.of()

    def first(standing: Standing, most: int) -> list[Worker]:
        return list(
            Worker.objects.filter(set_number=len(network.sets), standing=standing).order_by(*BY_AGE)[:most]
        )

    models, unable = _house_models(network, first(Standing.HOUSE, 20))
    proven, new = first(Standing.PROVEN, OPTIONS), first(Standing.NEW, _NAMED)
    ready = min(models + len(proven), OPTIONS)
    present = min(ready + len(new), OPTIONS)

    joining = [f"{present} of {OPTIONS}. A hire is a choice between house models and staked workers."]
    if present < OPTIONS:
        least = brain(terms.get("minStake", 0))
        joining += [
            f"{checksum(each.account)} is allowed, and has yet to stake {least}."
            for each in first(Standing.STAKE_TOO_LOW, _NAMED)
        ]
        joining += unable
    proving = [
        f"{ready} of {OPTIONS}. A staked worker first proves itself on house tasks.",
        f"They are paid from the treasury, at {checksum(network.active.executor.address)}.",
    ]
    if ready < OPTIONS <= present:
        proving += [
            f"{checksum(each.account)} has {each.record.results.passes_needed} more to pass." for each in new
        ]
        proving.append(_why_no_house_task(network, cursor.now))
    is_posted = Task.objects.filter(status=Status.OPEN, house=False).exists()
    posting = "One is open, and waits for a hire." if is_posted else "Anyone can post one."
    needs = [
        Need("Two workers", present == OPTIONS, " ".join(joining), "/workers/join/"),
        Need("Two that can take paid work", ready == OPTIONS, " ".join(proving).strip(), "/workers/"),
        Need("A paid task", is_posted, posting, "/tasks/" if is_posted else "/tasks/new/"),
    ]
    if is_paused(terms, cursor.now):
        needs.append(Need("An open board", False, "The guardian has paused it.", "/guardian/#pause"))
    return needs
