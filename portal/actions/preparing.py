"""From a plan to simulated transactions that are fit to sign."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from decisions.keccak import keccak_hex
from governance.chain.reverts import Revert
from governance.chain.rpc import NodeError, RateLimited
from governance.chain.units import checksum
from governance.client.trial import Trial
from governance.models import Cursor, Task
from governance.models.tasks import Status
from governance.problems.finding import current_problems
from portal.actions.plans import Action, ActionForm, Plan, Reaches, Refusal, Situation, Step

BUSY = "The chain's node is busy, so this could not be checked. Try again in a few seconds."
_TOKEN_FAILURES = ("", "Error", "TransferMismatch")
_LACKS_THE_SEAT = ("NotAdmin", "NotAllowed", "NotGuardian", "NotOwner", "NotSafe")
_STANDING = {
    Status.OPEN: "Nobody is hired for task {}",
    Status.HIRED: "A worker has been hired for task {} and has yet to deliver",
    Status.SUBMITTED: "The work for task {} has already been delivered",
    Status.GRADED: "The work for task {} has already been delivered and graded",
    Status.DISPUTED: "The work for task {} has already been delivered, and its grade disputed",
    Status.RULED: "The work for task {} has already been delivered and ruled on",
    Status.APPEALED: "The work for task {} has already been delivered, and its ruling appealed",
    Status.PAID: "The work for task {} has already been delivered and paid",
    Status.REFUNDED: "Task {} has already been refunded",
}


@dataclass(frozen=True)
class Prepared:
    """A plan that has been checked against the chain for one sender."""

    plan: Plan
    situation: Situation
    steps: tuple[Step, ...]
    """The plan's steps, each after the approval that it still needs. Only the first has been simulated.

    Prepare the action again once that one is mined.
    """
    gas: int | None = None
    """A limit for the first step. A wallet's own estimate uses the last block's time, which may be stale."""
    blocker: str = ""
    """Why it cannot be signed. The plan is still worth showing."""
    faucet_helps: bool = False

    @cached_property
    def trial(self) -> Trial | None:
        """Only of work that this sender could deliver now, so the sandbox is lent for nothing else."""
        return self.plan.trial() if self.plan.trial and not self.blocker else None

    def marks(self, form: ActionForm) -> set[str]:
        """A short hash of each entry and sentence of the review, to tell if any changes before signing."""
        words = (self.plan.description, *self.plan.warnings, *(step.label for step in self.steps))
        words += tuple(f"{name}={value!r}" for name, value in form.entries.items())
        if (signing := self.plan.signing) and signing.method != "personal_sign":
            # The review shows its hash, to be checked on a hardware wallet.
            words += (signing.message,)
        sender = self.situation.sender
        return {keccak_hex(f"{sender} {each}".encode(errors="replace"))[2:18] for each in words}

    def transaction(self, step: Step) -> dict[str, str]:
        """The step as `eth_sendTransaction` takes it."""
        fields = {
            "chainId": hex(self.situation.network.chain_id),
            "from": checksum(self.situation.sender),
            "to": checksum(step.call.to),
            "data": "0x" + step.call.data.hex(),
            "value": "0x0",
        }
        return fields | ({"gas": hex(self.gas)} if self.gas and step is self.steps[0] else {})


def _with_approvals(plan: Plan, situation: Situation) -> tuple[Step, ...]:
    steps = []
    for step in plan.steps:
        if step.pays and step.pays.amount:
            token, amount, spender = step.pays.token, step.pays.amount, step.call.to
            allowance = token.call("allowance", situation.sender, spender)
            if situation.node.read(allowance) < amount:
                label = f"Let {step.call.function.contract} take exactly {step.pays.in_words(amount)}"
                steps.append(Step(label, token.call("approve", spender, amount), Reaches(allowance, amount)))
        steps.append(step)
    return tuple(steps)


def _shortfall(plan: Plan, situation: Situation) -> str:
    needed: Counter[str] = Counter()
    payments = {step.pays.token.address: step.pays for step in plan.steps if step.pays}
    for step in plan.steps:
        if step.pays:
            needed[step.pays.token.address] += step.pays.amount
    for token, payment in payments.items():
        held = situation.node.read(payment.token.call("balanceOf", situation.sender))
        if held < needed[token]:
            return (
                f"This takes {payment.in_words(needed[token])}, "
                f"and your account holds {payment.in_words(held)}."
            )
    return ""


def _simulated(action: Action, plan: Plan, situation: Situation) -> Prepared:
    steps = _with_approvals(plan, situation)
    if plan.blocker or not (steps and situation.has_sender):
        return Prepared(plan, situation, steps, blocker=plan.blocker)
    node, sender, now = situation.node, situation.sender, situation.now
    # Without its approval or its tokens a call fails in the token, but a refusal that the contract names
    # comes sooner, and no balance would mend it.
    reverts = node.simulate_all([step.call for step in steps], sender, now)
    refused = next((each for each in reverts if each and each.name not in _TOKEN_FAILURES), None)
    if not refused and (shortfall := _shortfall(plan, situation)):
        draws = node.simulate_all(
            [step.pays.token.call("faucet") for step in steps if step.pays], sender, now
        )
        return Prepared(plan, situation, steps, blocker=shortfall, faucet_helps=None in draws)
    outcome = refused or reverts[0] or node.dry_run([steps[0].call], sender, now)[0]
    if not isinstance(outcome, Revert):
        return Prepared(plan, situation, steps, outcome)
    if action.previews and outcome.name not in _LACKS_THE_SEAT:
        return Prepared(plan, situation, steps, blocker=outcome.sentence)
    # Terms that this sender cannot have are not shown as if it could.
    raise outcome


def _in_words(revert: Revert, situation: Situation) -> str:
    """The board says only that a task is at another step, so it is asked which. The mirror may be behind."""
    if revert.name == "BadStatus" and isinstance(task := situation.target, Task):
        with suppress(NodeError, Revert):
            status = situation.node.read(situation.contracts.board.call("get", task.number))["status"]
            if standing := _STANDING.get(status):
                return f"{standing.format(task.number)}, so this cannot be done now."
    return revert.sentence


def _with_stoppage(action: Action, plan: Plan) -> Plan:
    """The plan, with a warning first if it needs a decision and the brain can make none."""
    problems = current_problems() if action.while_undecided else []
    if stoppage := next((each for each in problems if each.stops_decisions), None):
        return replace(plan, warnings=(f"{stoppage.sentence} {action.while_undecided}", *plan.warnings))
    return plan


def review(action: Action, cleaned: dict[str, Any], situation: Situation) -> Prepared:
    """As `prepare`, but a plan that cannot be signed is returned with its `blocker`."""
    if not (situation.has_sender or action.previews):
        raise Refusal("Connect a wallet to see what this would do.")
    try:
        return _simulated(action, _with_stoppage(action, action.plan(cleaned, situation)), situation)
    except Revert as revert:
        raise Refusal(_in_words(revert, situation)) from revert
    except Refusal as refusal:
        if isinstance(situation.target, Task) and (progress := Cursor.load().progress):
            raise Refusal(f"{refusal} That goes by the history read so far. {progress}") from refusal
        raise
    except RateLimited as error:
        raise Refusal(BUSY) from error
    except NodeError as error:
        raise Refusal(f"This cannot be checked against the chain just now. {error}") from error


def prepare(action: Action, cleaned: dict[str, Any], situation: Situation) -> Prepared:
    """Plan the action and simulate it at chain time. Raises `Refusal` unless it is fit to sign."""
    prepared = review(action, cleaned, situation)
    if not situation.has_sender:
        raise Refusal("Connect a wallet first.")
    if prepared.blocker:
        raise Refusal(prepared.blocker)
    return prepared
