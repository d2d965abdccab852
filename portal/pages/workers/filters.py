"""The worker directory and its filters, which the API shares."""

import django_filters
from django.db.models import OuterRef, Q, QuerySet, Subquery

from governance.chain.network import current_network
from governance.models import Proposal, Settings, Worker
from portal.pages.filtering import ChoiceFilter

ORDER = ("first_event", "id")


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
        return workers.filter(house=value == "house")

    def by_standing(self, workers: QuerySet[Worker], name: str, value: str) -> QuerySet[Worker]:
        hireable = Q(allowed=True) & (Q(house=True) | Worker.staking_enough(Settings.of().get("minStake", 0)))
        if value == "inactive":
            return workers.exclude(hireable)
        proven = Worker.proven()
        return workers.filter(hireable, proven if value == "proven" else ~proven, house=False)
