"""What an action is, and what it plans. Nothing here sends a transaction."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from django import forms

from governance.chain.calls import Call, Contract
from governance.chain.identifiers import ZERO_ADDRESS
from governance.chain.network import Contracts, Network, current_network
from governance.chain.rpc import Node, current_node
from governance.chain.units import brain, usdg
from governance.client.trial import Trial
from governance.models import Cursor
from governance.models.guardian import current_settings
from governance.models.sets import Numbered
from portal.web.lookup import path_in

BOND_RETURNS = "If it is not decided in time, the bond comes back."


class Refusal(Exception):
    """The action cannot be done now. The message says why, for the person who asked."""


@dataclass(frozen=True)
class Situation:
    """Who wants to act, and on what."""

    contracts: Contracts
    sender: str = ZERO_ADDRESS
    """Anyone can name any sender, so nothing private may depend on it."""
    target: Any = None
    """The task, proposal or change, for an action that has one."""
    client: str = ""
    """Whose allowance costly checks count against."""
    viewer: str | None = None
    """The address that has signed in, if one has. Unlike the sender, it is proven."""

    @property
    def has_sender(self) -> bool:
        return self.sender != ZERO_ADDRESS

    @property
    def network(self) -> Network:
        return current_network()

    @property
    def node(self) -> Node:
        return current_node()

    @property
    def set_number(self) -> int:
        return self.network.number_of(self.contracts)

    @cached_property
    def now(self) -> int:
        # `follow` sees every block, so it knows best how far this machine's clock is off.
        return self.node.now() if self.network.skips else max(self.node.block().timestamp, Cursor.load().now)

    @cached_property
    def settings(self) -> dict[str, Any]:
        return current_settings(self.set_number)


@dataclass(frozen=True)
class Payment:
    """Tokens that a call takes from its sender."""

    token: Contract
    amount: int

    def in_words(self, amount: int) -> str:
        return (usdg if self.token.address == current_network().usdg else brain)(amount)


@dataclass(frozen=True)
class Emits:
    """How to tell that a step is done: the mirror holds a later event of this name, with these arguments."""

    name: str
    args: Mapping[str, int | str | bool] = field(default_factory=dict)
    set_number: int | None = None
    """Its contract set, where that may not be the situation's."""


@dataclass(frozen=True)
class Reaches:
    """How to tell that a step on a token, which is not mirrored, is done: this view gives at least this."""

    view: Call
    amount: int


@dataclass(frozen=True)
class Step:
    """One transaction. Its label names every amount that it moves."""

    label: str
    call: Call
    until: Emits | Reaches
    pays: Payment | None = None
    safe: str = ""
    """The Safe whose nonce it uses up, if it runs a Safe's transaction."""


@dataclass(frozen=True)
class Signing:
    """A message to sign before the transactions. The signature goes into the form's `signature` field."""

    label: str
    message: str
    method: str = "personal_sign"
    """With `eth_signTypedData_v4`, the message is JSON."""


@dataclass(frozen=True)
class Plan:
    """What an action would do: a description in words, warnings, and the transactions to sign.

    If the words change between the review and the signing, the user must review them again. So they hold no
    countdown, nor anything else that changes by itself.
    """

    description: str
    steps: tuple[Step, ...]
    warnings: tuple[str, ...] = ()
    blocker: str = ""
    """Why it cannot be signed as it stands, where the review is still worth showing."""
    awaits_input: bool = False
    """Whether the blocker is only something that the user has yet to type."""
    signing: Signing | None = None
    details: Mapping[str, Any] = field(default_factory=dict)
    """The context of the action's `summary` and `details` templates."""
    trial: Callable[[], Trial] | None = None
    """Tries delivered work, for the review alone. It may be slow, and signing neither runs nor heeds it."""
    ends_at: str = ""
    """The page to end on. By default, that of whatever the last event is about."""


class ActionForm(forms.Form):
    """The base of every action's form, and the form of an action that has no fields."""

    def __init__(self, data: Any = None, *, situation: Situation, **options: Any) -> None:
        super().__init__(data, label_suffix="", **options)
        self.situation = situation
        self.adapt()

    def adapt(self) -> None:
        """Fit the fields, and their starting values, to the situation."""

    @property
    def entries(self) -> dict[str, Any]:
        """The cleaned value of each field that was sent, less the signature, which comes after the review."""
        return {
            name: self.cleaned_data.get(name)
            for name, field in self.fields.items()
            if name != "signature" and not field.widget.value_omitted_from_data(self.data, {}, name)
        }


@dataclass(frozen=True)
class Action:
    """Something that a user does with a wallet. Listing it gives it a page and an API endpoint."""

    name: str
    title: str
    """An order in a few words, such as `Dispute the grade`: the page's heading and its button."""
    plan: Callable[[dict[str, Any], Situation], Plan]
    """From the form's cleaned data. It may raise `Refusal`."""
    form: type[ActionForm] = ActionForm
    target: type[Numbered] | None = None
    intro: str = ""
    summary: str = ""
    """A template that adds figures under the description."""
    details: str = ""
    """A template that adds cards to the review."""
    page: str = "actions/action.html"
    path: str = ""
    """An address of its own, in place of `/actions/<name>/`."""
    previews: bool = False
    """Whether it can be planned for nobody, so that a visitor without a wallet sees the review."""
    dangerous: bool = False
    while_undecided: str = ""
    """For an action that then needs a decision: what happens if none comes. Shown while none can."""

    def url(self, target: Numbered | None = None, contracts: Contracts | None = None) -> str:
        contracts = target.contracts if target else contracts
        path = f"/actions/{self.name}/{f'{target.number}/' if target else ''}"
        in_set = path_in(contracts, path) if contracts else path
        return self.path if self.path and in_set == path else in_set
