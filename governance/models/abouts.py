"""From an `about`, as events and duties hold it, to its row."""

from governance.models.changes import Change
from governance.models.decisions import Decision
from governance.models.proposals import Proposal
from governance.models.sets import Numbered
from governance.models.tasks import Task

KINDS: dict[str, type[Numbered]] = {model.KIND: model for model in (Task, Decision, Proposal, Change)}


def row_about(about: str) -> Numbered | None:
    """None unless it names a task, decision, proposal or change that is mirrored."""
    kind, _, key = about.partition(":")
    return KINDS[kind]._default_manager.filter(id=int(key)).first() if kind in KINDS else None
