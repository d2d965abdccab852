"""From a plan to simulated transactions that are fit to sign, and telling when a signed one has happened."""

import re
from collections import Counter
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from django.core import signing

from decisions.keccak import keccak_hex
from governance.chain.identifiers import worker_address
from governance.chain.reverts import Revert
from governance.chain.rpc import NodeError, RateLimited, current_node
from governance.chain.units import DAY, checksum
from governance.client.trial import Trial
from governance.models import Cursor, Event, Task, row_about
from governance.models.events import position
from portal.actions.plans import Action, Emits, Plan, Reaches, Refusal, Situation, Step

BUSY = "The chain's node is busy, so this could not be checked. Try again in a few seconds."
_SALT = "portal.actions.preparing"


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

    @property
    def marks(self) -> set[str]:
        """A short hash of each sentence of the review, to tell whether it changed before the signing."""
        words = (self.plan.description, *self.plan.warnings, *(step.label for step in self.steps))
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


def _simulated(plan: Plan, situation: Situation) -> Prepared:
    steps = _with_approvals(plan, situation)
    if plan.blocker or not (steps and situation.has_sender):
        return Prepared(plan, situation, steps, blocker=plan.blocker)
    node, sender, now = situation.node, situation.sender, situation.now
    if shortfall := _shortfall(plan, situation):
        draws = node.simulate_all(
            [step.pays.token.call("faucet") for step in steps if step.pays], sender, now
        )
        return Prepared(plan, situation, steps, blocker=shortfall, faucet_helps=None in draws)
    # Without its approval a call fails in the token, but a refusal that the contract names comes sooner.
    reverts = node.simulate_all([step.call for step in steps], sender, now)
    for step, revert in zip(steps, reverts, strict=True):
        if revert and (step is steps[0] or revert.name not in ("", "Error", "TransferMismatch")):
            return Prepared(plan, situation, steps, blocker=revert.sentence)
    gas = node.dry_run([steps[0].call], sender, now)[0]
    if isinstance(gas, Revert):
        return Prepared(plan, situation, steps, blocker=gas.sentence)
    return Prepared(plan, situation, steps, gas)


def review(action: Action, cleaned: dict[str, Any], situation: Situation) -> Prepared:
    """As `prepare`, but a plan that cannot be signed is returned with its `blocker`."""
    if not (situation.has_sender or action.previews):
        raise Refusal("Connect a wallet to see what this would do.")
    try:
        return _simulated(action.plan(cleaned, situation), situation)
    except Revert as revert:
        raise Refusal(revert.sentence) from revert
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


def watch_for(prepared: Prepared) -> str:
    """A signed token that says what will show the first step to be done. The browser polls with it."""
    step, situation = prepared.steps[0], prepared.situation
    watch: dict[str, Any] = {
        "label": step.label,
        "last": len(prepared.steps) == 1,
        "ends_at": prepared.plan.ends_at,
    }
    if isinstance(step.until, Emits):
        after = situation.node.block().number
        watch |= {"event": asdict(step.until), "set": situation.set_number, "after": after}
    else:
        view = step.until.view
        watch |= {"view": {"to": view.to, "data": "0x" + view.data.hex()}, "amount": step.until.amount}
    return signing.dumps(watch, salt=_SALT)


def read_watch(token: str) -> dict[str, Any]:
    """Open a token that `watch_for` signed. Raises `BadSignature`."""
    return dict(signing.loads(token, salt=_SALT, max_age=7 * DAY))


def _page_of(event: Event) -> str:
    kind, _, key = event.about.partition(":")
    if kind == "worker":
        return f"/workers/{worker_address(key.partition(':')[2])}/"
    row = row_about(event.about)
    return row.get_absolute_url() if row else "/"


def page_when_done(watch: dict[str, Any]) -> str | None:
    """The page to end on, or None while the step has not happened. Raises `NodeError`."""
    if "view" in watch:
        reached = int(current_node().request("eth_call", watch["view"], "latest"), 16) >= watch["amount"]
        return (watch["ends_at"] or "/") if reached else None
    name, args = watch["event"]["name"], watch["event"]["args"]
    later = Event.objects.filter(id__gte=position(watch["after"] + 1), set_number=watch["set"], name=name)
    for event in later.order_by("id"):
        if args.items() <= event.args.items():
            return str(watch["ends_at"] or _page_of(event))
    return None


def has_succeeded(transaction_hash: str) -> bool | None:
    """Whether the transaction succeeded. None until it is mined. Raises `NodeError`."""
    if not re.fullmatch("0x[0-9a-fA-F]{64}", transaction_hash):
        return None
    receipt = current_node().receipts([transaction_hash])[0]
    return receipt.succeeded if receipt else None
