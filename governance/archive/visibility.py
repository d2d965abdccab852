"""Who may see a result. Whatever shows work, or anything made from it, asks `may_see`."""

from governance.models import Cursor, Task


def may_see(task: Task, viewer: str | None = None, cursor: Cursor | None = None) -> bool:
    """Whether `viewer`, the address that has signed in if any has, may read the task's work.

    Work is public from a house task's grade on, and otherwise while it is paid or stands accepted, once that
    event is confirmed. Until then only the worker who delivered it sees it: never the poster, nor staff.
    Pass the cursor when asking about many tasks.
    """
    if viewer and viewer == task.deliverer:
        return True
    if task.revealed_event is None or task.revealed_at is None:
        return False
    return (cursor or Cursor.load()).has_confirmed(task.revealed_event, task.revealed_at)
