"""Each list's filters. A page draws them as a form, and the API takes them as query parameters."""

import django_filters
from django.db.models import Q, QuerySet

from governance.chain.abi import INTERFACES
from governance.chain.units import parse_address
from governance.constitution.catalogue import SETTERS
from governance.constitution.timelock import ChangeState
from governance.models import Change, Cursor, Decision, Proposal, Task, Worker
from governance.models.changes import ChangeQuerySet, current_pending
from governance.models.decisions import Outcome, Stage
from governance.models.proposals import Bond
from governance.models.tasks import UNSETTLED, Status
from governance.models.workers import HIREABLE, Standing
from portal.presenters.decisions import HEADLINES, UNCHECKED, VERDICTS
from portal.presenters.workers import parse_model
from portal.web.forms import ChoiceFilter, SetFilterSet, UnitFilter

IN_PROGRESS = "in-progress"
_STATUSES = (*UNSETTLED, Status.PAID, Status.REFUNDED)
_LABELS = {Status.SUBMITTED: "Delivered"}
_HOUSE = {Standing.HOUSE, Standing.SWITCHED_OFF}


class TaskFilter(SetFilterSet):
    status = ChoiceFilter(
        label="Status",
        choices=[
            (IN_PROGRESS, "In progress"),
            *((each.name.lower(), _LABELS.get(each, each.label)) for each in _STATUSES),
        ],
        method="by_status",
    )
    kind = ChoiceFilter(
        label="Paid for by",
        empty_label="Anyone",
        choices=[("paid", "A poster"), ("house", "The house")],
        method="by_kind",
    )
    poster = UnitFilter(parse=parse_address, label="Poster")
    worker = UnitFilter(parse=parse_model, label="Worker", field_name="model")

    class Meta:
        model = Task
        fields: tuple[str, ...] = ()

    def by_status(self, tasks: QuerySet[Task], name: str, value: str) -> QuerySet[Task]:
        return tasks.filter(status__in=UNSETTLED if value == IN_PROGRESS else [Status[value.upper()]])

    def by_kind(self, tasks: QuerySet[Task], name: str, value: str) -> QuerySet[Task]:
        return tasks.filter(house=value == "house")


class WorkerFilter(django_filters.FilterSet):  # type: ignore[misc]
    kind = ChoiceFilter(
        label="Kind", choices=[("staked", "Staked workers"), ("house", "House models")], method="by_kind"
    )
    standing = ChoiceFilter(
        label="Standing",
        choices=[("proven", "Proven"), ("new", "Not yet proven"), ("inactive", "Cannot be hired")],
        method="by_standing",
    )

    class Meta:
        model = Worker
        fields: tuple[str, ...] = ()

    def by_kind(self, workers: QuerySet[Worker], name: str, value: str) -> QuerySet[Worker]:
        return workers.filter(standing__in=_HOUSE if value == "house" else set(Standing) - _HOUSE)

    def by_standing(self, workers: QuerySet[Worker], name: str, value: str) -> QuerySet[Worker]:
        return workers.filter(standing__in=set(Standing) - set(HIREABLE) if value == "inactive" else [value])


_STATES = {
    "open": ("Open", Q(state=Bond.OPEN)),
    "returned": ("Adopted, bond returned", Q(state=Bond.RETURNED, expired=False)),
    "burned": ("Not adopted, bond burned", Q(state=Bond.BURNED)),
    "expired": ("Expired, bond returned", Q(state=Bond.RETURNED, expired=True)),
}


class ProposalFilter(SetFilterSet):
    """For proposals or for applications, whichever it is given."""

    state = ChoiceFilter(
        label="State", choices=[(name, label) for name, (label, _) in _STATES.items()], method="in_state"
    )
    proposer = UnitFilter(parse=parse_address, label="From address")

    def in_state(self, rows: QuerySet[Proposal], name: str, state: str) -> QuerySet[Proposal]:
        return rows.filter(_STATES[state][1])


class ChangeFilter(SetFilterSet):
    state = ChoiceFilter(label="State", choices=ChangeState.choices, method="in_state")
    function = ChoiceFilter(
        label="About", choices=[(name, setter.label) for name, setter in SETTERS.items()], method="calling"
    )

    def in_state(self, rows: ChangeQuerySet, name: str, state: str) -> QuerySet[Change]:
        return rows.in_state(state, Cursor.load().now)

    def calling(self, rows: QuerySet[Change], name: str, function: str) -> QuerySet[Change]:
        return rows.filter(selector=INTERFACES[SETTERS[function].contract].functions[function].selector)

    def with_unmirrored(self, first_page: list[Change], now: int, set_number: int = 0) -> list[Change]:
        """While the mirror is behind, the first page starts with the pending changes that it lacks."""
        if not Cursor.load().is_behind or not self.is_valid():
            return first_page
        wanted = self.form.cleaned_data
        unmirrored = [
            change
            for change in sorted(current_pending(now), key=lambda change: -change.id)
            if not change.has_history
            and set_number in (0, change.set_number)
            and wanted.get("set") in (None, "", str(change.set_number))
            and wanted["state"] in ("", change.state(now))
            and wanted["function"] in ("", change.call.name)
        ]
        return [*unmirrored, *(change for change in first_page if change not in unmirrored)]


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
