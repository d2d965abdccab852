"""One address's agenda, and the latest of what it has done."""

from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from governance.models import Proposal, Task
from governance.models.indexes import first_rows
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
    agenda = agenda_of(address, now)

    def newest(rows: QuerySet[Any]) -> list[Any]:
        return list(first_rows(rows, ["-id"], latest))

    # A query for each model can stop early in its index, where one for all of them would sort.
    worked = [task for model in agenda.models(address) for task in newest(Task.objects.filter(model=model))]
    return Account(
        address,
        agenda,
        newest(Task.objects.filter(poster=address)),
        sorted(worked, key=lambda task: -task.id)[:latest],
        proposal_stories(newest(Proposal.objects.filter(proposer=address)), now),
    )
