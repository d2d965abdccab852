"""Where notifications go in tests: a real SMTP server and a webhook, both on loopback."""

import email
import email.policy
import re
import socket
from contextlib import closing

import httpx
from aiosmtpd.controller import Controller

from governance.chain.signing import Signer
from tests.support.loopback import Loopback
from tests.support.product import wait_for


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


def sign_in_over_http(url, key):
    """An httpx client with that wallet's session at a running portal."""
    client = httpx.Client(base_url=url, trust_env=False, timeout=60, headers={"Origin": url})
    signer = Signer(key)

    def read_token():
        client.headers["X-CSRFToken"] = client.get("/accounts/token/").json()["token"]

    read_token()
    challenge = client.post("/accounts/challenge/", data={"address": signer.address}).json()
    signed = {"nonce": challenge["nonce"], "signature": signer.sign_message(challenge["message"])}
    client.post("/accounts/sign-in/", data=signed).raise_for_status()
    read_token()
    return client


def subscribe_over_http(url, key, endpoint):
    """Have a running portal tell the endpoint of that wallet's news, at the path `/ADDRESS`."""
    path = f"/{Signer(key).address}"
    with closing(sign_in_over_http(url, key)) as client:
        wanted = {"medium": "webhook", "destination": endpoint.origin + path, "ownAddress": True}
        client.post("/api/v1/subscriptions/", json=wanted).raise_for_status()
        invitation = wait_for(lambda: [each for each in endpoint.requests if each.path == path])[0]
        client.post(invitation.json["data"]["confirmUrl"]).raise_for_status()
