"""Signing, broadcasting, repricing and waiting for transactions, for everything that sends from a key.

Nothing here is stored. A sender that must survive a crash stores what is signed before it is broadcast.
"""

import re
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Protocol

from decisions.keccak import keccak_hex
from governance.chain.blocks import Receipt
from governance.chain.calls import Sendable
from governance.chain.reverts import Revert
from governance.chain.rpc import AccountState, Node, NodeError, RateLimited, Unreachable
from governance.chain.signing import RawCall, Signer

# Both in seconds.
RESEND_AFTER = 15
MINED_WITHIN = 300


class SignedEarlier(Protocol):
    """A transaction that was signed earlier, as its sender stored it."""

    @property
    def nonce(self) -> int: ...
    @property
    def gas_price(self) -> int: ...


class SentEarlier(SignedEarlier, Protocol):
    """A stored transaction that was broadcast earlier, with the hash by which its receipt is found."""

    @property
    def hash(self) -> str: ...


@dataclass(frozen=True)
class Signed:
    """A transaction that is ready to broadcast."""

    raw: bytes
    nonce: int
    gas: int
    gas_price: int

    @property
    def hash(self) -> str:
        return keccak_hex(self.raw)


class Transactor:
    """Signs and sends the transactions of one key on one chain."""

    def __init__(self, node: Node, signer: Signer, chain_id: int) -> None:
        self.node, self.signer, self.chain_id = node, signer, chain_id
        self.address = signer.address

    @property
    def filler(self) -> RawCall:
        """A transfer of nothing to itself. It uses up the nonce of a transaction that must not be mined."""
        return RawCall(self.address)

    def sign(self, call: Sendable, *, nonce: int, gas: int, gas_price: int, value: int = 0) -> Signed:
        """A legacy transaction, which every EVM chain takes."""
        fields = {"chainId": self.chain_id, "nonce": nonce, "gas": gas, "gasPrice": gas_price, "value": value}
        return Signed(self.signer.sign_transaction(call, fields), nonce, gas, gas_price)

    def replace(
        self, old: SignedEarlier, call: Sendable, *, gas: int, gas_price: int, value: int = 0
    ) -> Signed:
        """Sign at the nonce of `old`. A node takes that only if it pays at least a tenth more."""
        price = max(gas_price, old.gas_price * 9 // 8 + 1)
        return self.sign(call, nonce=old.nonce, gas=gas, gas_price=price, value=value)

    def broadcast(self, transactions: Sequence[bytes]) -> list[NodeError | None]:
        """For each, None if the node has it now, or else why it does not."""
        replies = self.node.web3.each([("eth_sendRawTransaction", [raw]) for raw in transactions])
        errors = [_as_node_error(reply) for reply in replies]
        # Nodes refuse a transaction that they already have, each in its own words. A reply may also be lost.
        doubted = [n for n, error in enumerate(errors) if error and not isinstance(error, RateLimited)]
        lookups = [("eth_getTransactionByHash", [keccak_hex(transactions[n])]) for n in doubted]
        with suppress(NodeError):
            for n, found in zip(doubted, self.node.batch(lookups), strict=True):
                if isinstance(found, dict):
                    errors[n] = None
        return errors

    def transact(
        self,
        call: Sendable,
        *,
        value: int = 0,
        earlier: Sequence[SentEarlier] = (),
        store: Callable[[Signed], None] = lambda signed: None,
        timeout: float | None = None,
    ) -> Receipt:
        """Send one call and wait until it has succeeded. Raises `Revert` or `NodeError`.

        `store` is given each transaction before it is broadcast. After a crash, pass those back as `earlier`,
        and the call is made only once.
        """
        # The nonce is read first. If an earlier attempt is mined after that, the new one shares its nonce.
        nonce, _, price = self._account_when_clear(earlier)
        if receipt := self.success_among(earlier):
            return receipt
        (gas,) = self.node.dry_run([call], self.address, self.node.now(), value)
        if isinstance(gas, Revert):
            if receipt := self.success_among(earlier):
                return receipt
            raise gas
        rivals = [attempt for attempt in earlier if attempt.nonce == nonce]

        def sign(gas_price: int) -> Signed:
            if rivals:
                dearest = max(rivals, key=lambda attempt: attempt.gas_price)
                signed = self.replace(dearest, call, gas=gas, gas_price=gas_price, value=value)
            else:
                signed = self.sign(call, nonce=nonce, gas=gas, gas_price=gas_price, value=value)
            store(signed)
            rivals.append(signed)
            return signed

        receipt = self._see_through(
            self._send_first(sign, price, rivals), sign, rivals, timeout or MINED_WITHIN
        )
        if not receipt.succeeded:
            self.node.simulate(call, self.address)
            raise Revert(b"")
        return receipt

    def success_among(self, attempts: Sequence[SentEarlier]) -> Receipt | None:
        return next((receipt for receipt in self._mined(attempts) if receipt.succeeded), None)

    def _account_when_clear(self, earlier: Sequence[SentEarlier]) -> AccountState:
        """A transaction that the key sent elsewhere gets a while to be mined. After that it is stuck."""
        give_up = time.monotonic() + RESEND_AFTER
        while True:
            account = self.node.account(self.address)
            is_ours = any(attempt.nonce == account.nonce for attempt in earlier)
            if (
                is_ours
                or time.monotonic() > give_up
                or self.node.nonce(self.address, "pending") <= account.nonce
            ):
                return account
            time.sleep(min(RESEND_AFTER, 1))

    def _mined(self, attempts: Sequence[SentEarlier]) -> list[Receipt]:
        return list(filter(None, self.node.receipts([attempt.hash for attempt in attempts])))

    def _send_first(self, sign: Callable[[int], Signed], price: int, rivals: Sequence[SentEarlier]) -> Signed:
        """Raises the node's refusal. One of the price is met with more, up to about twice today's.

        That displaces a transaction that is stuck at this nonce.
        """
        for raises_left in range(6, -1, -1):
            signed = sign(price)
            (error,) = self.broadcast([signed.raw])
            if error is None or isinstance(error, Unreachable) or self._mined(rivals):
                break
            if not (raises_left and re.search("underpriced|base fee", str(error))):
                raise error
        return signed

    def _see_through(
        self, signed: Signed, sign: Callable[[int], Signed], rivals: Sequence[SentEarlier], timeout: float
    ) -> Receipt:
        """Wait for any of the rivals. Now and then send the last again, repriced if gas has become dearer."""
        began = sent_at = time.monotonic()
        pause, was_overtaken = 0.002, False
        while time.monotonic() < began + timeout:
            # The transaction is out, so a node that fails for a while is no reason to stop waiting.
            with suppress(NodeError):
                if receipts := self._mined(rivals):
                    return receipts[0]
                if time.monotonic() > sent_at + RESEND_AFTER:
                    # Only at the second sight, since a node's receipts may lag behind its nonces.
                    if was_overtaken:
                        break
                    nonce, _, price = self.node.account(self.address)
                    sent_at, was_overtaken = time.monotonic(), nonce > signed.nonce
                    if not was_overtaken:
                        signed = sign(price) if price > signed.gas_price else signed
                        self.broadcast([signed.raw])
            time.sleep(pause := min(pause * 3, 1))
        why = "another from the same key took its place" if was_overtaken else "is not mined yet"
        raise Unreachable(f"The transaction {signed.hash} was sent, and {why}.")


def _as_node_error(reply: object) -> NodeError | None:
    """Some sequencers run a transaction as it arrives, and refuse one that reverts."""
    if isinstance(reply, Revert):
        return NodeError(reply.sentence)
    return reply if isinstance(reply, NodeError) else None
