"""Which house models can work, and what they have spent today."""

from django.conf import settings
from django.db.models import BigIntegerField, Sum, Value
from django.db.models.functions import Coalesce
from django.utils import timezone

from decisions.advice.points.routing import Tier
from decisions.chat.client import default_provider
from governance.chain.identifiers import HOUSE_MODEL_NAMES
from governance.models import HouseCall, Task
from governance.models.tasks import Status

CAP_REACHED = "The house models have reached today's spending cap."


def is_connected(name: str) -> bool:
    return name in settings.HOUSE_MODELS and default_provider() is not None


def tiers_of(name: str) -> list[Tier]:
    """Cheapest first. A tier's name is the provider's name for its model."""
    tiers = settings.HOUSE_MODELS[name]
    return [
        Tier(
            model, f"Tier {place} of {len(tiers)}; a higher tier costs more and is more capable", from_bounty
        )
        for place, (model, from_bounty) in enumerate(tiers, 1)
    ]


def spent_today() -> int:
    """In billionths of a dollar, since midnight UTC. A request of unknown cost counts as a fixed sum."""
    midnight = timezone.now().replace(hour=0, minute=0, second=0, microsecond=0)
    cost = Coalesce(
        "cost_nano_usd", Value(settings.HOUSE_UNKNOWN_COST_NANO_USD), output_field=BigIntegerField()
    )
    return int(HouseCall.objects.filter(at__gte=midnight).aggregate(spent=Sum(cost, default=0))["spent"])


def why_unavailable(name: str) -> str:
    """Why the house model of this name cannot take a task now. Empty if it can."""
    if not is_connected(name):
        return "No provider is set up for this model."
    # A model cannot decline a hire, so money is kept for the tasks already hired and for this one.
    owed = Task.objects.filter(status=Status.HIRED, model__in=list(HOUSE_MODEL_NAMES)).count() + 1
    if spent_today() + owed * settings.HOUSE_UNKNOWN_COST_NANO_USD > settings.HOUSE_DAILY_NANO_USD:
        return CAP_REACHED
    return ""
