"""Where notifications go in tests: a real SMTP server and a webhook, both on loopback."""

import email
import email.policy
import re
import socket

from aiosmtpd.controller import Controller

from tests.support.loopback import Loopback


class MailServer:
    """`mails` holds what it took. Set `refusal` to answer every recipient with that line."""

    def __init__(self):
        self.mails, self.refusal = [], ""
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self._controller = Controller(self, "127.0.0.1", self.port, server_hostname="mail", ready_timeout=30)
        self._controller.start()

    async def handle_RCPT(self, server, session, envelope, address, options):
        envelope.rcpt_tos.append(address)
        return self.refusal or "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.mails.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"

    def to(self, mailbox):
        return [mail for mail in self.mails if mail["To"] == mailbox]

    def close(self):
        self._controller.stop()


class Endpoint(Loopback):
    """`requests` holds every exchange, whatever `status` it was answered with."""

    def __init__(self):
        self.requests, self.status = [], 204
        super().__init__()

    def handle(self, exchange):
        self.requests.append(exchange)
        exchange.reply(self.status, headers={"location": "/elsewhere"})


def link_in(text, word):
    """The path of the link to `confirm` or to `end`."""
    return re.search(rf"/me/notifications/{word}/\w+/", text)[0]
