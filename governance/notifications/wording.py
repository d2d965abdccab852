"""What people are told of each event. An event with no entry in `WORDINGS` is told to nobody.

The words are ours alone, and are made only from an event's public arguments and its row's terms. So none
holds a stranger's text, a result, or anything made from one.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from governance.archive.statements import open_hearing
from governance.chain.abi import BOARD, BONDS, EXECUTOR, LOG, STAKING
from governance.chain.units import brain, checksum, moment, usdg
from governance.models import Decision, FeedEntry, Proposal, Task
from governance.models.decisions import Outcome
from governance.models.sets import row_id
from governance.models.tasks import RefundReason, Status


@dataclass(frozen=True)
class Occasion:
    """An event, as one reader meets it."""

    entry: FeedEntry
    row: Any
    """The task, proposal or change that it is about, if any."""
    reader: str

    def __getitem__(self, argument: str) -> Any:
        return self.entry.args[argument]

    def amount(self, argument: str) -> str:
        return usdg(int(self[argument]))

    def who(self, argument: str) -> str:
        return "you" if self[argument] == self.reader else checksum(self[argument])

    @property
    def is_worker(self) -> bool:
        return self.reader == self.entry.other_party

    @property
    def name(self) -> str:
        """As in `task 7`."""
        return str(self.row).lower()


Words = tuple[str, str] | None
"""A headline and its detail, or None if this reader need not hear."""

_REFUNDS: dict[int, str] = {
    RefundReason.NOT_HIRED: "Nobody was hired.",
    RefundReason.NOT_DELIVERED: "The work was not delivered in time.",
    RefundReason.NOT_GRADED: "The work was not graded in time.",
    RefundReason.REJECTED: "The work was rejected, and that grade stood.",
    RefundReason.RULED_FOR_THE_POSTER: "The dispute was ruled for the poster.",
}
_DECIDED: dict[str, tuple[str, str]] = {
    Outcome.ADOPTED: ("was adopted", "Its call waits behind the timelock before it runs."),
    Outcome.KEPT: ("was not adopted", "Things stay as they are."),
    Outcome.ALLOWED: ("was allowed", "The worker can be hired once the change has passed the timelock."),
    Outcome.REFUSED: ("was refused", ""),
}


def _hired(it: Occasion) -> Words:
    if it.is_worker:
        return f"You were hired for {it.name}", f"It pays {usdg(it.row.payout)} if it is accepted."
    return f"A worker was hired for {it.name}", ""


def _graded(it: Occasion) -> Words:
    grade = "accepted" if it["accepted"] else "rejected"
    return f"{'Your' if it.is_worker else 'The'} work on {it.name} was {grade}", ""


def _ruled(it: Occasion) -> Words:
    contest = "dispute" if it.entry.kind == "Ruled" else "appeal"
    if not it["confident"]:
        return f"The {contest} on {it.name} changed nothing", "The judge was not sure enough."
    return f"The {contest} on {it.name} was ruled for the {'worker' if it['paid'] else 'poster'}", ""


def _paid(it: Occasion) -> Words:
    payout = usdg(int(it["bounty"]) - int(it["fee"]))
    if it.is_worker:
        return f"You were paid {payout} for {it.name}", ""
    return f"{it.row} was paid", f"The worker's payout is {payout}."


def _refunded(it: Occasion) -> Words:
    reason = _REFUNDS.get(int(it["reason"]), "")
    return f"{it.row} was refunded", f"{reason} {it.amount('amount')} goes back to {it.who('poster')}."


def _decided(it: Occasion) -> Words:
    # A decision on a task is told by the event that applies it.
    if not isinstance(it.row, Proposal):
        return None
    decision = Decision.objects.filter(id=row_id(it.entry.set_number, int(it["id"]))).first()
    if not decision or decision.outcome not in _DECIDED:
        return None
    outcome, detail = _DECIDED[decision.outcome]
    return f"{it.row} {outcome}", detail


def _bond_settled(it: Occasion) -> Words:
    bond = "dispute" if it.entry.kind == "DisputeBondSettled" else "appeal"
    return f"The {bond} bond on {it.name} was settled", f"{it.amount('bond')} goes to {it.who('to')}."


def _kept(it: Occasion) -> Words:
    if it["account"] != it.reader:
        return None
    return (
        "A payment is waiting for you to claim it",
        "The token refused the transfer, so it is kept for you. Your account's page has the claim.",
    )


WORDINGS: dict[tuple[str, str], Callable[[Occasion], Words]] = {
    (BOARD, "WorkerHired"): _hired,
    (BOARD, "WorkSubmitted"): lambda it: None if it.is_worker else (f"Work on {it.name} was delivered", ""),
    (BOARD, "WorkGraded"): _graded,
    (BOARD, "GradeDisputed"): lambda it: (f"The grade of {it.name} was disputed", f"By {it.who('opener')}."),
    (BOARD, "Ruled"): _ruled,
    (BOARD, "Appealed"): lambda it: (f"The ruling on {it.name} was appealed", f"By {it.who('appellant')}."),
    (BOARD, "AppealRuled"): _ruled,
    (BOARD, "BountyPaid"): _paid,
    (BOARD, "BountyRefunded"): _refunded,
    (BOARD, "Declined"): lambda it: (f"The hire for {it.name} was declined", ""),
    (BOARD, "Reopened"): lambda it: (
        f"{it.row} was reopened",
        "A decision on it was voided, and is made again.",
    ),
    (BOARD, "DisputeBondSettled"): _bond_settled,
    (BOARD, "AppealBondSettled"): _bond_settled,
    (BOARD, "PayoutKept"): _kept,
    (BONDS, "PayoutKept"): _kept,
    (STAKING, "PayoutKept"): _kept,
    (BOARD, "WorkerAllowedSet"): lambda it: (
        f"You are {'now' if it['allowed'] else 'not'} allowed to work",
        "",
    ),
    (STAKING, "Slashed"): lambda it: (f"{brain(int(it['amount']))} of your stake was burned", ""),
    (LOG, "Recorded"): _decided,
    (BONDS, "Settled"): lambda it: (
        f"The bond of {it.name} was {'returned' if it['adopted'] else 'burned'}",
        "",
    ),
    (BONDS, "Expired"): lambda it: (f"{it.row} ended undecided", "Its bond was returned."),
    (EXECUTOR, "Queued"): lambda it: (f"{it.row} was queued", f"It can run from {moment(int(it['eta']))}."),
    (EXECUTOR, "Executed"): lambda it: (f"{it.row} has run", ""),
    (EXECUTOR, "AmendmentApproved"): lambda it: (f"The guardian approved {it.name}, an amendment", ""),
    (EXECUTOR, "ChangeVetoed"): lambda it: (f"{it.row} was vetoed", "The same call may be proposed again."),
    (EXECUTOR, "Vetoed"): lambda it: (f"{it.row} was vetoed", ""),
}


def next_move(task: Task, reader: str, worker: str, now: int) -> tuple[str, int] | None:
    """What the reader may do, as in `deliver the work`, and its last second. None if there is nothing."""
    if hearing := open_hearing(task, now):
        move = f"answer the statement that came with the {hearing.contest}"
        return (move, hearing.ends_at) if reader == hearing.respondent else None
    move, ends = _move_on_chain(task, reader, worker), task.step_ends_at
    return (move, ends) if move and ends and now <= ends else None


def _move_on_chain(task: Task, reader: str, worker: str) -> str:
    if task.status == Status.HIRED:
        return "deliver the work" if reader == worker else ""
    if reader != (task.poster if task.stands_to_be_paid else worker):
        return ""
    if task.status == Status.GRADED:
        return "dispute the grade"
    return "appeal the ruling" if task.status == Status.RULED else ""
