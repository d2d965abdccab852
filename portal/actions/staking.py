"""A worker's stake and price."""

from typing import Any

from governance.chain.abi import STAKING
from governance.chain.identifiers import worker_id
from governance.chain.units import USDG, brain, duration, moment, parse_brain, parse_usdg, usdg
from governance.models import Worker
from governance.models.workers import worker_key
from portal.actions.plans import Action, ActionForm, Emits, Payment, Plan, Refusal, Situation, Step
from portal.pages.forms import UnitField

FIRST_PRICE = USDG // 5
PRICE_HELP = (
    "The judge weighs it when it hires. You are paid the whole bounty less the fee, whatever your price."
)


def mirrored_worker(situation: Situation) -> Worker | None:
    return Worker.objects.filter(id=worker_key(situation.set_number, worker_id(situation.sender))).first()


def stake_of(situation: Situation) -> dict[str, Any]:
    if not situation.contracts.has(STAKING):
        raise Refusal("This contract set has no staking.")
    return dict(situation.node.read(situation.contracts.staking.call("get", situation.sender)))


def _existing_stake(situation: Situation) -> dict[str, Any]:
    stake = stake_of(situation)
    if not stake["registered"]:
        raise Refusal("This account has never staked. Start with “Stake and apply”.")
    return stake


def stake_step(amount: int, price: int, situation: Situation) -> Step:
    return Step(
        f"Stake {brain(amount)}, at a price of {usdg(price)} for a task",
        situation.contracts.staking.call("stake", amount, price),
        Emits("Staked", {"account": situation.sender}),
        Payment(situation.contracts.brain_token, amount),
    )


def price_step(price: int, situation: Situation) -> Step:
    call = situation.contracts.staking.call("setPrice", price)
    return Step(f"Set your price to {usdg(price)}", call, Emits("PriceSet", {"account": situation.sender}))


class PriceForm(ActionForm):
    price = UnitField(parse_usdg, label="Price for a task", help_text=PRICE_HELP)

    def adapt(self) -> None:
        if worker := mirrored_worker(self.situation):
            self.initial.setdefault("price", usdg(worker.price))


class AmountForm(ActionForm):
    amount = UnitField(parse_brain, label="Amount", help_text="In BRAIN.")


class UnstakeForm(AmountForm):
    def adapt(self) -> None:
        if worker := mirrored_worker(self.situation):
            self.initial.setdefault("amount", brain(worker.staked))


def _set_price(cleaned: dict[str, Any], situation: Situation) -> Plan:
    before, price = _existing_stake(situation)["price"], cleaned["price"]
    return Plan(
        f"Your price goes from {usdg(before)} to {usdg(price)}. You are not offered for smaller bounties.",
        (price_step(price, situation),),
        obstacle="That is your price already." if price == before else "",
        awaits_input=price == before,
    )


def _add_stake(cleaned: dict[str, Any], situation: Situation) -> Plan:
    stake, amount = _existing_stake(situation), cleaned["amount"]
    description = f"Your stake goes from {brain(stake['staked'])} to {brain(stake['staked'] + amount)}."
    return Plan(description, (stake_step(amount, stake["price"], situation),))


def _unstake(cleaned: dict[str, Any], situation: Situation) -> Plan:
    stake, amount, terms = _existing_stake(situation), cleaned["amount"], situation.settings
    if not 0 < amount <= stake["staked"]:
        raise Refusal(f"Give an amount above 0, and no more than your stake of {brain(stake['staked'])}.")
    warnings = []
    if stake["staked"] - amount < terms.get("minStake", 0):
        warnings.append(f"Below a stake of {brain(terms['minStake'])}, you can no longer be hired.")
    if stake["unstaking"]:
        warnings.append(
            f"This restarts the wait for the {brain(stake['unstaking'])} that you set aside before."
        )
    description = (
        f"{brain(amount)} is set aside. You can withdraw it after {duration(terms.get('cooldown', 0))}, "
        "once no task of yours is unsettled. Until then it can still be slashed."
    )
    call = situation.contracts.staking.call("requestUnstake", amount)
    step = Step(f"Set {brain(amount)} aside", call, Emits("UnstakeRequested", {"account": situation.sender}))
    return Plan(description, (step,), tuple(warnings))


def _withdraw(cleaned: dict[str, Any], situation: Situation) -> Plan:
    stake = _existing_stake(situation)
    if not stake["unstaking"]:
        raise Refusal("Nothing is set aside. Unstake first.")
    if situation.now < stake["unlocksAt"]:
        raise Refusal(f"Your stake is locked until {moment(stake['unlocksAt'])}.")
    amount, call = brain(stake["unstaking"]), situation.contracts.staking.call("withdraw")
    step = Step(f"Withdraw {amount}", call, Emits("Withdrawn", {"account": situation.sender}))
    return Plan(f"The {amount} that you set aside returns to your account.", (step,))


SET_PRICE = Action("set-price", "Set your price", _set_price, PriceForm)
ADD_STAKE = Action("add-stake", "Add to your stake", _add_stake, AmountForm)
UNSTAKE = Action("unstake", "Unstake", _unstake, UnstakeForm)
WITHDRAW = Action("withdraw", "Withdraw your stake", _withdraw)
ACTIONS = (SET_PRICE, ADD_STAKE, UNSTAKE, WITHDRAW)
