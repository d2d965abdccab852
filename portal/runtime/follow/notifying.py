"""The loops of `follow` that keep the feed, notify subscribers and prune. No other loop waits for them."""

import time

from governance.feed import update_feed
from governance.notifications.notices import notify_of_events, remind_of_deadlines
from governance.notifications.sending import NoticeSender, forget_the_old
from portal.runtime.follow.loop import Loop
from portal.runtime.pruning import prune

# Seconds between two batches, which leave the interpreter and SQLite's one writer to the guardian.
PAUSE = 0.1


def feed_loop() -> Loop:
    """Nudge it when the mirror changes."""

    def catch_up() -> None:
        while update_feed():
            time.sleep(PAUSE)
        time.sleep(PAUSE)

    return Loop("feed", catch_up, 1, can_wait=True)


def notification_loops() -> list[Loop]:
    def notify() -> None:
        while notify_of_events():
            time.sleep(PAUSE)

    return [
        Loop("notices", notify, 1, can_wait=True),
        Loop("reminders", remind_of_deadlines, 5),
        Loop("notifications", NoticeSender().send_due, 1),
        Loop("old notifications", forget_the_old, 60),
        Loop("pruning", prune, 3_600),
    ]
