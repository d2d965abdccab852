"""The task list's filters, which the API shares."""

from django.db.models import QuerySet

from governance.chain.units import parse_address
from governance.models import Task
from governance.models.tasks import UNSETTLED, Status
from portal.pages.filtering import ChoiceFilter, SetFilterSet, UnitFilter
from portal.pages.workers.names import parse_model

IN_PROGRESS = "in-progress"
_STATUSES = (*UNSETTLED, Status.PAID, Status.REFUNDED)
_LABELS = {Status.SUBMITTED: "Delivered"}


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
