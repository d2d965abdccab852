"""What the practice network's templates ask for. Load it with `{% load practice %}`."""

from django import template

from governance.chain.identifiers import worker_address, worker_id
from governance.chain.network import current_network
from governance.models import Task
from governance.models.tasks import Status
from portal.practice import accounts, sample

register = template.Library()


@register.filter
def is_sample(task: Task) -> bool:
    return sample.covers(current_network(), task.subject)


@register.filter
def went_to_a_script(task: Task) -> bool:
    """Whether a sample worker was hired for a task that it was not written to solve."""
    hired = accounts.BY_ADDRESS.get(worker_address(task.model) or "") if task.model else None
    return hired in accounts.SAMPLE_WORKERS and not (task.house or task.accepted) and sample.marker().exists()


@register.filter
def awaits_the_visitor(task: Task) -> bool:
    """Whether the practice worker has yet to deliver. No script runs that account."""
    return task.status == Status.HIRED and task.model == worker_id(accounts.WORKER.address)
