"""One event, and everyone who follows it."""

import logging
import time
from collections.abc import Iterator
from contextlib import closing

from benchmarks.interfaces.doors import run_command
from benchmarks.measurement import Measurement
from benchmarks.rig import EMBEDDED, rig, sized
from tests.support.product import wait_for
from tests.support.subscribers import Endpoint, MailServer

FOLLOWERS = sized(50)
# Requests to confirm are capped, so the subscriptions are stored as confirmed.
_SUBSCRIBE = """
from governance.models import Subscription
from governance.notifications.subscribing import Topics, follow
Subscription.objects.all().delete()
for n in range({count}):
    for medium, destination in (("webhook", f"{origin}/{{n}}"), ("email", f"follower{{n}}@example.com")):
        row = Subscription(owner=f"0x{{n:040x}}", medium=medium, destination=destination, state="active")
        row.save()
        follow(row, Topics(changes=True))
"""


def measure() -> Iterator[Measurement]:
    logging.getLogger("mail.log").setLevel(logging.WARNING)
    with Endpoint() as endpoint, closing(MailServer()) as mail:
        env = {
            "WEBHOOK_TRUSTED_ORIGINS": endpoint.origin,
            "EMAIL_URL": f"smtp://127.0.0.1:{mail.port}",
            "EMAIL_FROM": "portal@example.com",
        }
        with rig(EMBEDDED, env) as running:
            market, product = running.market, running.product.start()
            wait_for(lambda: product.get("/health").is_success)
            for count in (FOLLOWERS, 10 * FOLLOWERS):
                run_command(product, "shell", "-c", _SUBSCRIBE.format(count=count, origin=endpoint.origin))
                arrived = {"webhooks": endpoint.requests, "e-mails": mail.mails}
                for messages in arrived.values():
                    messages.clear()
                market.queue(market.board.call("setFee", count % 499, market.executor.address))
                started = time.monotonic()
                for medium, messages in arrived.items():
                    wait_for(lambda: len(messages) >= count, seconds=300)  # noqa: B023
                    seconds = time.monotonic() - started
                    yield Measurement(f"a queued change to {count:,} {medium} (s)", seconds)
