"""A stand-in public node: a proxy in front of anvil, with the limits that such nodes are reported to have.

    with PublicNode(market.network.rpc, Limits(batch=3)) as node:
        network = node.serving(market.network)      # its RPC URL, and its first blocks at the shown heights
        ...
        len(node.calls), node.refusals              # what was served, and how often the rate limit was met

The chain is shown with ten blocks a second and pruned state. Drive it through `market`, which talks to anvil
itself. `Proxy`'s rules work here too. The error bodies are the nodes' own, to the letter.
"""

import json
import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, replace

import httpx

from tests.support.fast_chain import BLOCKS_A_SECOND, FastChain
from tests.support.proxy import Fault, Hangup, Proxy

RATE_ERROR = {"code": 429, "message": "Rate Limit Hit, limit will reset in 60 seconds"}
# The position of the block among the parameters of each method that reads state.
STATE_METHODS = {
    "eth_call": 1,
    "eth_estimateGas": 1,
    "eth_simulateV1": 1,
    "eth_getBalance": 1,
    "eth_getCode": 1,
    "eth_getTransactionCount": 1,
    "eth_getStorageAt": 2,
}


@dataclass(frozen=True)
class Limits:
    """The defaults are Robinhood Chain's."""

    calls: int | None = 100
    """Calls allowed in any `seconds`, counting each of a batch. None lifts the limit."""
    seconds: float = 6
    penalty: float = 0
    """How long everything is refused once the limit has been passed."""
    rate_reply: str = "429"
    """How a refusal is sent: as JSON with HTTP `429` or `200`, or as plain `text`."""
    batch: int | None = None
    batch_reply: str = "drpc"
    """How a larger batch is refused: `drpc` gives an error for each call, and `geth` one for the first."""
    provider: str = ""
    """`drpc` caps every range at 10,000 blocks, and `publicnode` refuses logs older than its state."""
    logs: int = 10_000
    blocks_with_one_address: int = 10_000_000
    blocks_with_a_list: int = 100_000
    """For a list of topics. The cap for a list of addresses is not known, so this one stands in for it."""
    blocks_with_no_address: int = 30_000
    state_blocks: int = 10 * 60 * BLOCKS_A_SECOND
    response_bytes: int = 10_000_000
    timeout_every: int | None = None
    """Every so many calls, one times out."""
    latency: float = 0
    """Seconds added to each request."""
    log_times: str = "zero"
    """A log's `blockTimestamp`: `zero`, `hex` or a JSON `number`."""


UNPACED = Limits(calls=None)
BURSTS = Limits(calls=25, seconds=1, penalty=3)
DRPC = Limits(batch=3, provider="drpc")
GETH = Limits(calls=None, batch=10, batch_reply="geth")


class RateLimit:
    def __init__(self):
        self._admitted, self._shut_until, self._lock = deque(), 0, threading.Lock()

    def admits(self, calls, limits):
        with self._lock:
            now = time.monotonic()
            while self._admitted and self._admitted[0] <= now - limits.seconds:
                self._admitted.popleft()
            if now < self._shut_until:
                return False
            if limits.calls is not None and len(self._admitted) + calls > limits.calls:
                self._shut_until = now + limits.penalty
                return False
            self._admitted.extend([now] * calls)
            return True


class PublicNode(Proxy):
    def __init__(self, upstream, limits=None, *, same_as=None):
        """With `same_as`, this is another address of that node: it shows its chain and shares its rate."""
        self.limits, self.refusals = limits or Limits(), 0
        self.chain, self.rate = (
            (same_as.chain, same_as.rate) if same_as else (FastChain(self._ask), RateLimit())
        )
        super().__init__(upstream)
        self.chain.advance()

    def serving(self, network):
        """A network that was deployed on anvil itself, as it is seen through this node."""
        sets = [replace(each, from_block=self.chain.height_of(each.from_block)) for each in network.sets]
        return replace(network, rpc=self.url, skips=False, sets=tuple(sets))

    def _ask(self, method, *params):
        return super()._forward({"jsonrpc": "2.0", "id": 0, "method": method, "params": params})

    # Limits on a whole request

    def handle(self, exchange):
        time.sleep(self.limits.latency)
        request = exchange.json
        calls = request if isinstance(request, list) else [request]
        if refusal := self._refuse_batch(calls) or self._refuse_rate(calls):
            exchange.reply(*refusal)
            return
        with suppress(Hangup, httpx.HTTPError):
            self.chain.advance()
            status, replies, size = 200, [], 0
            for call in calls:
                if size > self.limits.response_bytes:
                    replies.append(_error(call, -32003, "response too large"))
                    continue
                own_status, reply = self.answer(call)
                status, size = max(status, own_status), size + len(json.dumps(reply))
                replies.append(reply)
            exchange.reply(status, replies if isinstance(request, list) else replies[0])

    def _refuse_batch(self, calls):
        if self.limits.batch is None or len(calls) <= self.limits.batch:
            return None
        if self.limits.batch_reply == "geth":
            return 200, [_error(calls[0], -32600, "batch too large")]
        message = f"Batch of more than {self.limits.batch} requests are not allowed on free plan"
        return 500, [_error(call, 31, message) for call in calls]

    def _refuse_rate(self, calls):
        limits = self.limits
        if self.rate.admits(len(calls), limits):
            return None
        self.refusals += 1
        if limits.rate_reply == "text":
            return 429, "Too Many Requests", {"content-type": "text/plain"}
        return int(limits.rate_reply), {"jsonrpc": "2.0", "error": RATE_ERROR}

    # One call

    def _forward(self, request):
        method, params = request["method"], list(request.get("params") or [])
        if self.limits.timeout_every and len(self.calls) % self.limits.timeout_every == 0:
            raise Fault(-32002, "request timed out")
        match method:
            case "eth_blockNumber":
                return hex(self.chain.head)
            case "eth_getBlockByNumber" | "eth_getBlockByHash":
                return self._block(*params)
            case "eth_getBlockReceipts":
                return self._receipts(params[0])
            case "eth_getLogs":
                return self._logs(params[0])
            case _ if method in STATE_METHODS:
                return self._state(method, params)
            case _ if method.startswith(("eth_", "net_", "web3_")) and method != "eth_sendTransaction":
                return self._shown(self._ask(method, *params))
        raise Fault(-32601, f"the method {method} does not exist/is not available")

    def _height(self, block):
        """Of a block given by tag, number or hash. None if there is no such block."""
        if isinstance(block, dict):
            block = block.get("blockHash") or block["blockNumber"]
        height = self.chain.height_with_hash(block) if len(block) == 66 else self.chain.height_named(block)
        return None if height is None or height > self.chain.head else height

    def _shown(self, value):
        """Logs, receipts and transactions, with the heights and times that this node gives them."""
        if isinstance(value, list):
            return list(map(self._shown, value))
        if not isinstance(value, dict) or not value.get("blockNumber"):
            return value
        value = value | {"blockNumber": hex(self.chain.height_of(int(value["blockNumber"], 16)))}
        if "logs" in value:
            value["logs"] = self._shown(value["logs"])
        stamp = value.pop("blockTimestamp", None)
        if "topics" in value:
            forms = {"zero": "0x0", "hex": stamp, "number": int(stamp, 16)}
            value["blockTimestamp"] = forms[self.limits.log_times]
        return value

    def _block(self, block, whole_transactions=False):
        height = self._height(block)
        header = None if height is None else self.chain.header(height)
        if header and whole_transactions and header["transactions"]:
            transactions = self._ask("eth_getBlockByHash", header["hash"], True)["transactions"]
            return header | {"transactions": self._shown(transactions)}
        return header

    def _receipts(self, block):
        if (height := self._height(block)) is None:
            return None
        if self.chain.is_empty(height):
            return []
        return self._shown(self._ask("eth_getBlockReceipts", hex(self.chain.number_at(height))))

    def _state(self, method, params):
        place = STATE_METHODS[method]
        params += ["latest"] * (place + 1 - len(params))
        if (height := self._height(params[place])) is None:
            raise Fault(-32000, "header not found")
        header = self.chain.header(height)
        pruned = Fault(-32000, f"historical state {header['hash'][2:]} is not available")
        if height < self.chain.head - self.limits.state_blocks:
            raise pruned if height % 2 else Fault(-32000, "metadata is not found")
        if params[place] not in ("latest", "pending"):
            params[place] = hex(self.chain.number_at(height))
        # anvil's last block may be old, and this chain's never is.
        if method == "eth_estimateGas":
            params[place] = "pending"
        elif method == "eth_call":
            state, block = [*params[2:], None, None][:2]
            params[2:] = [state or {}, {"time": header["timestamp"], "number": hex(height)} | (block or {})]
        try:
            return self._ask(method, *params)
        except Fault as fault:
            raise pruned if "BlockOutOfRange" in fault.error["message"] else fault from None

    def _logs(self, query):
        if block_hash := query.get("blockHash"):
            first = last = self._height(block_hash)
            if first is None:
                raise Fault(-32000, "unknown block")
        else:
            first, last = (
                self.chain.height_named(query.get(end, "latest")) for end in ("fromBlock", "toBlock")
            )
            self._check_range(query, first, last)
        start, end = self.chain.number_at(first - 1) + 1, self.chain.number_at(min(last, self.chain.head))
        if start > end:
            return []
        wanted = {name: query[name] for name in ("address", "topics") if query.get(name)}
        logs = self._ask("eth_getLogs", wanted | {"fromBlock": hex(start), "toBlock": hex(end)})
        if len(logs) > self.limits.logs:
            raise Fault(-32000, f"logs matched by query exceeds limit of {self.limits.logs}")
        return self._shown(logs)

    def _check_range(self, query, first, last):
        limits, span = self.limits, last - first + 1
        if limits.provider == "drpc" and span > 10_000:
            raise Fault(35, "ranges over 10000 blocks are not supported on free plan", status=400)
        if limits.provider == "publicnode" and first < self.chain.head - limits.state_blocks:
            advice = "Get one at: https://www.allnodes.com/publicnode"
            raise Fault(-32602, f"Archive requests require a personal token. {advice}", status=403)
        positions = [query.get("address"), *(query.get("topics") or [])]
        if not query.get("address"):
            most, advice = limits.blocks_with_no_address, "add an address filter"
        elif any(isinstance(each, list) and len(each) > 1 for each in positions):
            most, advice = limits.blocks_with_a_list, "send one value per position"
        else:
            most, advice = limits.blocks_with_one_address, "add an address filter"
        if span > most:
            raise Fault(
                -32602,
                f"query spans {span} blocks ({first} to {last}), but only {most} are allowed for this"
                f" request; narrow the block range, or {advice}",
            )


def _error(call, code, message):
    return {"jsonrpc": "2.0", "id": call["id"], "error": {"code": code, "message": message}}
