"""An address's money: what it holds, has staked, can claim, and has earned or spent."""

from dataclasses import dataclass

from django.db.models import Count, QuerySet

from governance.chain.identifiers import worker_id
from governance.chain.network import current_network
from governance.chain.rpc import NodeError, current_node
from governance.chain.units import decimal_text
from governance.client.session import balances_of
from governance.models import Claim, Task, Worker
from governance.models.tasks import Status


@dataclass(frozen=True)
class Money:
    """Amounts are in base units, over every contract set."""

    balances: dict[str, int] | None
    """By symbol, and `gas`. None if the node did not answer."""
    is_worker: bool
    staked: int
    unstaking: int
    earned: int
    spent: int
    """The bounties of its tasks that were paid, fees included."""
    in_escrow: int
    claims: list[Claim]

    @property
    def gas(self) -> str:
        return decimal_text(self.balances["gas"] // 10**12, 6) if self.balances else ""


def money_of(address: str) -> Money:
    try:
        balances = balances_of(address, current_network(), current_node())
    except NodeError:
        balances = None
    workers = list(Worker.objects.filter(record=worker_id(address)).select_related("record"))
    posted = Task.objects.filter(poster=address)
    return Money(
        balances,
        is_worker=bool(workers),
        staked=sum(worker.staked for worker in workers),
        unstaking=sum(worker.unstaking for worker in workers),
        earned=workers[0].record.earned if workers else 0,
        spent=_bounties(posted.filter(status=Status.PAID)),
        in_escrow=_bounties(posted.unsettled()),
        claims=list(Claim.objects.filter(account=address, amount__gt=0)),
    )


def _bounties(tasks: QuerySet[Task]) -> int:
    """Added up here, since SQLite keeps wide integers as text."""
    return sum(bounty * count for bounty, count in tasks.values_list("bounty").annotate(Count("id")))
