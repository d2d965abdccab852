"""The two routes that a worker needs from a portal, on loopback."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from decisions.keccak import keccak_hex
from governance.chain.signing import recover_signer


def eventually(condition, timeout=60):
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)
    return value


class ResultsPortal:
    """`uploads` holds each (task, text) that came rightly signed, and is answered with `status`."""

    def __init__(self, market):
        self.market, self.uploads, self.status = market, [], 200
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.portal = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        network = self.server.portal.market.network
        self._reply(200, {"chainId": network.chain_id, "rpc": network.rpc, "network": network.as_file()})

    def do_POST(self):
        portal, market = self.server.portal, self.server.portal.market
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        text_hash = keccak_hex(body["text"].encode())
        messages = [
            f"BrainChain result v2\nchain {each.chain_id}\nboard {each.board.address}\n"
            f"task {body['task']}\nhash {text_hash}"
            for each in market.network.sets
        ]
        if market.worker not in [recover_signer(message, body["signature"]) for message in messages]:
            return self._reply(403, {"error": "Not the hired worker."})
        status = portal.status
        portal.uploads.append((int(body["task"]), body["text"]))
        taken = {"uri": f"{portal.url}/records/{text_hash}.txt", "hash": text_hash}
        return self._reply(status, taken if status == 200 else {"error": "Not now."})

    def _reply(self, status, body):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *args):
        pass
