"""`Node`: everything that the project asks of a chain, in its own types.

Calls, estimates, transactions and receipts go through web3. Blocks and logs come straight from the connection
beneath it, so that starting up and reading history need neither web3's import nor its formatting of each log.
"""

import time
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from django.conf import settings

from governance.chain import multicall
from governance.chain.blocks import Block, Receipt
from governance.chain.calls import Call, Sendable, Undecodable
from governance.chain.clock import ChainClock
from governance.chain.connection import (
    LOOPBACK,
    Connection,
    NodeError,
    Pruned,
    RateLimited,
    Refused,
    Request,
    Unreachable,
)
from governance.chain.identifiers import ZERO_ADDRESS
from governance.chain.imports import IMPORTING
from governance.chain.logs import Log, LogPager
from governance.chain.network import Network, NetworkError, current_network
from governance.chain.reverts import Revert
from governance.chain.units import checksum

if TYPE_CHECKING:
    from governance.chain.provider import NodeWeb3

__all__ = [
    "LOOPBACK",
    "AccountState",
    "LogPager",
    "Node",
    "NodeError",
    "Pruned",
    "RateLimited",
    "Refused",
    "Sendable",
    "Unreachable",
    "current_node",
    "node_for",
]


class AccountState(NamedTuple):
    """What a sender needs to know: its next nonce, its balance, and the price to offer for gas."""

    nonce: int
    balance: int
    gas_price: int


def _tag(block: int | str) -> str:
    return hex(block) if isinstance(block, int) else block


def _message(call: Sendable, sender: str | None = None, value: int = 0) -> dict[str, str]:
    fields = {
        "from": sender and checksum(sender),
        "to": call.to and checksum(call.to),
        "data": "0x" + call.data.hex(),
        "value": hex(value) if value else None,
    }
    return {name: field for name, field in fields.items() if field}


def _all(results: list[Any]) -> list[Any]:
    """Raises the first failure among them."""
    for result in results:
        if isinstance(result, Exception):
            raise result
    return results


def _answered(results: list[Any]) -> list[Any]:
    """Raises the first failure that is the node's, and leaves reverts in place."""
    _all([result for result in results if not isinstance(result, Revert)])
    return results


class Node:
    """A chain's node. Any method may raise `NodeError`. Safe to share between threads.

    With `skips`, it is a development node whose clock can be moved on.
    """

    def __init__(self, url: str, *, skips: bool = False, timeout: float = 30) -> None:
        self._connection = Connection(url, timeout)
        self._skips, self._clock = skips, ChainClock()
        self.is_local = self._connection.is_local

    @property
    def is_rate_limited(self) -> bool:
        """Whether it has refused this install's calls within the last hour or so."""
        return self._connection.pacer.is_paced()

    @cached_property
    def web3(self) -> "NodeWeb3":
        with IMPORTING:
            from governance.chain.provider import NodeWeb3

        return NodeWeb3(self._connection)

    def request(self, method: str, *params: Any, kind: Any = Any) -> Any:
        """A plain JSON-RPC call, with its result decoded as `kind`."""
        return self._connection.request(method, params, kind)

    def batch(self, requests: Sequence[Request], kind: Any = Any) -> list[Any]:
        """Each request's result or, in its place, the `Revert` or `NodeError` that it came to.

        Raises `Unreachable` or `RateLimited` if the node answered none of them.
        """
        results = self._connection.batch(requests, kind)
        if results and all(isinstance(result, Unreachable | RateLimited) for result in results):
            raise results[0]
        return results

    def request_all(self, requests: Sequence[Request]) -> list[Any]:
        """As `batch`, but the first failure is raised."""
        return _all(self.batch(requests))

    def _ask(self, method: str, *params: Any) -> Any:
        return _all(self.web3.each([(method, params)]))[0]

    def chain_id(self) -> int:
        return int(self.request("eth_chainId", kind=str), 16)

    def require_chain(self, chain_id: int) -> None:
        if (served := self.chain_id()) != chain_id:
            raise NetworkError(f"The RPC URL serves chain {served}, and this network is chain {chain_id}.")

    def block(self, number: int | str = "latest") -> Block:
        header = self.request("eth_getBlockByNumber", _tag(number), False)
        if header is None:
            raise Refused(f"The node does not have block {number}.")
        block = Block.from_header(header)
        if number == "latest":
            self._clock.observe(block)
        return block

    def blocks(self, numbers: Sequence[int]) -> list[Block | None]:
        """The blocks with these numbers. None for a block past the node's head."""
        headers = self.request_all([("eth_getBlockByNumber", (hex(number), False)) for number in numbers])
        return [header and Block.from_header(header) for header in headers]

    def has_block(self, number: int, block_hash: str) -> bool:
        """Whether that very block is still on the node's chain."""
        (header,) = self.blocks([number])
        return header is not None and header.hash == block_hash

    def clock_offset(self) -> int:
        """How far the chain's clock is from this machine's, through skips or because ours is wrong."""
        if not self._skips:
            return self._clock.offset
        pending = self.request("eth_getBlockByNumber", "pending", False)
        return int(pending["timestamp"], 16) - int(time.time())

    def now(self) -> int:
        """Chain time: the last block's time or, on an idle chain, the clock."""
        return max(self.block().timestamp, self.clock_offset() + int(time.time()))

    def logs(self, addresses: Sequence[str], first: int, last: int, topics: Sequence[Any] = ()) -> list[Log]:
        """Every matching log, fetched in as many requests as the node needs."""
        return [log for logs, _ in LogPager(self, addresses, topics).pages(first, last) for log in logs]

    def read(self, call: Call, block: int | str = "latest") -> Any:
        return self.read_all([call], block)[0]

    def read_all(self, calls: Sequence[Call], block: int | str = "latest") -> list[Any]:
        values = self.try_all(calls, block)
        for value in values:
            if isinstance(value, Undecodable):
                raise Refused("A contract's answer does not decode. Is the network file right?")
            if isinstance(value, Revert):
                raise value
        return values

    def try_all(self, calls: Sequence[Call], block: int | str = "latest") -> list[Any]:
        """Each view's value or, in its place, the `Revert` or `Undecodable` that it came to.

        About 800 views cost one node call.
        """
        answers: list[bytes | Revert] = []
        while rest := calls[len(answers) :]:
            answers += self._call_together(rest, block) or self._call_apart(rest[:100], block)
        values = []
        for call, answer in zip(calls, answers, strict=True):
            try:
                values.append(answer if isinstance(answer, Revert) else call.decode_result(answer))
            except Undecodable as error:
                values.append(error)
        return values

    def _call_together(self, calls: Sequence[Call], block: int | str) -> list[bytes | Revert]:
        """The answers to the first of the calls. None from a node that does not run or relay the program."""
        code, count = multicall.pack(calls)
        if count < 2:
            return self._call_apart(calls[:1], block)
        try:
            self._ask("eth_call", {"data": code}, block)
        except Revert as revert:
            return [data if succeeded else Revert(data) for succeeded, data in multicall.unpack(revert.data)]
        except Pruned:
            raise
        except Refused:
            # If it would refuse any call, this finds out at the cost of one.
            self._call_apart(calls[:1], block)
        return []

    def _call_apart(self, calls: Sequence[Call], block: int | str) -> list[bytes | Revert]:
        answers = _answered(self.web3.each([("eth_call", (_message(call), block)) for call in calls]))
        return [answer if isinstance(answer, Revert) else bytes(answer) for answer in answers]

    def simulate_all(
        self, calls: Sequence[Sendable], sender: str, at: int, value: int = 0
    ) -> list[Revert | None]:
        """Whether each call, alone, would be refused at chain time `at`."""
        # web3's `eth_call` has no place for the fourth parameter, which sets the time.
        overrides: tuple[Any, ...] = ("latest", {}, {"time": hex(at)})
        outcomes = self.batch([("eth_call", (_message(call, sender, value), *overrides)) for call in calls])
        return [outcome if isinstance(outcome, Revert) else None for outcome in _answered(outcomes)]

    def simulate(self, call: Sendable, sender: str, at: int | None = None) -> None:
        """Try the call without sending it.

        Raises the `Revert` that the call would meet. Without a time, an idle chain looks frozen.
        """
        if revert := self.simulate_all([call], sender, self.now() if at is None else at)[0]:
            raise revert

    def dry_run(self, calls: Sequence[Sendable], sender: str, at: int, value: int = 0) -> list[int | Revert]:
        """Each call's gas limit, with room for state to move before it is mined, or its `Revert`."""
        estimates = self.web3.each([("eth_estimateGas", [_message(call, sender, value)]) for call in calls])
        trials: list[int | Revert] = []
        for call, estimate in zip(calls, estimates, strict=True):
            if isinstance(estimate, int):
                trials.append(estimate * 5 // 4 + 60_000)
            elif isinstance(estimate, RateLimited | Unreachable):
                raise estimate
            elif revert := self.simulate_all([call], sender, at, value)[0]:
                trials.append(revert)
            elif isinstance(estimate, Revert):
                # An estimate uses the last block's time, so it refuses a call that only waited for the clock.
                trials.append(1_000_000 + 100 * len(call.data))
            else:
                raise estimate
        return trials

    def gas_limits(self, calls: Sequence[Sendable], sender: str) -> list[int]:
        """As `dry_run` at the present time, but the first `Revert` is raised."""
        return _all(self.dry_run(calls, sender, self.now()))

    def account(self, address: str) -> AccountState:
        """An account's state. Four node calls, in one round trip."""
        latest = (checksum(address), "latest")
        requests = [("eth_getTransactionCount", latest), ("eth_getBalance", latest), ("eth_gasPrice", ())]
        answers = self.web3.each([*requests, ("eth_getBlockByNumber", ("latest", False))])
        nonce, balance, price, block = _all(answers)
        # A quarter more outlasts two full blocks of rising base fee. The node's own price follows recent
        # tips, ours among them, so a margin on top of that would compound.
        return AccountState(nonce, balance, max(price, (block.base_fee or 0) * 5 // 4 + 1))

    def gas_price(self) -> int:
        """The price to offer."""
        return self.account(ZERO_ADDRESS).gas_price

    def balance(self, address: str) -> int:
        return int(self._ask("eth_getBalance", checksum(address), "latest"))

    def nonce(self, address: str, block: int | str = "latest") -> int:
        return int(self._ask("eth_getTransactionCount", checksum(address), block))

    def has_code(self, address: str) -> bool:
        return bool(self._ask("eth_getCode", checksum(address), "latest"))

    def send_unlocked(self, call: Sendable, sender: str, value: int = 0) -> str:
        """Send as an account that a development node holds. Returns the transaction's hash."""
        gas = hex(self.gas_limits([call], sender)[0])
        return str(self._ask("eth_sendTransaction", _message(call, sender, value) | {"gas": gas}).to_0x_hex())

    def transact_unlocked(self, call: Sendable, sender: str, value: int = 0) -> Receipt:
        """As `send_unlocked`, and wait until it is mined. Raises `Revert`."""
        receipt = self.wait_for(self.send_unlocked(call, sender, value))
        if not receipt.succeeded:
            raise Revert(b"")
        return receipt

    def receipts(self, hashes: Sequence[str]) -> list[Receipt | None]:
        """Each transaction's receipt. None for a transaction that is not mined."""
        return _all(self.web3.each([("eth_getTransactionReceipt", [each]) for each in hashes]))

    def wait_for(self, transaction_hash: str, timeout: float = 120) -> Receipt:
        give_up, pause = time.monotonic() + timeout, 0.002
        while not (receipt := self.receipts([transaction_hash])[0]):
            if time.monotonic() > give_up:
                raise Unreachable(f"The transaction {transaction_hash} was sent, and is not mined yet.")
            time.sleep(pause := min(pause * 2, 1))
        return receipt


@lru_cache(maxsize=8)
def _node(url: str, skips: bool) -> Node:
    return Node(url, skips=skips)


def node_for(network: Network) -> Node:
    """This process's connection to the network, through `RPC_URL` when that is set."""
    url = settings.RPC_URL or network.rpc
    if not url:
        raise NetworkError(f"The network {network.name} names no public RPC URL. Set RPC_URL.")
    return _node(url, network.skips)


def current_node() -> Node:
    return node_for(current_network())
