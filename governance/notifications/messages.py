"""A delivery in the form of its medium: an e-mail, a signed JSON body, or a message for Slack or Discord.

Only a notice's `title` is a stranger's text. It never goes in a header, and people see it through `quoted`.
"""

import hashlib
import html
import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.core.mail import EmailMessage
from django.utils import timezone
from standardwebhooks.webhooks import Webhook

from decisions.text import utf16_length
from governance.alerts import quoted
from governance.chain.network import current_network
from governance.chain.units import checksum
from governance.models import AlertDelivery, Notice, Subscription
from governance.models.notifications import Medium
from governance.models.sets import NUMBER_BITS
from governance.notifications.subscribing import CONFIRM_WITHIN

# In UTF-16 units. Discord refuses a longer message, and Slack splits one.
_LONGEST_TEXT: dict[str, int] = {Medium.EMAIL: 20_000, Medium.SLACK: 4_000, Medium.DISCORD: 2_000}
_ROOM_FOR_THE_REST = 100


@dataclass(frozen=True)
class Message:
    """What one delivery says. With no notices, it is the request to confirm."""

    delivery: AlertDelivery
    subscription: Subscription
    notices: Sequence[Notice]

    @classmethod
    def of(cls, delivery: AlertDelivery) -> "Message":
        assert delivery.subscription, "An alert goes through Apprise."
        return cls(delivery, delivery.subscription, sorted(delivery.notices.all(), key=lambda it: it.id))

    @property
    def id(self) -> str:
        """The same at every try, so that a receiver can drop a repeat."""
        return (
            "msg_" + hashlib.sha256(f"{self.subscription.token}{self.delivery.id}".encode()).hexdigest()[:32]
        )

    @property
    def subject(self) -> str:
        if len(self.notices) <= 1:
            return self.notices[0].headline if self.notices else "Confirm your notifications"
        due = len({notice.about for notice in self.notices if notice.deadline})
        return f"{len(self.notices):,} updates" + (f", {due:,} with a deadline" if due else "")

    @property
    def text(self) -> str:
        subscription = self.subscription
        if not self.notices:
            return (
                f"The account {checksum(subscription.owner)} asked {settings.PORTAL_URL} to send its"
                f" notifications here. To get them, confirm within {CONFIRM_WITHIN.days} days:\n"
                f"{subscription.confirm_url}\n\nIf that was not you, do nothing, and none will be sent."
            )
        footer = f"End these notifications: {subscription.unsubscribe_url}"
        parts, left = [], list(self.notices)
        if len(left) > 1:
            kinds = Counter(_pattern(notice) for notice in left)
            counts = [f"{count:,} times: {kind}" for kind, count in kinds.most_common(5) if count > 3]
            parts.append("\n".join([f"{self.subject}.", *counts]))
            # Whatever has a deadline comes first, since a long digest is cut short.
            left.sort(key=lambda notice: (notice.deadline is None, notice.deadline))
        rest = f"more. What needs action is at {settings.PORTAL_URL}/accounts/{subscription.owner}/"
        room = _LONGEST_TEXT[subscription.medium] - utf16_length(footer + rest + "".join(parts))
        while left and (room := room - utf16_length(_paragraph(left[0])) - 2) > _ROOM_FOR_THE_REST:
            parts.append(_paragraph(left.pop(0)))
        return "\n\n".join([*parts, *([f"And {len(left):,} {rest}"] if left else []), footer])

    def as_mail(self) -> EmailMessage:
        headers = {
            "Message-ID": f"<{self.id}@{urlsplit(settings.PORTAL_URL).hostname}>",
            "Auto-Submitted": "auto-generated",
            # RFC 8058: the mail program's own button ends the subscription with one POST.
            "List-Unsubscribe": f"<{self.subscription.unsubscribe_url}>",
            "List-Unsubscribe-Post": "List-Unsubscribe=One-Click",
        }
        to = [self.subscription.destination]
        return EmailMessage(f"[BrainChain] {self.subject}", self.text, to=to, headers=headers)

    def as_request(self) -> tuple[bytes, dict[str, str]]:
        """A webhook's body and headers. Each try is signed afresh, as Standard Webhooks says."""
        body, now = json.dumps(self._payload()), timezone.now()
        headers = {
            "content-type": "application/json",
            "webhook-id": self.id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": Webhook(self.subscription.signing_secret).sign(self.id, now, body),
        }
        return body.encode(), headers

    def _payload(self) -> dict[str, Any]:
        subscription = self.subscription
        if subscription.medium == Medium.SLACK:
            return {"text": html.escape(self.text, quote=False), "mrkdwn": False, "unfurl_links": False}
        if subscription.medium == Medium.DISCORD:
            # The flag suppresses previews of links.
            return {"content": self.text, "allowed_mentions": {"parse": []}, "flags": 4}
        data: dict[str, Any] = {"account": checksum(subscription.owner)}
        if self.notices:
            data |= {
                "notices": [*map(_as_json, self.notices)],
                "unsubscribeUrl": subscription.unsubscribe_url,
            }
        else:
            data |= {"confirmUrl": subscription.confirm_url}
        kind = "notices.sent" if self.notices else "subscription.confirm"
        return {"type": kind, "timestamp": self.delivery.created_at.isoformat(), "data": data}


def _pattern(notice: Notice) -> str:
    """Its headline without the figures, which tells alike notices from others."""
    return " ".join("\u2026" if word[0].isdigit() else word for word in notice.headline.split())


def _paragraph(notice: Notice) -> str:
    lines = (f"{notice.headline}.", notice.title and quoted(notice.title, 100), notice.detail, notice.url)
    return "\n".join(filter(None, lines))


def _as_json(notice: Notice) -> dict[str, Any]:
    kind, _, key = notice.about.partition(":")
    described = {
        "id": notice.key,
        "kind": notice.kind,
        "headline": notice.headline,
        "detail": notice.detail,
        "title": notice.title,
        "url": notice.url,
        "deadline": None if notice.deadline is None else str(notice.deadline),
    }
    if kind not in ("task", "proposal", "change"):
        return described
    set_number, number = divmod(int(key), 1 << NUMBER_BITS)
    return {**described, kind: number, "set": checksum(current_network().numbered(set_number).board.address)}
