"""What there is to say of decisions. Any number of them takes the same few queries, and none shows work."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import OuterRef, Subquery

from governance.archive.records import parsed_records
from governance.archive.reviews import Reviewed, network_floors, review_decision
from governance.models import Ask, Attempt, Change, Decision, Proposal, Task
from governance.models.decisions import Kind, Stage
from portal.pages.decisions.filters import UNCHECKED, VERDICTS
from portal.pages.decisions.judges import Judge, judge_of
from portal.pages.decisions.outcomes import Gauge, gauge, outcome_of
from portal.pages.telling import Lede

_CARRIED = ("subject", "answer", "confidence_bps")
_ABOUT = {
    Stage.HIRE: "Hire for",
    Stage.GRADE: "Grade of",
    Stage.RULING: "Ruling on",
    Stage.APPEAL: "Appeal on",
}


@dataclass(frozen=True)
class DecisionStory:
    decision: Decision
    judge: Judge
    lede: Lede
    # Our brain's question, if this is the answer that it got.
    ask: Ask | None
    # For a change or an application, where the call is known.
    reviewed: Reviewed | None = None
    change: Change | None = None
    # Why our brain did not queue a call that was adopted.
    not_queued: str = ""

    @property
    def title(self) -> str:
        """It holds a task's own title, which is outside text."""
        decision = self.decision
        if decision.kind == Kind.CHANGE:
            return self.reviewed.review.title if self.reviewed else "A call that is not known here"
        about = _ABOUT[Stage(decision.stage)]
        if decision.task is None:
            return f"{about} outside work"
        return f"{about} task {decision.task.number}" + (
            f": {decision.task.title}" if decision.task.title else ""
        )

    @property
    def gauge(self) -> Gauge:
        return gauge(self.decision)

    @property
    def adopted(self) -> bool:
        return self.decision.is_adopted

    @property
    def verdict_label(self) -> str:
        return VERDICTS[self.decision.verdict or UNCHECKED][0]

    @property
    def verdict_tone(self) -> str:
        return VERDICTS[self.decision.verdict or UNCHECKED][1]


def decision_story(decision: Decision) -> DecisionStory:
    return decision_stories([decision])[0]


def decision_stories(decisions: Sequence[Decision]) -> list[DecisionStory]:
    """In the order given."""
    _attach_rows(decisions)
    hashes = [decision.payload_hash for decision in decisions]
    answered = Attempt.objects.filter(ask=OuterRef("id"), cause="").order_by("id").values("provider")
    asked = (
        Ask.objects.filter(record__in=hashes)
        .annotate(provider=Subquery(answered[:1]))
        .only(*_CARRIED, "record", "stopped")
    )
    records, asks = parsed_records(hashes), {ask.record_id: ask for ask in asked}
    on_calls = [each.id for each in decisions if each.kind == Kind.CHANGE]
    changes = {each.decision_id: each for each in Change.objects.filter(decision__in=on_calls)}
    floors, stories = network_floors(), []
    for decision in decisions:
        record, ask = records.get(decision.payload_hash), asks.get(decision.payload_hash)
        # Whoever holds the brain's key can name one of our records for an answer that we never got.
        if ask and not _carries(decision, ask):
            ask = None
        judge = judge_of(record, ask.provider if ask else None)
        stopped = ask.stopped if ask else ""
        if decision.kind == Kind.CHANGE:
            change = changes.get(decision.id)
            not_queued = stopped if decision.is_adopted and not change else ""
            lede = outcome_of(decision, judge, not_queued)
            reviewed = review_decision(decision, record, change, floors)
            stories.append(DecisionStory(decision, judge, lede, ask, reviewed, change, not_queued))
        else:
            stories.append(DecisionStory(decision, judge, outcome_of(decision, judge, stopped), ask))
    return stories


def _attach_rows(decisions: Sequence[Decision]) -> None:
    """As `prefetch_related_objects`, which on SQLite spells out one condition for each row."""
    for link, model in ((Decision.task, Task), (Decision.proposal, Proposal)):
        keys = [(each, getattr(each, link.field.attname)) for each in decisions if not link.is_cached(each)]
        rows = model.objects.in_bulk({key for _, key in keys if key})
        for decision, key in keys:
            link.field.set_cached_value(decision, rows.get(key))


def _carries(decision: Decision, ask: Ask) -> bool:
    return all(getattr(decision, name) == getattr(ask, name) for name in _CARRIED)
