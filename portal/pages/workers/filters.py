"""The worker directory and its filters, which the API shares."""

import django_filters
from django.db.models import OuterRef, QuerySet, Subquery

from governance.chain.network import current_network
from governance.models import Proposal, Worker
from governance.models.workers import HIREABLE, Standing
from portal.pages.filtering import ChoiceFilter

_HOUSE = {Standing.HOUSE, Standing.SWITCHED_OFF}


def named_workers() -> QuerySet[Worker]:
    """Each with its `name`: what its latest application calls it, so outside text, or None."""
    applications = Proposal.objects.filter(proposer=OuterRef("account"), is_application=True).order_by("-id")
    return Worker.objects.select_related("record").annotate(name=Subquery(applications.values("title")[:1]))


def directory() -> QuerySet[Worker]:
    return named_workers().filter(set_number=len(current_network().sets))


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
