"""Calls that count towards the same limit of the constitution take turns to be judged and queued.

Jobs run side by side, so four transfers that were proposed at once would each find the whole cap unused.
"""

from governance.chain.network import Contracts
from governance.constitution.catalogue import SET_CONFIG, SET_PARAMETERS, TRANSFER
from governance.models import Ask, Decision, Job, Motion, Proposal

# The functions whose queued calls count when a call to one of them is checked.
_CHECKED_TOGETHER = ({TRANSFER.selector}, {SET_CONFIG.selector, SET_PARAMETERS.selector})
# The longest that a proposal waits to be judged after those before it.
LONGEST_TURN = 600


def _checked_with(data: bytes) -> set[str]:
    return next((group for group in _CHECKED_TOGETHER if _selector(data) in group), set())


def _selector(data: bytes) -> str:
    return "0x" + bytes(data[:4]).hex()


def is_behind_adopted(contracts: Contracts, data: bytes, decision: Decision | None = None) -> bool:
    """Whether a call that this one is checked against was adopted earlier and is on its way to the queue."""
    if not contracts.features.amendments or not (group := _checked_with(data)):
        return False
    proposals, motions = _with_jobs(Proposal), _with_jobs(Motion)
    subjects = [
        contracts.change_subject(each.target, bytes(each.data))
        for each in (*proposals, *motions)
        if _selector(each.data) in group
    ]
    ours = Ask.objects.filter(subject__in=subjects, stopped="").values("record")
    unqueued = Decision.objects.filter(subject__in=subjects, payload_hash__in=ours, changes=None)
    earlier = unqueued.filter(id__lt=decision.id) if decision else unqueued
    return any(each.is_adopted and not each.is_void for each in earlier)


def is_behind_undecided(proposal: Proposal, now: int) -> bool:
    """Whether a proposal that this one is checked against came just before it, and is not decided yet."""
    if not proposal.contracts.features.amendments or not (group := _checked_with(proposal.data)):
        return False
    recent = (
        Proposal.objects.in_set(proposal.set_number)
        .open()
        .filter(id__lt=proposal.id, created_at__gt=now - LONGEST_TURN)
    )
    return any(_selector(each.data) in group for each in recent.filter(decisions=None))


def _with_jobs(model: type[Proposal] | type[Motion]) -> list[Proposal | Motion]:
    prefix = f"{model.__name__.lower()}:"
    abouts = Job.objects.filter(about__startswith=prefix).values_list("about", flat=True)
    return list(model.objects.in_bulk([int(about.removeprefix(prefix)) for about in abouts]).values())
