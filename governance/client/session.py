"""`Client`: one portal and, for whatever is signed, one key."""

import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from django.conf import settings
from filelock import FileLock
from platformdirs import user_data_path

from decisions.documents.seals import new_salt
from governance.chain.blocks import Receipt
from governance.chain.logs import decode_event
from governance.chain.network import Network, NetworkError
from governance.chain.reverts import Revert
from governance.chain.rpc import Node, NodeError, node_for
from governance.chain.sending import Transactor
from governance.chain.signing import Signer
from governance.chain.units import checksum
from governance.client.checking import CheckedPlan, check_plan
from governance.client.delivery import TryAgain, find_network
from governance.client.pins import Pin
from governance.client.portal import ClientError, InvalidRequest, Json, Portal, PortalRefusal, base_url
from governance.client.rules import Asked

FAILURES = (ClientError, NodeError, Revert, NetworkError, TryAgain)
"""Everything that the client raises for a cause outside the program. Each has a message for the user."""
MIRRORED_WITHIN = 120
_CREATES = {"Posted": "task", "Proposed": "proposal"}


@dataclass(frozen=True)
class Sent:
    """What an action came to."""

    transactions: list[str]
    created: dict[str, int]
    """The id of the `task` or `proposal` that it made, if any."""
    mirrored: bool
    """Whether the portal shows it yet. It is on chain either way."""


class Client:
    """`folder` keeps the pinned network, unfinished posts and an agent's spending."""

    def __init__(self, portal: str, signer: Signer | None = None, *, folder: Path | None = None) -> None:
        self.portal, self._signer = Portal(base_url(portal)), signer
        self.folder = folder or user_data_path("brainchain-portal") / "client"
        self.pin = Pin(self.folder, self.portal.url)
        # The chain's code reads these three settings, and a plain program has not set Django up.
        if not (settings.configured or "DJANGO_SETTINGS_MODULE" in os.environ):
            settings.configure(DATA_DIR=self.folder, RPC_URL=os.environ.get("RPC_URL", ""), CACHE_URL="")

    @property
    def signer(self) -> Signer:
        if self._signer is None:
            raise InvalidRequest("This needs a key.")
        return self._signer

    @cached_property
    def network(self) -> Network:
        """Raises `UnsafePlan` if it is not the network that this portal had at its first use."""
        return self.pin.hold(find_network(self.portal.url), successors=self._signer is None)

    def network_with_successors(self) -> Network:
        """For `work`, which moves no tokens, and must deliver in whichever set has hired it."""
        return self.pin.hold(find_network(self.portal.url), successors=True)

    @cached_property
    def node(self) -> Node:
        node = node_for(self.network)
        node.require_chain(self.network.chain_id)
        return node

    def key_file(self, name: str) -> Path:
        """A file in the client's folder that belongs to this key on this chain."""
        return self.folder / f"{self.network.chain_id}-{self.signer.address}.{name}"

    @contextmanager
    def sending(self) -> Iterator[Transactor]:
        """Clients that share a folder and a key take turns, so that they never share a nonce."""
        with FileLock(self.key_file("lock")):
            yield Transactor(self.node, self.signer, self.network.chain_id)

    def plan(self, action: str, fields: Mapping[str, Any] | None = None) -> CheckedPlan:
        """Have the portal plan an action, and check its plan. Nothing is signed."""
        given = dict(fields or {})
        if given.keys() & {"sealedTests", "answerKey"}:
            given.setdefault("salt", new_salt())
        return self._checked(Asked(action, given, self.signer.address, self.network, self.node))

    def _checked(self, asked: Asked) -> CheckedPlan:
        offered = self.portal.plan(asked.action, {**asked.fields, "from": asked.sender})
        return check_plan(asked, offered)

    def carry_out(self, plan: CheckedPlan) -> Sent:
        """Sign and send each step, and wait until the portal shows the last."""
        if plan.message:
            signature = self.signer.sign_message(plan.message)
            plan = self._checked(replace(plan.asked, fields={**plan.asked.fields, "signature": signature}))
            if plan.message:
                raise ClientError("The portal did not take the signature, so nothing was sent.")
        if not plan.steps:
            return Sent([], {}, mirrored=True)
        with self.sending() as transactor:
            self.require_gas_money()
            receipts = [transactor.transact(step.call) for step in plan.steps]
        hashes = [receipt.transaction_hash for receipt in receipts]
        return Sent(hashes, self._created(receipts[-1]), self.await_mirror(receipts[-1].block))

    def send(self, action: str, fields: Mapping[str, Any] | None = None) -> Sent:
        """`plan` and `carry_out`, as in `send("dispute", {"task": 7})`."""
        return self.carry_out(self.plan(action, fields))

    def require_gas_money(self) -> None:
        account = self.node.account(self.signer.address)
        if not account.balance and account.gas_price > 1:
            raise ClientError(
                f"{checksum(self.signer.address)} has no gas money. On the practice network, "
                "`send faucet` gives some."
            )

    def _created(self, receipt: Receipt) -> dict[str, int]:
        events = (
            decode_event(contracts.names[log.address.lower()], log.topics, log.data)
            for log in receipt.logs
            if (contracts := self.network.set_of(log.address.lower()))
        )
        return {_CREATES[name]: args["id"] for name, args in events if name in _CREATES}

    def await_mirror(self, block: int) -> bool:
        """Whether the portal has read that block, within two minutes."""
        give_up, pause = time.monotonic() + MIRRORED_WITHIN, 0.02
        with suppress(ClientError, KeyError, TypeError):
            while self.portal.get("status/")["mirror"]["block"] < block:
                if time.monotonic() > give_up:
                    return False
                time.sleep(pause := min(pause * 2, 2))
            return True
        return False

    def standing(self, address: str, network: Network | None = None) -> Json:
        """Whether the address can be hired, as the portal explains it: `hireable`, and the `reason`."""
        try:
            worker = self.portal.get(f"workers/{address}/")
        except PortalRefusal as refusal:
            if refusal.status != 404:
                raise
            return {"hireable": False, "reason": "It has not staked or applied. `send join` does both."}
        summary, chances = worker["summary"], worker["chances"]
        is_active = worker["set"].lower() == (network or self.network).active.board.address
        has_stake = int(worker["staked"]) >= int(worker["minimumStake"])
        is_offered = not chances or any(chance["offered"] for chance in chances)
        return {
            "hireable": is_active and worker["allowed"] and has_stake and is_offered,
            "reason": f"{summary['headline']}. {summary['sentence']}",
        }

    def account(self, address: str) -> Json:
        """An address's balances, from the node, with its standing and what needs its action."""
        balances = balances_of(address, self.network, self.node)
        return {
            "address": checksum(address),
            "balances": {symbol: str(amount) for symbol, amount in balances.items()},
            "standing": self.standing(address),
            **self.portal.get(f"accounts/{address}/"),
        }


def balances_of(address: str, network: Network, node: Node) -> dict[str, int]:
    """What the address holds, in base units, by each token's symbol and as `gas`."""
    tokens = {"USDG": network.usdg_token}
    if network.active.has("BRAIN"):
        tokens["BRAIN"] = network.active.brain_token
    held = node.read_all([token.call("balanceOf", address) for token in tokens.values()])
    return {**dict(zip(tokens, held, strict=True)), "gas": node.balance(address)}
