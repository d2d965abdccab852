"""What anyone may do: settle or run whatever is due before the brain does, claim, and draw test tokens."""

from typing import Any

from governance.archive.reviews import review_change
from governance.chain.abi import BOARD, BONDS
from governance.chain.identifiers import YES
from governance.chain.signing import RawCall
from governance.chain.units import brain, checksum, moment, parse_address
from governance.deployment.plan import FAUCET_DRAW
from governance.models import Change, Claim, Proposal, Task
from governance.models.decisions import Kind
from portal.actions.plans import Action, ActionForm, Emits, Plan, Reaches, Refusal, Situation, Step
from portal.presenters.task_state import ending_of
from portal.presenters.task_timeline import events_of, fate_of_appeal_bond
from portal.web.forms import UnitField

PRACTICE_GAS_MONEY = 5 * 10**18
_ANYONE = "Anyone may do this once its time has come. The brain usually does it first."


def _finalize(cleaned: dict[str, Any], situation: Situation) -> Plan:
    task: Task = situation.target
    if task.is_settled:
        raise Refusal(f"Task {task.number} is already settled.")
    if task.needs_reopening:
        raise Refusal(f"Task {task.number} rests on a void decision, so it must be reopened instead.")
    event = Emits("BountyPaid" if task.stands_to_be_paid else "BountyRefunded", {"id": task.number})
    step = Step(f"Settle task {task.number}", situation.contracts.board.call("finalize", task.number), event)
    return Plan(
        f"The task ends: {ending_of(task)}. {fate_of_appeal_bond(task, events_of(task))}".strip(), (step,)
    )


def _reopen(cleaned: dict[str, Any], situation: Situation) -> Plan:
    task: Task = situation.target
    if not task.needs_reopening:
        raise Refusal(f"Task {task.number} rests on no void decision.")
    call = situation.contracts.board.call("reopen", task.number)
    description = (
        "The task goes back to before its first void decision, and is decided again. The bonds of the steps "
        "that are undone return."
    )
    return Plan(
        description, (Step(f"Reopen task {task.number}", call, Emits("Reopened", {"id": task.number})),)
    )


class ClaimForm(ActionForm):
    account = UnitField(parse_address, label="For", help_text="Empty means your own account.", required=False)


def _claim(cleaned: dict[str, Any], situation: Situation) -> Plan:
    contracts, account = situation.contracts, cleaned["account"] or situation.sender
    keepers = [name for name in (BOARD, BONDS) if contracts.features.claims and contracts.has(name)]
    owed = situation.node.read_all([contracts.contract(name).call("owed", account) for name in keepers])
    claims = [
        Claim(set_number=situation.set_number, contract=name, account=account, amount=amount)
        for name, amount in zip(keepers, owed, strict=True)
        if amount
    ]
    if not claims:
        raise Refusal(f"Nothing is kept for {checksum(account)} to claim.")
    return Plan(
        f"What the token refused to pay {checksum(account)} is sent to it again. It can go nowhere else, and "
        "stays kept for as long as the token refuses.",
        tuple(Step(f"Claim {it.in_words}", it.call, Emits("Claimed", {"account": account})) for it in claims),
        ends_at=f"/accounts/{account}/",
    )


def _settle(cleaned: dict[str, Any], situation: Situation) -> Plan:
    proposal, log, node = situation.target, situation.contracts.log, situation.node
    if not (number := node.read(log.call("latestOf", proposal.subject, Kind.CHANGE.value))):
        raise Refusal("Nothing has been decided yet.")
    decision = node.read(log.call("get", number))
    if (standing := proposal.standing_decision) and situation.now < standing.settles_at:
        raise Refusal(
            f"No bond moves so soon after its decision. Come back at {moment(standing.settles_at)}."
        )
    adopted = decision["answer"] == YES and decision["confidenceBps"] >= proposal.threshold_bps
    fate = "returns to the proposer" if adopted else "is burned"
    call = situation.contracts.bonds.call("settle", proposal.number, number)
    step = Step("Settle the bond", call, Emits("Settled", {"id": proposal.number}))
    return Plan(f"Under decision {number}, the bond of {brain(proposal.bond)} {fate}.", (step,))


def _expire(cleaned: dict[str, Any], situation: Situation) -> Plan:
    proposal: Proposal = situation.target
    call = situation.contracts.bonds.call("expire", proposal.number)
    step = Step("Return the bond", call, Emits("Expired", {"id": proposal.number}))
    return Plan(
        f"With nothing decided in time, the bond of {brain(proposal.bond)} returns to the proposer.", (step,)
    )


def _execute(cleaned: dict[str, Any], situation: Situation) -> Plan:
    change: Change = situation.target
    reviewed = review_change(change, situation.now).review
    call = situation.contracts.executor.call("execute", change.number)
    step = Step(f"Run change {change.number}", call, Emits("Executed", {"changeId": change.number}))
    description = f"{reviewed.title}. This takes effect at once, and can no longer be vetoed."
    return Plan(description, (step,), reviewed.breaches)


FINALIZE = Action("finalize", "Finalize the task", _finalize, target=Task, intro=_ANYONE)
REOPEN = Action("reopen", "Reopen the task", _reopen, target=Task, intro=_ANYONE)
CLAIM = Action("claim", "Claim a kept payment", _claim, ClaimForm, intro="Anyone may send it for its owner.")
SETTLE = Action("settle", "Settle the bond", _settle, target=Proposal, intro=_ANYONE)
EXPIRE = Action("expire", "Return the bond", _expire, target=Proposal, intro=_ANYONE)
EXECUTE = Action("execute", "Run the change", _execute, target=Change, intro=_ANYONE)


def _give_gas_money(situation: Situation) -> None:
    """A new key cannot pay for even the faucet's transaction, so a practice account sends it some at once.

    A transfer, and not a cheat code, so that it is there again when the practice chain is replayed.
    """
    network, node = situation.network, situation.node
    if network.practice and node.balance(situation.sender) < PRACTICE_GAS_MONEY // 5:
        node.transact_unlocked(RawCall(situation.sender), network.accounts["admin"], PRACTICE_GAS_MONEY)


def _draw(cleaned: dict[str, Any], situation: Situation) -> Plan:
    node, contracts = situation.node, situation.contracts
    _give_gas_money(situation)
    tokens = {"USDG": situation.network.usdg_token}
    if contracts.has("BRAIN"):
        tokens["BRAIN"] = contracts.brain_token
    reverts = node.simulate_all(
        [token.call("faucet") for token in tokens.values()], situation.sender, situation.now
    )
    # The size of a draw is known only for the tokens that a practice network deploys.
    amount = f"{FAUCET_DRAW:,} " if situation.network.practice else ""
    steps = []
    for (symbol, token), revert in zip(tokens.items(), reverts, strict=True):
        if revert is None:
            balance = token.call("balanceOf", situation.sender)
            until = Reaches(balance, node.read(balance) + 1)
            steps.append(Step(f"Draw {amount}test {symbol}", token.call("faucet"), until))
    if not steps:
        waits = (revert.sentence for revert in reverts if revert and revert.name == "TooSoon")
        raise Refusal(next(waits, "This network's tokens have no faucet."))
    description = "Your account gets a day's test tokens, which are worth nothing."
    if situation.network.practice:
        gas = f"{PRACTICE_GAS_MONEY // 10**18} test ETH"
        description += f" If it was short of gas money, it has just been sent {gas}, with nothing to sign."
    return Plan(description, tuple(steps))


FAUCET = Action("faucet", "Get test tokens", _draw, intro="On the practice network it gives gas money too.")
ACTIONS = (FINALIZE, REOPEN, CLAIM, SETTLE, EXPIRE, EXECUTE, FAUCET)
