"""What the practice network's templates ask for. Load it with `{% load practice %}`."""

from django import template

from decisions.jev.endpoints import configured_endpoint
from governance.brain import sample
from governance.chain.identifiers import worker_address
from governance.chain.network import current_network
from governance.models import Task
from portal.practice import accounts

register = template.Library()


@register.simple_tag
def judge_in_use() -> str:
    """`jev`, `custom`, `practice`, or nothing."""
    endpoint = configured_endpoint()
    if endpoint is None:
        return ""
    return "jev" if endpoint.provider.is_jev else endpoint.provider.value


@register.filter
def is_sample(task: Task) -> bool:
    return sample.covers(current_network(), task.subject)


@register.filter
def went_to_a_script(task: Task) -> bool:
    """Whether a sample worker was hired for a task that it was not written to solve."""
    hired = accounts.BY_ADDRESS.get(worker_address(task.model) or "") if task.model else None
    return hired in accounts.SAMPLE_WORKERS and not (task.house or task.accepted) and sample.marker().exists()
