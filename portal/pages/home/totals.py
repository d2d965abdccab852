"""The network's totals, over every contract set. Nothing is counted, so they cost the same at any size."""

from dataclasses import dataclass

from governance.chain.network import current_network
from governance.models import Decision, Total
from governance.models.tasks import UNSETTLED, Status


@dataclass(frozen=True)
class Totals:
    tasks: int
    tasks_under_way: int
    tasks_paid: int
    tasks_refunded: int
    decisions: int
    # In base units of USDG.
    paid: int
    escrow: int
    fees: int


def network_totals() -> Totals:
    sums = dict(Total.objects.values_list("name", "value"))
    by_status = {status: sums.get(f"status:{status.value}", 0) for status in Status}
    # Each set numbers its decisions from 1, so its last one says how many there are.
    latest = (
        Decision.objects.filter(Decision.of_set(number + 1)).only("id").last()
        for number in range(len(current_network().sets))
    )
    return Totals(
        tasks=sum(by_status.values()),
        tasks_under_way=sum(by_status[status] for status in UNSETTLED),
        tasks_paid=by_status[Status.PAID],
        tasks_refunded=by_status[Status.REFUNDED],
        decisions=sum(decision.number for decision in latest if decision),
        paid=sums.get("paid", 0),
        escrow=sums.get("escrow", 0),
        fees=sums.get("fees", 0),
    )
