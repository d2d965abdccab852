"""A webhook on loopback, as Apprise's json:// and a heartbeat monitor expect one."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Receiver:
    """`alerts` holds each {"title", "message", "type"}. Set `status` to refuse, or clear `awake` to hang."""

    SECRET = "s3cret-webhook-token"

    def __init__(self):
        self.alerts, self.requests, self.status = [], 0, 200
        self.awake, self.changed = threading.Event(), threading.Condition()
        self.awake.set()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.receiver = self
        self.url = f"json://127.0.0.1:{self._server.server_port}/{self.SECRET}?rto=30"
        self.http_url = f"http://127.0.0.1:{self._server.server_port}/{self.SECRET}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    @property
    def titles(self):
        return [alert["title"] for alert in self.alerts]

    def next_status(self):
        return self.status

    def wait_until(self, condition, timeout=30):
        with self.changed:
            assert self.changed.wait_for(condition, timeout), f"only these alerts came: {self.titles}"

    def wait_for(self, text, timeout=30):
        """The first alert whose title or message holds the text."""

        def matching():
            return [alert for alert in self.alerts if text in f"{alert['title']}\n{alert['message']}"]

        self.wait_until(matching, timeout)
        return matching()[0]

    def close(self):
        self.awake.set()
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        receiver = self.server.receiver
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        with receiver.changed:
            receiver.requests += 1
            receiver.changed.notify_all()
        receiver.awake.wait()
        status = receiver.next_status()
        with receiver.changed:
            if body and status == 200:
                receiver.alerts.append(json.loads(body))
            receiver.changed.notify_all()
        self.send_response(status)
        self.send_header("content-length", "0")
        self.end_headers()

    def do_GET(self):
        self.do_POST()

    def log_message(self, *args):
        pass
