"""Becoming a worker: stake, then apply. Whatever is already done is left out, so the flow can be resumed."""

from typing import Any

from django import forms

from decisions.documents.proposal import APPLICATION_LIMITS, ApplicationText
from decisions.questions.change import application_question
from governance.chain.units import BRAIN_DECIMALS, brain, duration, parse_brain, parse_usdg, percent, usdg
from governance.constitution.catalogue import SET_WORKER_ALLOWED
from governance.constitution.decoding import DecodedCall, encode_call
from portal.actions import bonding, staking
from portal.actions.plans import Action, ActionForm, Plan, Refusal, Situation
from portal.pages.forms import TextField, UnitField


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
    price = UnitField(parse_usdg, label="Price for a task", help_text=staking.PRICE_HELP)

    def adapt(self) -> None:
        worker, minimum = staking.mirrored_worker(self.situation), self.situation.settings.get("minStake", 0)
        self.initial.setdefault("stake", brain(max(minimum, worker.staked if worker else 0)))
        self.initial.setdefault(
            "price", usdg(worker.price if worker and worker.staked else staking.FIRST_PRICE)
        )

    def clean(self) -> dict[str, Any]:
        cleaned, minimum = self.cleaned_data, max(self.situation.settings.get("minStake", 0), 1)
        if cleaned.get("stake", minimum) < minimum:
            self.add_error("stake", f"It must be at least {brain(minimum)}.")
        bonding.check_text(ApplicationText(cleaned.get("name") or "-", cleaned.get("about") or "-"))
        return cleaned


def _stop_if_pointless(call: DecodedCall, situation: Situation) -> None:
    if situation.node.read(situation.contracts.board.call("workerAllowed", situation.sender)):
        hint = " To try this flow, switch to another practice account." if situation.network.practice else ""
        raise Refusal(f"This account is already allowed to work, so it has no need to apply.{hint}")
    if bonding.is_shut(call, situation):
        raise Refusal(
            "A veto has shut all applications until the admin clears it. Yours could not take effect, so "
            "stake nothing yet."
        )
    if number := bonding.open_proposal(call, situation):
        raise Refusal(
            f"A request to allow this account is already open, as number {number}. Wait for its decision."
        )
    if change := bonding.queued_change(call, situation):
        raise Refusal(
            f"This account has been allowed already. That takes effect when change {change.number} runs."
        )


def _join(cleaned: dict[str, Any], situation: Situation) -> Plan:
    contracts, terms, bond = situation.contracts, situation.settings, bonding.bond_for(situation)
    call = encode_call(contracts, SET_WORKER_ALLOWED, {"account": situation.sender, "allowed": True})
    _stop_if_pointless(call, situation)
    held, price = staking.stake_of(situation), cleaned["price"]
    total, steps = max(cleaned["stake"], held["staked"]), []
    if total > held["staked"]:
        steps.append(staking.stake_step(total - held["staked"], price, situation))
    elif price != held["price"]:
        steps.append(staking.price_step(price, situation))
    text = ApplicationText(cleaned["name"], cleaned["about"])
    is_written = bool(text.name and text.about)
    steps.append(bonding.bonded_step("Apply", call, text.to_uri() if is_written else "", bond, situation))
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
        obstacle="" if is_written else "Give your name, and say what you do.",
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
    previews=True,
)
ACTIONS = (JOIN,)
