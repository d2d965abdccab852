"""What every scripted HTTP server shares."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Loopback:
    """Serves on a free port from the moment that it is made. A subclass answers in `handle`."""

    def __init__(self):
        self.closed = threading.Event()
        self._server = _Server(("127.0.0.1", 0), Exchange)
        self._server.script = self
        self.port = self._server.server_port
        self.address = f"127.0.0.1:{self.port}"
        self.origin = f"http://{self.address}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.close()

    def handle(self, exchange):
        """Returning with no reply, or raising `ConnectionError`, hangs up."""
        raise NotImplementedError

    def close(self):
        if not self.closed.is_set():
            self.closed.set()
            self._server.shutdown()
            self._server.server_close()


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


class Exchange(BaseHTTPRequestHandler):
    """One request, with its `body` read."""

    def do_POST(self):
        self.body = self.rfile.read(int(self.headers.get("content-length", 0)))
        # The client may have run out of time, as the test meant.
        with suppress(ConnectionError):
            self.server.script.handle(self)

    def do_GET(self):
        self.do_POST()

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def lower_headers(self):
        return {name.lower(): value for name, value in self.headers.items()}

    def begin(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()

    def reply(self, status, body=b"", headers=None):
        """A body that is neither bytes nor a string is sent as JSON."""
        if not isinstance(body, bytes):
            body = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.begin(
            status, {"content-type": "application/json", "content-length": len(body), **(headers or {})}
        )
        self.wfile.write(body)

    def log_message(self, *args):
        pass
