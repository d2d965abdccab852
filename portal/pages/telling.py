"""The shapes in which a page, or the API, tells what happened. Their text is plain, never markup."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Lede:
    """The answer to a reader's first question, as in "Rejected." and a sentence that says why."""

    headline: str
    sentence: str
    tone: str = "neutral"
    note: str = ""

    @property
    def text(self) -> str:
        return f"{self.headline}. {self.sentence}"


@dataclass(frozen=True)
class Moment:
    """One entry of a timeline, in chain time."""

    label: str
    at: int
    detail: str = ""
    tone: str = "neutral"
    url: str = ""
    future: bool = False
