"""A node that misbehaves: a loopback proxy in front of the real one.

    with Proxy(market.network.rpc) as proxy:
        proxy.on("eth_getLogs", lambda params, forward: [])      # the result to give instead
        proxy.on("eth_getLogs", fails(code=-32005, status=400))
        Node(proxy.url) ...
        proxy.off("eth_getLogs")

`forward()` asks the real node. A rule may raise `Fault`, or `Hangup` to close the connection with no reply.
"""

from contextlib import suppress

import httpx

from tests.support.loopback import Loopback


class Fault(Exception):
    def __init__(self, code=-32000, message="no", status=200, data=None):
        self.error = {"code": code, "message": message} | ({"data": data} if data else {})
        self.status = status


class Hangup(Exception):
    pass


def fails(**fault):
    def rule(params, forward):
        raise Fault(**fault)

    return rule


class Proxy(Loopback):
    def __init__(self, upstream):
        self.calls, self._rules = [], {}
        self._upstream = httpx.Client(base_url=upstream, trust_env=False, timeout=60)
        super().__init__()
        self.url = self.origin

    def on(self, method, rule):
        """The method `*` stands for every one that has no rule of its own."""
        self._rules[method] = rule

    def off(self, method):
        self._rules.pop(method, None)

    def params_of(self, method):
        return [params for called, params in self.calls if called == method]

    def _forward(self, request):
        reply = self._upstream.post("", json=request).json()
        if "error" in reply:
            raise Fault(**reply["error"])
        return reply["result"]

    def handle(self, exchange):
        request = exchange.json
        is_batch = isinstance(request, list)
        with suppress(Hangup, httpx.HTTPError):
            answers = list(map(self.answer, request if is_batch else [request]))
            replies = [reply for _, reply in answers]
            exchange.reply(max(status for status, _ in answers), replies if is_batch else replies[0])

    def answer(self, request):
        params = request.get("params", [])
        self.calls.append((request["method"], params))
        rule = (
            self._rules.get(request["method"]) or self._rules.get("*") or (lambda params, forward: forward())
        )
        reply = {"jsonrpc": "2.0", "id": request["id"]}
        try:
            return 200, reply | {"result": rule(params, lambda: self._forward(request))}
        except Fault as fault:
            return fault.status, reply | {"error": fault.error}
