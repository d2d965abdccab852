"""A webhook on loopback, as Apprise's json:// and a heartbeat monitor expect one."""

import threading

from tests.support.loopback import Loopback


class Receiver(Loopback):
    """`alerts` holds each {"title", "message", "type"}. Set `status` to refuse, or clear `awake` to hang."""

    SECRET = "s3cret-webhook-token"

    def __init__(self):
        self.alerts, self.requests, self.status = [], 0, 200
        self.awake, self.changed = threading.Event(), threading.Condition()
        self.awake.set()
        super().__init__()
        self.url = f"json://{self.address}/{self.SECRET}?rto=30"
        self.http_url = f"{self.origin}/{self.SECRET}"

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

    def handle(self, exchange):
        with self.changed:
            self.requests += 1
            self.changed.notify_all()
        self.awake.wait()
        status = self.next_status()
        with self.changed:
            if exchange.body and status == 200:
                self.alerts.append(exchange.json)
            self.changed.notify_all()
        exchange.reply(status)

    def close(self):
        self.awake.set()
        super().close()
