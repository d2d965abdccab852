"""One address's agenda, and the latest of what it has done."""

from dataclasses import dataclass

from governance.models import Proposal, Task
from portal.pages.me.agenda import Agenda, agenda_of
from portal.pages.proposals.stories import ProposalStory, proposal_stories


@dataclass(frozen=True)
class Account:
    address: str
    agenda: Agenda
    posted: list[Task]
    worked: list[Task]
    proposals: list[ProposalStory]


def account_of(address: str, now: int, latest: int) -> Account:
    """With at most `latest` of each kind, newest first."""
    agenda, tasks = agenda_of(address, now), Task.objects.order_by("-id")
    # A query for each model can stop early in its index, where one for all of them would sort.
    worked = [task for model in agenda.models(address) for task in tasks.filter(model=model)[:latest]]
    return Account(
        address,
        agenda,
        list(tasks.filter(poster=address)[:latest]),
        sorted(worked, key=lambda task: -task.id)[:latest],
        proposal_stories(list(Proposal.objects.filter(proposer=address).order_by("-id")[:latest]), now),
    )
