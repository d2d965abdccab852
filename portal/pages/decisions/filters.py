from django.db.models import QuerySet

from governance.models import Decision
from governance.models.decisions import Outcome, Stage
from portal.pages.decisions.outcomes import HEADLINES
from portal.pages.filtering import ChoiceFilter, SetFilterSet

UNCHECKED = "unchecked"
# Each verdict's label and tone.
VERDICTS = {
    "match": ("Match", "good"),
    "mismatch": ("Mismatch", "bad"),
    "withheld": ("Withheld", "neutral"),
    "unverified": ("Unverified", "warn"),
    UNCHECKED: ("Not checked yet", "neutral"),
}


def _outcome_label(outcome: str) -> str:
    # On a page, an unsure ruling is told by what stands, which differs between a dispute and an appeal.
    return "Unsure ruling" if outcome == Outcome.UNSURE else HEADLINES[outcome][0]


class DecisionFilter(SetFilterSet):
    stage = ChoiceFilter(label="Stage", choices=Stage.choices)
    outcome = ChoiceFilter(
        label="Outcome",
        choices=[(name, _outcome_label(name)) for name in Outcome.values],
    )
    verdict = ChoiceFilter(
        label="Verdict",
        choices=[(name, label) for name, (label, _) in VERDICTS.items()],
        method="with_verdict",
    )

    def with_verdict(self, rows: QuerySet[Decision], name: str, verdict: str) -> QuerySet[Decision]:
        return rows.filter(verdict="" if verdict == UNCHECKED else verdict)
