"""The chain as the product meets it: through a public node that also misbehaves, and with reorgs."""

import threading
import time
from collections import deque
from functools import partial

from governance.chain.logs import decode_event
from tests.support.product import wait_for
from tests.support.proxy import Fault, Hangup
from tests.support.public_node import UNPACED, Limits, PublicNode

DEEPEST_REORG = 12
LAG = 4
# All processes share the rate, which is six times a real one, as the market moves far faster than a real one.
LIMITS = Limits(calls=100, seconds=1, batch=3)
SEND = "eth_sendRawTransaction"
# Where each method names the block that it reads.
BLOCK_PARAMETER = {"eth_getBlockByNumber": 0, "eth_getTransactionCount": 1, "eth_call": 1}


class Chain:
    def __init__(self, market, mishaps):
        self.market, self.node, self.mishaps = market, market.node, mishaps
        # Held for each request and each person's step, so that a reorg happens between two of them.
        self.lock = threading.RLock()
        self.public, self.proxies = PublicNode(market.network.rpc, UNPACED), {}
        self.on_request = lambda process, method: None
        # No reorg goes below the second, and none whose transactions come back goes below the third.
        self.founded_at = self.final_at = self.skipped_at = 0
        self.dropped_events = []
        self._sending_blind = set()

    def proxy_for(self, process):
        proxy = self.proxies[process] = PublicNode(self.market.network.rpc, LIMITS, same_as=self.public)
        proxy.calls = deque(maxlen=1)
        for method in (*BLOCK_PARAMETER, SEND, "eth_getLogs", "eth_getTransactionReceipt", "*"):
            proxy.on(method, partial(self._answer, process, method))
        return proxy

    def _answer(self, process, method, params, forward):
        strikes = self.mishaps.strikes
        if strikes("node absent"):
            raise Hangup
        if strikes("node rate-limits"):
            raise Fault(429, "Too many requests", status=429)
        if strikes("node slow"):
            time.sleep(0.7)
        if method == "eth_getLogs" and strikes("node gives no logs"):
            return []
        if method == "eth_getTransactionReceipt" and strikes("node hides receipts"):
            return None
        if method == SEND and strikes("node swallows a transaction"):
            return "0x" + "00" * 32
        with self.lock:
            self.public.chain.advance()
            self._lag(method, params)
            if method == "eth_getTransactionCount":
                self._sending_blind.discard(process)
            if method == SEND and process in self._sending_blind:
                raise Hangup
            result = forward()
        self.on_request(process, method)
        if method == SEND and strikes("node loses a reply"):
            raise Hangup
        return result

    def _lag(self, method, params):
        """Answer from an earlier block, as one machine behind a load balancer may."""
        fault = {
            "eth_getBlockByNumber": "node's head is stale",
            "eth_getTransactionCount": "node's nonce is stale",
            "eth_call": "node's state is stale",
        }.get(method)
        if fault and params[BLOCK_PARAMETER[method]] == "latest" and self.mishaps.strikes(fault):
            stale = max(self.market.head() - LAG, self.founded_at)
            params[BLOCK_PARAMETER[method]] = hex(self.public.chain.height_of(stale))

    def skip(self, seconds):
        with self.lock:
            self.market.skip(seconds)
            self.skipped_at = self.market.head()

    def make_final(self):
        """No reorg undoes what has happened so far."""
        self.market.mine()
        self.final_at = self.skipped_at = self.market.head()

    def events(self, first=0):
        """Each (name, arguments), straight from the node."""
        names = self.market.contracts.names
        logs = self.node.logs(list(names), first, self.market.head())
        return [decode_event(names[log.address.lower()], log.topics, log.data) for log in logs]

    def reorg(self, depth, *, come_back=False):
        """Returns the dropped events, or None if no block could be dropped."""
        with self.lock:
            try:
                wait_for(lambda: not self.market.is_mining(), seconds=2)
            except TimeoutError:
                # A block that came after the head was read would put the depth out.
                return None
            head = self.market.head()
            depth = min(depth, head - (self.skipped_at if come_back else self.final_at))
            if depth < 1:
                return None
            dropped = self.events(head - depth + 1)
            raws = self._raw_transactions(range(head - depth + 1, head + 1)) if come_back else []
            self.node.request("anvil_dropAllTransactions")
            self.market.reorg(depth)
            for raw in raws:
                self.node.wait_for(self.node.request(SEND, raw))
            if not come_back:
                self.dropped_events += dropped
                # No sender can recall bytes that are on the wire as the chain turns, so these are lost too.
                self._sending_blind = set(self.proxies)
            return dropped

    def _raw_transactions(self, numbers):
        blocks = self.node.request_all([("eth_getBlockByNumber", (hex(each), False)) for each in numbers])
        hashes = [each for block in blocks for each in block["transactions"]]
        return self.node.request_all([("eth_getRawTransactionByHash", (each,)) for each in hashes])
