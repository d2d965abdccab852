"""How this portal is doing, fit for anyone to read. It comes from the database, and waits for no node."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import Count, Min

from decisions.jev.endpoints import configured_endpoint
from decisions.records.verdicts import OutageCause, Verdict
from governance.chain.network import current_network
from governance.models import Audit, Cursor, Job, Transaction, VerdictCount, row_about
from governance.models.sets import Numbered
from governance.models.transactions import IN_FLIGHT, Progress

SHOWN = 10
# Recording a decision and applying it.
GAS_A_DECISION = 500_000
FEW_DECISIONS = 50


@dataclass(frozen=True)
class MirrorStatus:
    """How far the mirror has read."""

    block: int
    lag_blocks: int
    # By the plain clock: when it last held all that the node had.
    level_at: int | None
    is_behind: bool
    problem: str
    # False until the first sync ends.
    has_history: bool
    # While a long read is under way: a sentence, and its two figures.
    progress: str
    percent_read: int | None
    seconds_left: int | None


@dataclass(frozen=True)
class WaitingJobs:
    """The brain's jobs that wait for one reason."""

    note: str
    count: int
    # One of them, where it is a task, a proposal or a change.
    example: Numbered | None


@dataclass(frozen=True)
class FailedTransaction:
    function: str
    cause: str
    at: datetime
    about: Numbered | None


@dataclass(frozen=True)
class BrainStatus:
    """This install's brain: its judge, its backlog and what holds it up."""

    judge: str
    model: str
    due: int
    in_flight: int
    waits: tuple[WaitingJobs, ...]
    failures: tuple[FailedTransaction, ...]


@dataclass(frozen=True)
class GasMoney:
    """The brain's balance of the chain's own coin."""

    address: str
    wei: int
    # About how many it pays for. None where gas is free.
    decisions: int | None


@dataclass(frozen=True)
class PortalStatus:
    """The figures on `/status/`."""

    mirror: MirrorStatus
    # None where another brain decides.
    brain: BrainStatus | None
    gas_money: GasMoney | None
    # By verdict, with "unchecked" for those that wait.
    verdicts: dict[str, int]
    # Each cause that leaves a decision unverified, with how many.
    unverified: dict[OutageCause, int]
    audit: Audit


def _brain(cursor: Cursor) -> BrainStatus:
    endpoint = configured_endpoint()
    notes = Job.objects.exclude(note="").values_list("note").annotate(n=Count("pk"), first=Min("about"))
    failed = Transaction.objects.filter(progress=Progress.FAILED).exclude(error="TooEarly").defer("data")
    return BrainStatus(
        judge=endpoint.provider.label if endpoint else "",
        model=endpoint.model if endpoint else "",
        due=Job.objects.filter(due_at__lte=cursor.now).count(),
        in_flight=Transaction.objects.filter(progress__in=IN_FLIGHT).count(),
        waits=tuple(
            WaitingJobs(note, n, row_about(about)) for note, n, about in notes.order_by("-n", "note")[:SHOWN]
        ),
        failures=tuple(
            FailedTransaction(each.function, each.cause, each.changed_at, row_about(each.about))
            for each in failed.order_by("-id")[:SHOWN]
        ),
    )


def _gas_money(audit: Audit) -> GasMoney | None:
    if not audit.brain:
        return None
    cost = GAS_A_DECISION * audit.gas_price
    return GasMoney(audit.brain, audit.brain_balance, audit.brain_balance // cost if cost else None)


def current_status(cursor: Cursor | None = None) -> PortalStatus:
    cursor, audit = cursor or Cursor.load(), Audit.load()
    counted = VerdictCount.objects.in_bulk()
    counts = {verdict: row.count for verdict, row in counted.items()}
    causes = counted[Verdict.UNVERIFIED].by_cause if Verdict.UNVERIFIED in counted else {}
    block = max(cursor.block, 0)
    mirror = MirrorStatus(
        block=block,
        lag_blocks=max(cursor.head - block, 0),
        level_at=cursor.current_at or None,
        is_behind=cursor.is_behind,
        problem=cursor.problem,
        has_history=cursor.has_history,
        progress=cursor.progress,
        percent_read=cursor.percent_read,
        seconds_left=cursor.seconds_left,
    )
    return PortalStatus(
        mirror=mirror,
        brain=_brain(cursor) if current_network().operated else None,
        gas_money=_gas_money(audit),
        verdicts={str(verdict) or "unchecked": counts.get(verdict, 0) for verdict in (*Verdict, "")},
        unverified={cause: causes[cause] for cause in OutageCause if cause in causes},
        audit=audit,
    )
