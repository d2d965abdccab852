"""What anyone may do: settle or run whatever is due before the brain does, and draw test tokens."""

from typing import Any

from governance.archive.reviews import review_change
from governance.chain.identifiers import YES
from governance.chain.signing import RawCall
from governance.chain.units import brain, usdg
from governance.models import Change, Proposal, Task
from governance.models.decisions import Kind
from governance.models.tasks import Status
from portal.actions.plans import Action, Emits, Plan, Reaches, Refusal, Situation, Step

PRACTICE_GAS_MONEY = 5 * 10**18
_ANYONE = "Anyone may do this once its time has come. The brain usually does it first."


def _finalize(cleaned: dict[str, Any], situation: Situation) -> Plan:
    task: Task = situation.target
    if task.is_settled:
        raise Refusal(f"Task {task.number} is already settled.")
    pays = task.stands_to_be_paid
    outcome = (
        f"The worker is paid {usdg(task.payout)}" if pays else f"The poster gets back {usdg(task.bounty)}"
    )
    bond = f" The appeal bond of {usdg(task.appeal_bond)} returns." if task.status == Status.APPEALED else ""
    event = Emits("BountyPaid" if pays else "BountyRefunded", {"id": task.number})
    step = Step(f"Settle task {task.number}", situation.contracts.board.call("finalize", task.number), event)
    return Plan(f"{outcome}, and the task ends.{bond}", (step,))


def _settle(cleaned: dict[str, Any], situation: Situation) -> Plan:
    proposal, log, node = situation.target, situation.contracts.log, situation.node
    if not (number := node.read(log.call("latestOf", proposal.subject, Kind.CHANGE.value))):
        raise Refusal("Nothing has been decided yet.")
    decision = node.read(log.call("get", number))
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
    steps = []
    for (symbol, token), revert in zip(tokens.items(), reverts, strict=True):
        if revert is None:
            balance = token.call("balanceOf", situation.sender)
            steps.append(
                Step(f"Draw test {symbol}", token.call("faucet"), Reaches(balance, node.read(balance) + 1))
            )
    if not steps:
        waits = (revert.sentence for revert in reverts if revert and revert.name == "TooSoon")
        raise Refusal(next(waits, "This network's tokens have no faucet."))
    return Plan("Your account gets a day's test tokens, which are worth nothing.", tuple(steps))


FAUCET = Action("faucet", "Get test tokens", _draw, intro="On the practice network it gives gas money too.")
ACTIONS = (FINALIZE, SETTLE, EXPIRE, EXECUTE, FAUCET)
