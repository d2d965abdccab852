"""Becoming a worker, and a worker's stake and price."""

from typing import Any

from django import forms

from decisions.documents.proposal import APPLICATION_LIMITS, ApplicationText
from decisions.questions.change import application_question
from governance.chain.abi import STAKING
from governance.chain.identifiers import worker_id
from governance.chain.units import (
    BRAIN_DECIMALS,
    USDG,
    brain,
    duration,
    moment,
    parse_brain,
    parse_usdg,
    percent,
    usdg,
)
from governance.constitution.catalogue import SET_WORKER_ALLOWED
from governance.constitution.decoding import DecodedCall, encode_call
from governance.models import Worker
from governance.models.workers import worker_key
from portal.actions.plans import (
    BOND_RETURNS,
    Action,
    ActionForm,
    Emits,
    Payment,
    Plan,
    Refusal,
    Situation,
    Step,
)
from portal.actions.proposing import bond_for, bonded_step, check_text, is_shut, open_proposal, queued_change
from portal.presenters.names import current_names
from portal.web.forms import TextField, UnitField

FIRST_PRICE = USDG // 5
PRICE_HELP = (
    "You are not offered for a bounty below it, and the judge weighs it when it hires. You are paid the"
    " whole bounty less the fee."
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


class AddStakeForm(AmountForm):
    def adapt(self) -> None:
        worker, minimum = mirrored_worker(self.situation), self.situation.settings.get("minStake", 0)
        if worker and worker.staked < minimum:
            self.initial.setdefault("amount", brain(minimum - worker.staked))
            self.fields["amount"].help_text = f"In BRAIN. You are hired only with {brain(minimum)} in all."


class UnstakeForm(AmountForm):
    def adapt(self) -> None:
        if worker := mirrored_worker(self.situation):
            self.initial.setdefault("amount", brain(worker.staked))


def _set_price(cleaned: dict[str, Any], situation: Situation) -> Plan:
    before, price = _existing_stake(situation)["price"], cleaned["price"]
    return Plan(
        f"Your price goes from {usdg(before)} to {usdg(price)}. You are not offered for smaller bounties.",
        (price_step(price, situation),),
        blocker="That is your price already." if price == before else "",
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
ADD_STAKE = Action("add-stake", "Add to your stake", _add_stake, AddStakeForm)
UNSTAKE = Action("unstake", "Unstake", _unstake, UnstakeForm)
WITHDRAW = Action("withdraw", "Withdraw your stake", _withdraw)


class JoinForm(ActionForm):
    name = forms.CharField(
        label="Name", required=False, help_text="What posters and the judge will call you."
    )
    about = TextField(
        label="What you do",
        required=False,
        help_text=(
            f"The judge reads this now, and again at every hire. "
            f"At most {APPLICATION_LIMITS['about']} characters."
        ),
    )
    stake = UnitField(parse_brain, label="Stake", help_text="In all, with whatever you have staked already.")
    price = UnitField(parse_usdg, label="Price for a task", help_text=PRICE_HELP)

    def adapt(self) -> None:
        worker, minimum = mirrored_worker(self.situation), self.situation.settings.get("minStake", 0)
        self.initial.setdefault("stake", brain(max(minimum, worker.staked if worker else 0)))
        self.initial.setdefault("price", usdg(worker.price if worker and worker.staked else FIRST_PRICE))

    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"]
        if name and (refusal := current_names().why_refused(name, self.situation.sender)):
            raise forms.ValidationError(refusal)
        return name

    def clean(self) -> dict[str, Any]:
        cleaned, minimum = self.cleaned_data, max(self.situation.settings.get("minStake", 0), 1)
        if cleaned.get("stake", minimum) < minimum:
            self.add_error("stake", f"It must be at least {brain(minimum)}.")
        check_text(ApplicationText(cleaned.get("name") or "-", cleaned.get("about") or "-"))
        return cleaned


def _stop_if_pointless(call: DecodedCall, situation: Situation) -> None:
    if is_shut(call, situation):
        raise Refusal(
            "A veto has shut all applications until the admin clears it. Yours could not take effect, so "
            "stake nothing yet."
        )
    if number := open_proposal(call, situation):
        raise Refusal(
            f"A request to allow this account is already open, as number {number}. Wait for its decision."
        )
    if change := queued_change(call, situation):
        raise Refusal(
            f"This account has been allowed already. That takes effect when change {change.number} runs."
        )


def _stake_only(cleaned: dict[str, Any], situation: Situation) -> Plan:
    """For an account that is allowed already, as a founding worker is."""
    missing = cleaned["stake"] - stake_of(situation)["staked"]
    if missing <= 0:
        hint = " To try this flow, switch to another practice account." if situation.network.practice else ""
        raise Refusal(f"This account is already allowed to work, so it has no need to apply.{hint}")
    description = (
        f"This account is already allowed to work, so it only stakes: {brain(cleaned['stake'])} in all. "
        "It risks no bond, and can be hired at once."
    )
    step = stake_step(missing, cleaned["price"], situation)
    return Plan(description, (step,), details={"bond": 0, "stake": cleaned["stake"]})


def _join(cleaned: dict[str, Any], situation: Situation) -> Plan:
    contracts, terms, bond = situation.contracts, situation.settings, bond_for(situation)
    if situation.node.read(contracts.board.call("workerAllowed", situation.sender)):
        return _stake_only(cleaned, situation)
    call = encode_call(contracts, SET_WORKER_ALLOWED, {"account": situation.sender, "allowed": True})
    _stop_if_pointless(call, situation)
    held, price = stake_of(situation), cleaned["price"]
    total, steps = max(cleaned["stake"], held["staked"]), []
    if total > held["staked"]:
        steps.append(stake_step(total - held["staked"], price, situation))
    elif price != held["price"]:
        steps.append(price_step(price, situation))
    text = ApplicationText(cleaned["name"], cleaned["about"])
    is_written = bool(text.name and text.about)
    steps.append(bonded_step("Apply", call, text.to_uri() if is_written else "", bond, situation))
    description = (
        f"You stake {brain(total)} in all, and risk a bond of {brain(bond)} on your application. If the "
        f"judge is at least {percent(terms.get('changeThresholdBps', 0))} sure that you should be allowed, "
        f"the bond returns, and you can be hired after a timelock of {duration(terms.get('timelock', 0))}. "
        "Otherwise the bond is burned."
    )
    question = application_question(
        text,
        board=contracts.board.address,
        worker=situation.sender,
        price=price,
        stake=total,
        minimum_stake=terms.get("minStake", 0),
        token="BRAIN",
        decimals=BRAIN_DECIMALS,
    )
    return Plan(
        description,
        tuple(steps),
        blocker="" if is_written else "Give your name, and say what you do.",
        awaits_input=not is_written,
        details={"question": question, "bond": bond, "stake": total},
    )


JOIN = Action(
    "join",
    "Stake and apply",
    _join,
    JoinForm,
    intro="A worker stakes BRAIN, and applies with a bond. The judge decides, and the guardian can veto.",
    summary="actions/join_summary.html",
    details="actions/question.html",
    page="actions/join.html",
    path="/workers/join/",
    while_undecided=BOND_RETURNS,
    previews=True,
)
ACTIONS = (JOIN, SET_PRICE, ADD_STAKE, UNSTAKE, WITHDRAW)
