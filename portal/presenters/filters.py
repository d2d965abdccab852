"""Each list's filters. A page draws them as a form, and the API takes them as query parameters."""

from typing import Any

import django_filters
from django.db.models import Exists, OuterRef, Q, QuerySet

from governance.chain.abi import INTERFACES
from governance.chain.network import current_network
from governance.chain.units import DAY, parse_address
from governance.constitution.catalogue import SETTERS
from governance.constitution.timelock import ChangeState
from governance.models import Change, Cursor, Decision, Proposal, Task, Worker
from governance.models.advice import RecordJudge
from governance.models.changes import ChangeQuerySet, current_pending
from governance.models.decisions import Outcome, Stage
from governance.models.proposals import Bond
from governance.models.sets import row_id
from governance.models.tasks import DISPUTED, OVERTURNED, UNSETTLED, Status
from governance.models.treasury import EntryKind
from governance.models.workers import HIREABLE, Standing
from portal.presenters.decisions import HEADLINES, UNCHECKED, VERDICTS
from portal.presenters.workers import parse_model
from portal.web.forms import ChoiceFilter, DayFilter, FilterSet, SetFilterSet, UnitFilter

FEW = 3_000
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
    dispute = ChoiceFilter(
        label="Grade", choices=[("disputed", "Disputed"), ("overturned", "Overturned")], method="by_dispute"
    )

    class Meta:
        model = Task
        fields: tuple[str, ...] = ()

    def by_status(self, tasks: QuerySet[Task], name: str, value: str) -> QuerySet[Task]:
        return tasks.filter(status__in=UNSETTLED if value == IN_PROGRESS else [Status[value.upper()]])

    def by_kind(self, tasks: QuerySet[Task], name: str, value: str) -> QuerySet[Task]:
        return tasks.filter(house=value == "house")

    def by_dispute(self, tasks: QuerySet[Task], name: str, value: str) -> QuerySet[Task]:
        return tasks.filter(DISPUTED if value == "disputed" else OVERTURNED)


class WorkerFilter(FilterSet):
    kind = ChoiceFilter(
        label="Kind", choices=[("staked", "Staked workers"), ("house", "House models")], method="by_kind"
    )
    standing = ChoiceFilter(
        label="Standing",
        choices=[("proven", "Proven"), ("new", "Not yet proven"), ("inactive", "Cannot be hired")],
        method="by_standing",
    )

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


def _first_recorded_from(moment: int, keys: range) -> int:
    """The first key of a decision that was recorded then or later. Each query narrows the search 64-fold."""
    while keys:
        step = len(keys) // 64 + 1
        earlier = Decision.objects.filter(id__in=keys[::step], recorded_at__lt=moment).count()
        if not earlier:
            break
        start = keys[(earlier - 1) * step] + 1
        keys = range(start, min(start + step - 1, keys.stop))
    return keys.start


def _recorded(moment: int, *, before: bool) -> Q:
    """As ranges of keys, which need no index of times: within a set, time never runs backwards."""
    ranges = Q()
    for number in range(1, len(current_network().sets) + 1):
        keys = range(row_id(number, 1), row_id(number, Decision.objects.last_number(number) + 1))
        first = _first_recorded_from(moment, keys)
        ranges |= Q(id__range=(keys.start, first - 1) if before else (first, row_id(number + 1, 0)))
    return ranges


def _linked(rows: QuerySet[Decision], link: str, others: QuerySet[Any]) -> QuerySet[Decision]:
    """The decisions that point to one of those rows.

    With few of those, it is quickest to start from them, so the other filters go where the database cannot
    start from those instead. With many, a scan of decisions soon meets a page.
    """
    if others[:FEW].count() < FEW:
        linked = Decision.objects.filter(**{f"{link}__in": others.values("pk")})
        return Decision.objects.filter(Exists(rows.filter(pk=OuterRef("pk"))), id__in=linked.values("id"))
    return rows.filter(Exists(others.filter(pk=OuterRef(link))))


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
    since = DayFilter(label="From", method="from_day")
    until = DayFilter(label="To", method="to_day")
    poster = UnitFilter(parse=parse_address, label="Poster", method="on_tasks")
    worker = UnitFilter(parse=parse_model, label="Worker", field_name="model", method="on_tasks")
    # Last, since filters are tried in order and this one costs most: a record's hash leads anywhere on disk.
    judge = django_filters.CharFilter(
        label="Judge's version", help_text="As its records name it", max_length=100, method="by_judge"
    )

    def from_day(self, rows: QuerySet[Decision], name: str, midnight: int) -> QuerySet[Decision]:
        return rows.filter(_recorded(midnight, before=False))

    def to_day(self, rows: QuerySet[Decision], name: str, midnight: int) -> QuerySet[Decision]:
        return rows.filter(_recorded(midnight + DAY, before=True))

    def by_judge(self, rows: QuerySet[Decision], name: str, model: str) -> QuerySet[Decision]:
        return _linked(rows, "payload_hash", RecordJudge.objects.filter(model=model))

    def on_tasks(self, rows: QuerySet[Decision], name: str, party: str) -> QuerySet[Decision]:
        """Given both parties, it goes by the tasks that they share, which are often few."""
        given = {"poster": self.form.cleaned_data["poster"], "model": self.form.cleaned_data["worker"]}
        if name == "poster" and given["model"]:
            return rows
        return _linked(rows, "task", Task.objects.filter(**{key: it for key, it in given.items() if it}))

    def with_verdict(self, rows: QuerySet[Decision], name: str, verdict: str) -> QuerySet[Decision]:
        return rows.filter(verdict="" if verdict == UNCHECKED else verdict)


class EntryFilter(FilterSet):
    kind = ChoiceFilter(label="Kind", choices=EntryKind.choices)
