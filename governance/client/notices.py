"""What a worker is told about its tasks, and sending that through Apprise."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from decisions.documents.brief import Brief
from decisions.jev import size
from decisions.questions.work import grade_question, room_for_result
from governance.chain.units import moment, share, usdg
from governance.client.state import StateFolder, WorkerNotice

Notify = Callable[[WorkerNotice], bool]
"""True once the notice is sent."""


@dataclass
class Reporter:
    """Prints each notice and, if there is somewhere to send it, keeps it until it has been sent."""

    folder: StateFolder
    say: Callable[[str], None]
    notify: Notify | None
    retry_seconds: float
    _next_try: float = 0

    def tell(self, notice: WorkerNotice) -> None:
        """Call inside `folder.changing()`, so that the notice is stored together with its cause."""
        self.say(f"{notice.title}. {notice.body}")
        if self.notify:
            self.folder.state.unsent.append(notice)

    def send(self) -> None:
        unsent = self.folder.state.unsent
        while self.notify and unsent and time.monotonic() > self._next_try:
            if self.notify(unsent[0]):
                with self.folder.changing():
                    del unsent[0]
            else:
                self.say("A notification could not be sent. Trying again.")
                self._next_try = time.monotonic() + self.retry_seconds


class BoardStatus(IntEnum):
    """A task's status, as the board numbers it."""

    OPEN = 1
    HIRED = 2
    SUBMITTED = 3
    GRADED = 4
    DISPUTED = 5
    PAID = 6
    REFUNDED = 7
    RULED = 8
    APPEALED = 9


_ANSWER = "If the poster made a statement, `me` says until when you can reply with `send answer`."
SETTLED = (BoardStatus.PAID, BoardStatus.REFUNDED)


def outcome(name: str, task: Mapping[str, Any], appeal: Mapping[str, Any] | None) -> WorkerNotice | None:
    """The latest thing to know about a task, from the board's `get` and, once it is ruled, `appealOf`."""
    if task["status"] == BoardStatus.PAID:
        fee = share(task["bounty"], task["feeBps"])
        return WorkerNotice(f"{name} was paid", f"You received {usdg(task['bounty'] - fee)}.")
    if task["status"] == BoardStatus.REFUNDED:
        return WorkerNotice(f"{name} was refunded to its poster", "You were not paid.")
    if task["status"] == BoardStatus.DISPUTED and not task["disputedByModel"]:
        return WorkerNotice(f"{name} was disputed by its poster", _ANSWER)
    if appeal and task["status"] == BoardStatus.APPEALED:
        return WorkerNotice(f"{name} was appealed by its poster", _ANSWER) if appeal["pays"] else None
    if appeal and appeal["appealedAt"]:
        side = "in your favour" if appeal["pays"] else "against you"
        return WorkerNotice(f"{name}'s appeal ended {side}", "That is final.")
    if appeal:
        until = moment(appeal["ruledAt"] + appeal["window"])
        if appeal["pays"]:
            return WorkerNotice(f"{name} was ruled in your favour", f"The poster can appeal until {until}.")
        return WorkerNotice(f"{name} was ruled against you", f"You can appeal until {until}.")
    if task["status"] != BoardStatus.GRADED:
        return None
    until = moment(task["gradedAt"] + task["disputeWindow"])
    if task["accepted"]:
        return WorkerNotice(
            f"{name} was accepted", f"You are paid after {until}, unless it is disputed by then."
        )
    advice = f"You can dispute the grade until {until}. Losing a dispute costs part of your stake."
    return WorkerNotice(f"{name} was rejected", advice)


def too_long_for_jev(name: str, brief: Brief, text: str) -> WorkerNotice | None:
    if size.fits(grade_question(brief, text).request):
        return None
    return WorkerNotice(
        f"{name} may be too long for Jev to read",
        f"The result is {len(text.encode()):,} bytes, and about {room_for_result(brief):,} of ordinary text "
        "fit beside this brief. It is sent whole. Work that Jev cannot read is not graded, and not paid.",
    )


def through_apprise(urls: Sequence[str]) -> Notify:
    """Raises `ValueError` for a URL that Apprise does not know, without quoting it: it is a secret."""
    # Slow to import, and the web server uses this module only for its words.
    import apprise

    services = apprise.Apprise()
    for position, url in enumerate(urls, 1):
        if not services.add(url):
            raise ValueError(f"Apprise does not understand notification URL number {position}.")
    return lambda notice: bool(services.notify(title=notice.title, body=notice.body or notice.title))
