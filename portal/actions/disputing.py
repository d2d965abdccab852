"""Contesting a grade, and then the ruling on it."""

from collections.abc import Iterator
from typing import Any

from decisions.documents import statements
from decisions.records.derivation import name_tests
from governance.chain.identifiers import worker_address
from governance.chain.pauses import is_paused
from governance.chain.units import brain, percent, share, usdg
from governance.models import Task
from governance.models.decisions import Kind
from governance.models.tasks import Status
from portal.actions.plans import Action, Emits, Payment, Plan, Refusal, Situation, Step
from portal.actions.statements import StatementForm, with_statement
from portal.presenters.decisions import present_decision
from portal.presenters.judges import Judge, Source, is_practice_judge_next, second_grader_of
from portal.presenters.practice_judge import brief_needs_key
from portal.presenters.sealed import sealed_dispute_terms
from portal.presenters.tasks import brief_of


def _grader(task: Task) -> Judge:
    """From the grade's public record, which says which test failed even while the work is withheld."""
    grade = task.decisions.filter(kind=Kind.GRADE, applied_event__isnull=False).first()
    return present_decision(grade).judge if grade else Judge(Source.UNKNOWN)


def _why_hopeless(situation: Situation, *, by_poster: bool) -> Iterator[str]:
    task: Task = situation.target
    grader = _grader(task)
    if grader.sealed_alone:
        if not by_poster and is_practice_judge_next(task):
            yield "This cannot be won here. The practice judge is never sure what a brief asked for."
    elif not by_poster and (test := name_tests(grader.failed_tests)):
        yield (
            f"This cannot be won. The work failed the task's {test}, and such work is refused at every stage."
        )
    elif is_practice_judge_next(task) and (brief := brief_of(task)[0]) and brief_needs_key(brief):
        yield "This cannot be won here. The practice judge is never sure about work that has no checks."
    if is_paused(situation.settings, situation.now):
        clock = "has stopped" if task.contracts.features.pause_stops_clocks else "keeps running"
        yield f"The board is paused. No ruling is applied while that lasts, and the clock {clock}."


def _slash(situation: Situation) -> tuple[int, str]:
    """What a slash would burn of the sender's stake, and a warning of it."""
    staking = situation.contracts.staking
    views = [staking.call("get", situation.sender), staking.call("slashBps"), staking.call("minStake")]
    stake, rate, minimum = situation.node.read_all(views)
    left = stake["staked"] - share(stake["staked"], rate)
    burned = stake["staked"] - left + share(stake["unstaking"], rate)
    if situation.contracts.features.confident_slashing:
        warning = f"If a confident ruling refunds the poster, {brain(burned)} of your stake is burned."
    else:
        warning = (
            f"If you end up unpaid, {brain(burned)} of your stake is burned. An unsure ruling keeps a "
            "rejection, so it slashes you too."
        )
    if left < minimum <= stake["staked"]:
        warning += (
            f" That leaves {brain(left)}, below the minimum of {brain(minimum)}, and you are not hired until "
            "you top it up."
        )
    return burned, warning


def _refuse_if_void(task: Task) -> None:
    if task.needs_reopening:
        raise Refusal("The admin voided the decision, so there is nothing to contest. It is decided again.")


def _dispute(cleaned: dict[str, Any], situation: Situation) -> Plan:
    task: Task = situation.target
    _refuse_if_void(task)
    if task.status != Status.GRADED:
        raise Refusal(
            f"Only a grade can be disputed, once, and this task is {Status(task.status).label.lower()}."
        )
    by_poster = situation.sender == task.poster and (task.accepted or situation.sender != task.deliverer)
    risks_stake = (
        not by_poster and situation.sender == worker_address(task.model) and task.dispute_risks_stake
    )
    slash, slash_warning = _slash(situation) if risks_stake else (0, "")
    bond = task.bond_to_dispute if by_poster and situation.sender != task.deliverer else 0
    warnings = list(_why_hopeless(situation, by_poster=bool(by_poster)))
    if by_poster != task.accepted:
        warnings = ["The grade is in your favour. A dispute can only delay it or turn it against you."]
    elif not by_poster and _grader(task).sealed_alone:
        warnings.insert(0, sealed_dispute_terms(task))
    if bond:
        warnings.append(
            f"You put up a bond of {usdg(bond)}. It goes to the worker if a confident ruling upholds the "
            "work, and otherwise it returns."
        )
    if slash:
        warnings.append(slash_warning)
    description = (
        f"The judge reads the work again, and rules on who gets the {usdg(task.bounty)}. A ruling that is "
        f"less than {percent(task.rule_threshold_bps)} sure keeps the grade, which "
        f"{'accepted' if task.accepted else 'rejected'} the work."
    )
    call = situation.contracts.board.call("dispute", task.number)
    payment = Payment(situation.network.usdg_token, bond) if bond else None
    step = Step(
        f"Dispute the grade of task {task.number}", call, Emits("GradeDisputed", {"id": task.number}), payment
    )
    at_risk = brain(slash) if slash else usdg(bond) if bond else "Only gas"
    stakes = {"win": task.bounty if by_poster else task.payout, "lose": at_risk}
    plan = Plan(description, (step,), tuple(warnings), details=stakes)
    return with_statement(plan, statements.DISPUTE, cleaned, situation)


def _appeal(cleaned: dict[str, Any], situation: Situation) -> Plan:
    task: Task = situation.target
    _refuse_if_void(task)
    if task.status != Status.RULED:
        raise Refusal(
            f"Only a ruling can be appealed, once, and this task is {Status(task.status).label.lower()}."
        )
    if not task.can_be_appealed:
        raise Refusal("This ruling is final. The task settles an hour after it.")
    by_poster, bond = bool(task.ruling_pays), task.bond_to_appeal
    second = second_grader_of(task.contracts, task)
    panel = f" A second grader, {second}, has an equal say." if second else ""
    description = (
        f"The judge is asked the ruling's question once more.{panel} If the answer goes the other way and "
        f"is at least {percent(task.rule_threshold_bps)} sure, the ruling is reversed and your bond returns. "
        "If it is unsure, the ruling stands and your bond returns. If it is sure of the same answer, you "
        f"lose the {usdg(bond)}."
    )
    step = Step(
        f"Appeal, with a bond of {usdg(bond)}",
        situation.contracts.board.call("appeal", task.number),
        Emits("Appealed", {"id": task.number}),
        Payment(situation.network.usdg_token, bond),
    )
    warnings = list(_why_hopeless(situation, by_poster=by_poster))
    if task.ruling_confident and not (warnings or cleaned["statement"]):
        warnings.append("The ruling was confident, and the same question seldom gets another answer.")
    at_risk = usdg(bond + task.dispute_bond if by_poster else bond)
    if by_poster and task.dispute_bond:
        warnings.append(
            f"If a confident ruling for the worker stands at the end, your dispute bond of "
            f"{usdg(task.dispute_bond)} goes to the worker."
        )
    elif not by_poster and task.disputed_by_model and task.dispute_risks_stake:
        slash, slash_warning = _slash(situation)
        if slash:
            warnings.append(slash_warning)
            at_risk += f" and {brain(slash)}"
    stakes = {"win": task.bounty if by_poster else task.payout, "lose": at_risk}
    plan = Plan(description, (step,), tuple(warnings), details=stakes)
    return with_statement(plan, statements.APPEAL, cleaned, situation)


DISPUTE = Action(
    "dispute",
    "Dispute the grade",
    _dispute,
    StatementForm,
    Task,
    summary="actions/stakes.html",
    while_undecided="With no ruling in time, the grade stands.",
)
APPEAL = Action(
    "appeal",
    "Appeal the ruling",
    _appeal,
    StatementForm,
    Task,
    summary="actions/stakes.html",
    while_undecided="With no new ruling in time, the first one stands.",
)
ACTIONS = (DISPUTE, APPEAL)
