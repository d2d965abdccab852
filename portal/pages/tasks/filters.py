"""The task list's filters, which the API shares."""

import django_filters
from django.db.models import QuerySet

from governance.models import Task
from governance.models.tasks import UNSETTLED, Status
from portal.pages.filtering import AddressFilter, ChoiceFilter, SetFilterSet
from portal.pages.workers.names import ModelField

IN_PROGRESS = "in-progress"
_STATUSES = (*UNSETTLED, Status.PAID, Status.REFUNDED)
_LABELS = {Status.SUBMITTED: "Delivered"}


def unsettled_tasks() -> QuerySet[Task]:
    """Found through the status index whatever else is asked, since these are few and history is long."""
    return Task.objects.filter(id__in=Task.objects.filter(status__in=UNSETTLED).values("id"))


class _WorkerFilter(django_filters.CharFilter):  # type: ignore[misc]
    field_class = ModelField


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
    poster = AddressFilter(label="Poster")
    worker = _WorkerFilter(label="Worker", field_name="model")

    class Meta:
        model = Task
        fields: tuple[str, ...] = ()

    def by_status(self, tasks: QuerySet[Task], name: str, value: str) -> QuerySet[Task]:
        return (
            tasks & unsettled_tasks() if value == IN_PROGRESS else tasks.filter(status=Status[value.upper()])
        )

    def by_kind(self, tasks: QuerySet[Task], name: str, value: str) -> QuerySet[Task]:
        return tasks.filter(house=value == "house")
