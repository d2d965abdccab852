"""What the two sides of a dispute have said, as one reader may see it."""

from dataclasses import dataclass

from governance.archive.statements import may_read, open_hearing, statements_of
from governance.chain.units import moment
from governance.models import Cursor, Task


@dataclass(frozen=True)
class ShownStatement:
    kind: str
    by: str
    text: str | None
    """None while it is withheld from this reader."""


@dataclass(frozen=True)
class HearingPresenter:
    """A task's statements, and the time that is left to answer the last."""

    statements: list[ShownStatement]
    answer_by: int | None
    note: str


def present_hearing(task: Task, viewer: str | None, cursor: Cursor) -> HearingPresenter | None:
    """None if nothing was said."""
    shown = [
        ShownStatement(
            each.kind,
            "poster" if each.by == "poster" else "worker",
            each.text if may_read(task, each, viewer, cursor) else None,
        )
        for each in statements_of(task)
    ]
    if hearing := open_hearing(task, cursor.now):
        side = "poster" if hearing.respondent == task.poster else "worker"
        note = f"The {side} has until {moment(hearing.ends_at)} to answer the {hearing.contest}'s statement."
        return HearingPresenter(shown, hearing.ends_at, note)
    return HearingPresenter(shown, None, "") if shown else None
