"""Who is offered for a task and who is left out: live while it is open, and then from its hire's record."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from decisions.canonical import UnreadableRecord
from decisions.records.reader import read_record
from governance.archive.records import visible_record
from governance.brain.hiring import job_of
from governance.brain.offers import line_up
from governance.chain.network import current_network
from governance.models import Task
from governance.models.decisions import Kind
from governance.models.tasks import Status
from portal.pages.decisions.stories import DecisionStory


@dataclass(frozen=True)
class Offering:
    live: bool
    offered: tuple[str, ...]
    excluded: Mapping[str, str]
    shortage: str = ""

    @property
    def left_out(self) -> list[tuple[str, list[str]]]:
        """Each reason, with those whom it keeps out."""
        groups: dict[str, list[str]] = {}
        for party, reason in self.excluded.items():
            groups.setdefault(reason, []).append(party)
        return list(groups.items())


def offering_of(task: Task, stories: Sequence[DecisionStory], now: int) -> Offering | None:
    # Another network's brain has its own rules, so only its records can say whom it offers.
    if task.status == Status.OPEN and now <= task.deadline and current_network().operated:
        found = line_up(job_of(task), now)
        return Offering(True, tuple(each.option for each in found.offered), found.excluded, found.shortage)
    hires = [each.decision for each in stories if each.decision.kind == Kind.HIRE]
    served = visible_record(hires[-1].payload_hash) if hires else None
    try:
        record = read_record(served.body) if served else None
    except UnreadableRecord:
        return None
    return Offering(False, tuple(record.options), record.excluded) if record else None
