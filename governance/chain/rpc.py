"""A thread-safe JSON-RPC client. Its errors never hold the URL, which may hold a key."""

import re
import time
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Protocol, TypeVar
from urllib.parse import unquote, urlsplit

import httpx
import msgspec
from django.conf import settings

from governance.chain.blocks import Block, Receipt
from governance.chain.calls import Call, Undecodable
from governance.chain.identifiers import ZERO_ADDRESS
from governance.chain.logs import Log
from governance.chain.network import Network, NetworkError, current_network
from governance.chain.reverts import Revert

BATCH_SIZE = 100
LOOPBACK = ("127.0.0.1", "localhost", "::1")
T = TypeVar("T")


class NodeError(Exception):
    """The node did not give what was asked."""


class Unreachable(NodeError):
    """No reply came, so the node may or may not have acted."""


class RateLimited(NodeError):
    pass


class Refused(NodeError):
    """The node answered with an error."""


class Sendable(Protocol):
    @property
    def to(self) -> str | None: ...
    @property
    def data(self) -> bytes: ...


class _Reply(msgspec.Struct):
    id: int | None = None
    result: msgspec.Raw = msgspec.Raw(b"null")
    error: Any = None


def _tag(block: int | str) -> str:
    return hex(block) if isinstance(block, int) else block


def _message(call: Sendable, sender: str | None) -> dict[str, str]:
    fields = {"from": sender, "to": call.to, "data": "0x" + call.data.hex()}
    return {name: value for name, value in fields.items() if value}


def _without_secrets(message: str, url: str) -> str:
    """Providers keep the key in the URL's password, path or query, and some repeat it in their errors."""
    parts = urlsplit(url)
    pieces = [parts.username or "", parts.password or "", *re.split("[/=&]", f"{parts.path}/{parts.query}")]
    for secret in sorted({*pieces, *map(unquote, pieces)}, key=len, reverse=True):
        if len(secret) >= 8:
            message = message.replace(secret, "…")
    return message


class Node:
    def __init__(self, url: str, *, skips: bool = False, timeout: float = 30) -> None:
        self._url = url
        self._skips = skips
        self.is_local = urlsplit(url).hostname in LOOPBACK
        # A proxy named in the environment cannot reach a node on this machine.
        self._http = httpx.Client(
            timeout=timeout, headers={"content-type": "application/json"}, trust_env=not self.is_local
        )

    def _post(self, payload: object) -> list[_Reply]:
        try:
            response = self._http.post(self._url, content=msgspec.json.encode(payload))
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise Unreachable(f"The node did not answer ({type(error).__name__}).") from None
        if response.status_code == 429:
            raise RateLimited("The node asks us to slow down.")
        try:
            replies: Any = msgspec.json.decode(response.content, type=list[_Reply] | _Reply)
        except msgspec.DecodeError:
            raise Refused(f"The node answered HTTP {response.status_code}, and not JSON-RPC.") from None
        return replies if isinstance(replies, list) else [replies]

    def _result(self, reply: _Reply, kind: type[T] | Any) -> T:
        if reply.error is None:
            try:
                return msgspec.json.decode(reply.result, type=kind)
            except msgspec.DecodeError as error:
                raise Refused(f"The node's answer has the wrong form: {error}.") from None
        fault = reply.error if isinstance(reply.error, dict) else {"message": reply.error}
        message, data = str(fault.get("message")), fault.get("data")
        if fault.get("code") == 3 or "revert" in message.lower():
            raise Revert(bytes.fromhex(data[2:]) if isinstance(data, str) and data.startswith("0x") else b"")
        message = _without_secrets(message, self._url)
        raise (RateLimited if fault.get("code") == 429 else Refused)(f"The node refused: {message[:300]}")

    def request(self, method: str, *params: Any, kind: Any = Any) -> Any:
        replies = self._post({"jsonrpc": "2.0", "id": 0, "method": method, "params": params})
        return self._result(replies[0] if replies else _Reply(error="an empty reply"), kind)

    def batch(self, requests: Sequence[tuple[str, Sequence[Any]]], kind: Any = Any) -> list[Any]:
        """Each request's result or, in its place, the `Revert` or `NodeError` that it came to."""
        results: list[Any] = []
        for start in range(0, len(requests), BATCH_SIZE):
            numbered = list(enumerate(requests[start : start + BATCH_SIZE]))
            payload = [{"jsonrpc": "2.0", "id": n, "method": m, "params": p} for n, (m, p) in numbered]
            replies = {reply.id: reply for reply in self._post(payload)}
            for n, (method, params) in numbered:
                try:
                    # A node that takes no batches answers with one error and no ids.
                    found = n in replies
                    results.append(
                        self._result(replies[n], kind) if found else self.request(method, *params, kind=kind)
                    )
                except (Revert, NodeError) as error:
                    results.append(error)
        return results

    def request_all(self, requests: Sequence[tuple[str, Sequence[Any]]], kind: Any = Any) -> list[Any]:
        """As `batch`, but the first failure is raised."""
        results = self.batch(requests, kind)
        for result in results:
            if isinstance(result, Exception):
                raise result
        return results

    def chain_id(self) -> int:
        return int(self.request("eth_chainId", kind=str), 16)

    def require_chain(self, chain_id: int) -> None:
        if (served := self.chain_id()) != chain_id:
            raise NetworkError(f"The RPC URL serves chain {served}, and this network is chain {chain_id}.")

    def block(self, number: int | str = "latest") -> Block:
        header = self.request("eth_getBlockByNumber", _tag(number), False)
        if header is None:
            raise Refused(f"The node does not have block {number}.")
        return Block.from_header(header)

    def blocks(self, numbers: Sequence[int]) -> list[Block | None]:
        """None for a block past the node's head."""
        headers = self.request_all([("eth_getBlockByNumber", (hex(number), False)) for number in numbers])
        return [header and Block.from_header(header) for header in headers]

    def clock_offset(self) -> int:
        """How far skips have moved the chain's clock from the plain one."""
        if not self._skips:
            return 0
        pending = self.request("eth_getBlockByNumber", "pending", False)
        return int(pending["timestamp"], 16) - int(time.time())

    def now(self) -> int:
        """Chain time: the last block's time or, on an idle chain, the clock."""
        return max(self.block().timestamp, self.clock_offset() + int(time.time()))

    def logs(self, addresses: Sequence[str], first: int, last: int, topics: Sequence[Any] = ()) -> list[Log]:
        query = {"address": addresses, "fromBlock": hex(first), "toBlock": hex(last), "topics": topics}
        logs: list[Log] = self.request("eth_getLogs", query, kind=list[Log])
        return logs

    def read(self, call: Call, block: int | str = "latest") -> Any:
        return self.read_all([call], block)[0]

    def try_all(self, calls: Sequence[Call], block: int | str = "latest") -> list[Any]:
        """Each view's value or, in its place, the `Revert` or `Undecodable` that it came to."""
        results = self.batch([("eth_call", (_message(call, None), _tag(block))) for call in calls], str)
        for index, (call, result) in enumerate(zip(calls, results, strict=True)):
            if isinstance(result, NodeError):
                raise result
            if isinstance(result, str):
                try:
                    results[index] = call.decode_result(bytes.fromhex(result[2:]))
                except Undecodable as error:
                    results[index] = error
        return results

    def read_all(self, calls: Sequence[Call], block: int | str = "latest") -> list[Any]:
        values = self.try_all(calls, block)
        for value in values:
            if isinstance(value, Undecodable):
                raise Refused("A contract's answer does not decode. Is the network file right?")
            if isinstance(value, Revert):
                raise value
        return values

    def simulate_all(self, calls: Sequence[Sendable], sender: str, at: int) -> list[Revert | None]:
        """Whether each call, alone, would be refused at chain time `at`."""
        overrides: tuple[Any, ...] = ("latest", {}, {"time": hex(at)})
        outcomes = self.batch([("eth_call", (_message(call, sender), *overrides)) for call in calls])
        for outcome in outcomes:
            if isinstance(outcome, NodeError):
                raise outcome
        return [outcome if isinstance(outcome, Revert) else None for outcome in outcomes]

    def simulate(self, call: Sendable, sender: str, at: int | None = None) -> None:
        """Raises the `Revert` that the call would meet. Without a time, an idle chain looks frozen."""
        if revert := self.simulate_all([call], sender, self.now() if at is None else at)[0]:
            raise revert

    def dry_run(self, calls: Sequence[Sendable], sender: str, at: int) -> list[int | Revert]:
        """Each call's gas limit, with room for state to move before it is mined, or its `Revert`."""
        estimates = self.batch([("eth_estimateGas", (_message(call, sender),)) for call in calls])
        trials: list[int | Revert] = []
        for call, estimate in zip(calls, estimates, strict=True):
            if isinstance(estimate, str):
                trials.append(int(estimate, 16) * 5 // 4 + 60_000)
            elif revert := self.simulate_all([call], sender, at)[0]:
                trials.append(revert)
            elif isinstance(estimate, Revert):
                # An estimate uses the last block's time, so it refuses a call that only waited for the clock.
                trials.append(1_000_000 + 100 * len(call.data))
            else:
                raise estimate
        return trials

    def gas_limits(self, calls: Sequence[Sendable], sender: str) -> list[int]:
        """As `dry_run` at the present time, but the first `Revert` is raised."""
        limits = []
        for trial in self.dry_run(calls, sender, self.now()):
            if isinstance(trial, Revert):
                raise trial
            limits.append(trial)
        return limits

    def account(self, address: str) -> tuple[int, int, int]:
        """The account's next nonce and its balance, and the price to offer for gas, in one round trip."""
        latest = (address, "latest")
        requests = [("eth_getTransactionCount", latest), ("eth_getBalance", latest), ("eth_gasPrice", ())]
        *numbers, header = self.request_all([*requests, ("eth_getBlockByNumber", ("latest", False))])
        nonce, balance, price = (int(number, 16) for number in numbers)
        # A quarter more outlasts two full blocks of rising base fee. The node's own price follows recent
        # tips, ours among them, so a margin on top of that would compound.
        return nonce, balance, max(price, (Block.from_header(header).base_fee or 0) * 5 // 4 + 1)

    def gas_price(self) -> int:
        """The price to offer."""
        return self.account(ZERO_ADDRESS)[2]

    def balance(self, address: str) -> int:
        return int(self.request("eth_getBalance", address, "latest", kind=str), 16)

    def nonce(self, address: str, block: int | str = "latest") -> int:
        return int(self.request("eth_getTransactionCount", address, _tag(block), kind=str), 16)

    def has_code(self, address: str) -> bool:
        return bool(self.request("eth_getCode", address, "latest") != "0x")

    def send_raw(self, raw: bytes) -> None:
        self.request("eth_sendRawTransaction", "0x" + raw.hex())

    def send_unlocked(self, call: Sendable, sender: str) -> str:
        """Send as an account that a development node holds. Returns the transaction's hash."""
        gas = hex(self.gas_limits([call], sender)[0])
        return str(self.request("eth_sendTransaction", _message(call, sender) | {"gas": gas}))

    def transact_unlocked(self, call: Sendable, sender: str) -> Receipt:
        """As `send_unlocked`, and wait until it is mined. Raises `Revert`."""
        receipt = self.wait_for(self.send_unlocked(call, sender))
        if not receipt.succeeded:
            raise Revert(b"")
        return receipt

    def receipts(self, hashes: Sequence[str]) -> list[Receipt | None]:
        return self.request_all([("eth_getTransactionReceipt", (each,)) for each in hashes], Receipt | None)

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
