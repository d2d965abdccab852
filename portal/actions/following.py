"""Telling whether a step that was handed to a wallet has happened."""

import re
from dataclasses import asdict
from typing import Any

from django.core import signing

from governance.chain.identifiers import worker_address
from governance.chain.rpc import current_node
from governance.chain.units import DAY
from governance.guardian.safes import refresh
from governance.models import Event, row_about
from governance.models.events import position
from portal.actions.plans import Emits
from portal.actions.preparing import Prepared

_SALT = "portal.actions.following"


def watch_for(prepared: Prepared) -> str:
    """A signed token that says what will show the first step to be done. The browser polls with it."""
    step, situation = prepared.steps[0], prepared.situation
    watch: dict[str, Any] = {
        "label": step.label,
        "sender": situation.sender,
        "last": len(prepared.steps) == 1,
        "ends_at": prepared.plan.ends_at,
        "safe": step.safe,
    }
    if isinstance(step.until, Emits):
        after = situation.node.block().number
        set_number = step.until.set_number or situation.set_number
        watch |= {"event": asdict(step.until), "set": set_number, "after": after}
    else:
        view = step.until.view
        watch |= {"view": {"to": view.to, "data": "0x" + view.data.hex()}, "amount": step.until.amount}
    return signing.dumps(watch, salt=_SALT)


def read_watch(token: str) -> dict[str, Any]:
    """Open a token that `watch_for` signed. Raises `BadSignature`."""
    return dict(signing.loads(token, salt=_SALT, max_age=7 * DAY))


def _page_of(event: Event) -> str:
    kind, _, key = event.about.partition(":")
    if kind == "worker":
        return f"/workers/{worker_address(key.partition(':')[2])}/"
    row = row_about(event.about)
    return row.get_absolute_url() if row else "/"


def page_when_done(watch: dict[str, Any]) -> str | None:
    """The page to end on, or None while the step has not happened. Raises `NodeError`."""
    if "view" in watch:
        reached = int(current_node().request("eth_call", watch["view"], "latest"), 16) >= watch["amount"]
        return (watch["ends_at"] or "/") if reached else None
    name, args = watch["event"]["name"], watch["event"]["args"]
    later = Event.objects.filter(id__gte=position(watch["after"] + 1), set_number=watch["set"], name=name)
    for event in later.order_by("id"):
        if args.items() <= event.args.items():
            if safe := watch.get("safe"):
                # Or the next page would still ask for it to be sent.
                refresh(current_node(), [safe])
            return str(watch["ends_at"] or _page_of(event))
    return None


def has_succeeded(transaction_hash: str) -> bool | None:
    """Whether the transaction succeeded. None until it is mined. Raises `NodeError`."""
    if not re.fullmatch("0x[0-9a-fA-F]{64}", transaction_hash):
        return None
    receipt = current_node().receipts([transaction_hash])[0]
    return receipt.succeeded if receipt else None


def last_block_to_search(watch: dict[str, Any]) -> int | None:
    """The step is in no later block than this, if it was sent. Raises `NodeError`.

    None while any transaction of the sender's waits to be mined, since that may be the step.
    """
    node, sender = current_node(), watch["sender"]
    return node.block().number if node.nonce(sender, "pending") <= node.nonce(sender) else None
