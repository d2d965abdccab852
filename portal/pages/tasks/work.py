"""A task's brief, and its work as one reader may see it."""

from dataclasses import dataclass

from decisions.documents.brief import Brief
from decisions.documents.evidence import Evidence
from governance.archive.briefs import stored_brief
from governance.archive.results import result_uri, visible_evidence, visible_result
from governance.archive.visibility import may_see
from governance.chain.contents import Unreadable
from governance.chain.network import current_network
from governance.models import Cursor, Task
from governance.models.tasks import Status


@dataclass(frozen=True)
class Work:
    """What is withheld has no hash here either: that would lead to another task's copy of the same text."""

    visible: bool
    public: bool
    note: str = ""
    text: str | None = None
    hash: str = ""
    evidence: Evidence | None = None


def brief_of(task: Task) -> tuple[Brief | None, str]:
    """The brief, or why there is none to show."""
    try:
        if brief := stored_brief(task):
            return brief, ""
    except Unreadable as error:
        return None, str(error)
    if task.title == "":
        return None, "The brief cannot be read from the address that its poster gave."
    return None, "The brief is at its poster's own address, and has not been fetched from there."


def work_of(task: Task, viewer: str | None, cursor: Cursor) -> Work | None:
    """None until something is delivered."""
    if not task.result_hash:
        return None
    public, operated = may_see(task, None, cursor), current_network().operated
    elsewhere = (
        "" if operated else " This portal only watches the network, so withheld work is not held here."
    )
    if not may_see(task, viewer, cursor):
        return Work(False, False, _why_withheld(task) + elsewhere)
    text = visible_result(task, viewer)
    if text is not None:
        note = "" if public else _for_its_worker(task)
    elif public or operated:
        note = "The work is not held here: it has not been fetched, or cannot be read."
    else:
        note = f"You delivered this work.{elsewhere}"
    return Work(True, public, note, text, task.result_hash, visible_evidence(task, viewer))


def _for_its_worker(task: Task) -> str:
    shown = "This portal shows it only to you, who delivered it, and not to the poster."
    if task.result_uri != result_uri(task.result_hash):
        return f"{shown} But it was not submitted as an upload here, so others may read it from its URI."
    return f"{shown} It was public while its grade stood." if task.accepted else shown


def _why_withheld(task: Task) -> str:
    if task.revealed_event is not None:
        return "The work becomes public as soon as the chain has confirmed its grade."
    if task.house:
        return "A house task's work is withheld until it is graded."
    if task.status == Status.REFUNDED:
        return "The work was not paid for, so it is shown only to the worker who delivered it."
    until = "the task is paid" if task.graded_at else "it is accepted"
    return (
        f"The work is withheld until {until}. Only the worker who delivered it can see it, never the poster."
    )
