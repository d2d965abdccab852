"""Which house models can work, and what they have spent today."""

from datetime import timedelta

from django.conf import settings
from django.db.models import BigIntegerField, QuerySet, Sum, Value
from django.db.models.functions import Coalesce
from django.utils import timezone

from decisions.advice.points.routing import Tier
from decisions.calls import Cause
from decisions.chat.client import default_provider
from governance.chain.identifiers import HOUSE_MODEL_NAMES
from governance.models import HouseCall, Task
from governance.models.tasks import Status

CAP_REACHED = "The house models have reached today's spending cap."
PROVIDER_DOWN = "Its provider is failing."
# After a failure, unless a request succeeds sooner. A task in hand is tried more often than this.
DOWN_FOR = timedelta(minutes=15)
_OUTAGES = (Cause.LOAD, Cause.KEY)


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


def _ended(name: str) -> QuerySet[HouseCall]:
    return HouseCall.objects.filter(model_name=name).exclude(cause="", served_by="").order_by("id")


def met_an_outage(task: Task) -> bool:
    """Whether the provider was down for the task's latest request, whatever it has done for others since."""
    own = _ended(HOUSE_MODEL_NAMES[task.model]).filter(
        contract_set_id=task.set_number, task_number=task.number
    )
    return own.values_list("cause", flat=True).last() in _OUTAGES


def outage_of(name: str) -> HouseCall | None:
    """The first of the failed requests that the model's latest ones are. None unless its provider is down."""
    ended = _ended(name)
    latest = ended.filter(at__gte=timezone.now() - DOWN_FOR).last()
    if latest is None or latest.cause not in _OUTAGES:
        return None
    last_good = ended.exclude(cause__in=_OUTAGES).last()
    return ended.filter(id__gt=last_good.id if last_good else 0).first()


def why_unavailable(name: str) -> str:
    """Why the house model of this name cannot take a task now. Empty if it can."""
    if not is_connected(name):
        return "No provider is set up for this model."
    if outage_of(name):
        return PROVIDER_DOWN
    # A model cannot decline a hire, so money is kept for the tasks already hired and for this one.
    owed = Task.objects.filter(status=Status.HIRED, model__in=list(HOUSE_MODEL_NAMES)).count() + 1
    if spent_today() + owed * settings.HOUSE_UNKNOWN_COST_NANO_USD > settings.HOUSE_DAILY_NANO_USD:
        return CAP_REACHED
    return ""
