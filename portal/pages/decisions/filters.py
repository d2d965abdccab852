from django.db.models import QuerySet

from governance.models import Decision
from governance.models.decisions import HAS_VERDICT, Outcome, Stage
from portal.pages.decisions.outcomes import HEADLINES
from portal.pages.filtering import ChoiceFilter, SetFilterSet, equal

UNCHECKED = "unchecked"
# Each verdict's label and tone.
VERDICTS = {
    "match": ("Match", "good"),
    "mismatch": ("Mismatch", "bad"),
    "withheld": ("Withheld", "neutral"),
    "unverified": ("Unverified", "warn"),
    UNCHECKED: ("Not checked yet", "neutral"),
}
_RULINGS = (Outcome.NOT_APPLIED, Outcome.PAY, Outcome.REFUND, Outcome.UNSURE)
_POSSIBLE: dict[str, tuple[str, ...]] = {
    Stage.HIRE: (Outcome.NOT_APPLIED, Outcome.HIRED, Outcome.HELD),
    Stage.GRADE: (Outcome.NOT_APPLIED, Outcome.ACCEPTED, Outcome.REJECTED),
    Stage.RULING: _RULINGS,
    Stage.APPEAL: _RULINGS,
    Stage.CHANGE: (Outcome.ADOPTED, Outcome.KEPT),
    Stage.APPLICATION: (Outcome.ALLOWED, Outcome.REFUSED),
}


def _outcome_label(outcome: str) -> str:
    # On a page, an unsure ruling is told by what stands, which differs between a dispute and an appeal.
    return "Unsure ruling" if outcome == Outcome.UNSURE else HEADLINES[outcome][0]


class DecisionFilter(SetFilterSet):
    stage = ChoiceFilter(label="Stage", choices=Stage.choices, method="at_stage")
    outcome = ChoiceFilter(
        label="Outcome",
        choices=[(name, _outcome_label(name)) for name in Outcome.values],
        method="with_outcome",
    )
    verdict = ChoiceFilter(
        label="Verdict",
        choices=[(name, label) for name, (label, _) in VERDICTS.items()],
        method="with_verdict",
    )

    @property
    def wants_unchecked(self) -> bool:
        """Those are few, so their index leads."""
        return bool(self.form.cleaned_data.get("verdict") == UNCHECKED)

    def at_stage(self, rows: QuerySet[Decision], name: str, stage: str) -> QuerySet[Decision]:
        if self.uses("outcome") or self.wants_unchecked:
            # Put so, no database takes an index by stage, where another is narrower and already in order.
            return rows.exclude(stage__in=[each for each in Stage.values if each != stage])
        return rows.filter(stage=stage)

    def with_outcome(self, rows: QuerySet[Decision], name: str, outcome: str) -> QuerySet[Decision]:
        stage = self.form.cleaned_data.get("stage")
        # The database would read a whole index to find that no hire was ever adopted.
        if stage and outcome not in _POSSIBLE[stage]:
            return rows.none()
        return rows.filter(equal("outcome", outcome, leading=not self.wants_unchecked))

    def with_verdict(self, rows: QuerySet[Decision], name: str, verdict: str) -> QuerySet[Decision]:
        return rows.filter(verdict="") if verdict == UNCHECKED else rows.filter(HAS_VERDICT, verdict=verdict)
