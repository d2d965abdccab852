"""What each party would hold if only the judge's true answers had counted, set against what it does hold."""

from collections import Counter

from governance.archive.results import work_hash
from governance.brain.proposals import question_key
from governance.brain.tasks import opener_round
from governance.chain.identifiers import YES, worker_address
from governance.models import Ask, Proposal, Task, Worker
from governance.models.decisions import Stage
from governance.models.proposals import Bond
from governance.models.tasks import RefundReason, Status
from governance.models.workers import Standing

STEPS = ("WorkerHired", "WorkSubmitted", "WorkGraded", "Ruled", "AppealRuled")


def _true_answer(subject, stage, judged, round):
    """Whether it is a yes, and how sure. A forgery has no stored answer."""
    ask = (
        Ask.objects.filter(subject=subject, stage=stage, judged=judged, round=round)
        .exclude(record=None)
        .first()
    )
    return (ask.answer == YES, ask.confidence_bps) if ask else (False, 0)


def _missed_a_step(task):
    return (
        task.refund_reason in (RefundReason.NOT_DELIVERED, RefundReason.NOT_GRADED)
        or (task.disputed_at and not task.ruled_at)
        or (task.appealed_at and not task.appeal_ruled_at)
    )


def _verdict(task):
    """Whether the worker is paid, a confident ruling settled that, and an appeal was confidently lost."""
    yes, sure = _true_answer(task.subject, Stage.GRADE, work_hash(task), 1)
    pays, confident, appeal_lost = yes and sure >= task.grade_threshold_bps, False, False
    for stage, was_heard in ((Stage.RULING, task.ruled_at), (Stage.APPEAL, task.appeal_ruled_at)):
        yes, sure = _true_answer(task.subject, stage, work_hash(task), opener_round(task))
        if was_heard and sure >= task.rule_threshold_bps:
            pays, confident, appeal_lost = yes, True, stage == Stage.APPEAL and yes == pays
    is_appeal_unheard = task.appealed_at and not task.appeal_ruled_at
    return pays, confident and not is_appeal_unheard, appeal_lost


def _awards(world):
    """The USDG that each account should have, and how often each worker may have been slashed."""
    usdg, slashes = Counter(world.opening_usdg), Counter()
    for task in Task.objects.exclude(graded_at=None):
        is_founding = task.number <= world.founding_decisions // 2
        pays, confident, appeal_lost = (task.status == Status.PAID, 0, 0) if is_founding else _verdict(task)
        moves = [
            (pays, task.poster, task.deliverer, task.payout),
            (pays, task.poster, task.fee_recipient, task.bounty - task.payout),
            (pays and confident, task.poster, task.deliverer, task.dispute_bond),
            (appeal_lost, task.appellant, task.fee_recipient, task.appeal_bond),
        ]
        for _, payer, payee, amount in (move for move in moves if move[0]):
            usdg[payer] -= amount
            usdg[payee] += amount
        slashes[task.model] += bool(confident and not pays and task.disputed_by_model)
    return usdg, slashes


def nobody_honest_loses(world):
    """It holds on a new set only. A step may be missed if a reorg took it back after its time had passed."""
    undone = {args["id"] for name, args in world.chain.dropped_events if name in STEPS}
    for task in Task.objects.all():
        if _missed_a_step(task) and task.number not in undone:
            yield f"{task} ran out of time for a delivery or a decision."
    usdg, slashes = _awards(world)
    for account, amount in usdg.items():
        if (held := world.market.balance(account)) < amount:
            yield f"{account} holds {held} of USDG, and the judge's answers award it {amount}."
    slashed = Counter(args["account"] for name, args in world.events if name == "Slashed")
    for worker in Worker.objects.filter(house=False):
        if slashed[worker.account] > slashes[worker.model]:
            yield f"{worker_address(worker.model)} was slashed without a confident ruling against it."
        record = worker.record
        if record.accepted >= 3 and not record.house_failed and worker.standing == Standing.NEW:
            yield f"{worker.account} lost its standing to posters' refunds alone."
    for proposal in Proposal.objects.filter(state=Bond.BURNED):
        yes, sure = _true_answer(*question_key(proposal))
        if not sure or (yes and sure >= proposal.threshold_bps):
            yield f"The bond of {proposal} was burned, and the judge had not refused it."
