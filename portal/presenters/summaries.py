"""The pieces that every presenter is made of. Their text is plain, never markup."""

from dataclasses import dataclass

from governance.chain import units
from governance.models import Cursor


@dataclass(frozen=True)
class Summary:
    """The answer to a reader's first question, as in "Rejected." and a sentence that says why."""

    headline: str
    sentence: str
    tone: str = "neutral"
    note: str = ""

    @property
    def text(self) -> str:
        return f"{self.headline}. {self.sentence}"


@dataclass(frozen=True)
class TimelineEntry:
    """One entry of a timeline, in chain time."""

    label: str
    at: int
    detail: str = ""
    tone: str = "neutral"
    url: str = ""
    future: bool = False


def time_left(seconds: int) -> str:
    """Rounded down, so that a reader never thinks there is more time than there is."""
    if seconds > 0:
        return f"in {units.duration(seconds if seconds < units.HOUR else seconds // 60 * 60)}"
    return f"{units.duration(-seconds // 60 * 60, parts=2)} ago" if seconds <= -60 else "just now"


NOT_READ = Summary("Not read yet", "What became of it is in history that has not been read yet.")


def is_reading_history() -> bool:
    """Whether the mirror is part-way through. It cannot then say that a deadline passed unmet."""
    return bool(Cursor.load().progress)
