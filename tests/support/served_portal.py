"""The real portal's views on loopback, with the mirror kept level, and a way to make them lie."""

import json
import threading

from django.db import connection
from django.test import Client as Browser

from tests.support.loopback import Loopback


class ServedPortal(Loopback):
    """`lie(path, reply)` may change a JSON reply in place. `paths` holds every path that was asked for."""

    def __init__(self, sync):
        self.sync, self.lie, self.paths, self._turn = sync, None, [], threading.Lock()
        super().__init__()
        self.url = self.origin

    def handle(self, exchange):
        with self._turn:
            try:
                self.sync()
                response = Browser().generic(
                    exchange.command, exchange.path, exchange.body, "application/json"
                )
                body = response.getvalue()
            finally:
                connection.close()
        self.paths.append(exchange.path)
        if self.lie and response.status_code == 200:
            replies = [json.loads(line) for line in body.splitlines()]
            for reply in replies:
                self.lie(exchange.path, reply)
            body = "\n".join(map(json.dumps, replies))
        exchange.reply(response.status_code, body)
