"""A node that misbehaves: a loopback proxy in front of the real one.

    with Proxy(market.network.rpc) as proxy:
        proxy.on("eth_getLogs", lambda params, forward: [])      # the result to give instead
        proxy.on("eth_getLogs", fails(code=-32005, status=400))
        Node(proxy.url) ...
        proxy.off("eth_getLogs")

`forward()` asks the real node. A rule may raise `Fault`, or `Hangup` to close the connection with no reply.
"""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx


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


class Proxy:
    def __init__(self, upstream):
        self.calls, self._rules = [], {}
        self._upstream = httpx.Client(base_url=upstream, trust_env=False, timeout=60)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.proxy = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()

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


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        try:
            answers = list(map(self.server.proxy.answer, request if isinstance(request, list) else [request]))
            replies = [reply for _, reply in answers]
            body = json.dumps(replies if isinstance(request, list) else replies[0]).encode()
            self.send_response(max(status for status, _ in answers))
            self.send_header("content-length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)
        except (Hangup, ConnectionError, httpx.HTTPError):
            self.close_connection = True

    def log_message(self, *args):
        pass
