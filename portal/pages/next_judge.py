"""Who would answer a question that was asked now. `decisions/judges.py` has the words for each."""

from decisions.jev.endpoints import Provider, configured_endpoint
from governance.brain import sample
from governance.chain.network import current_network
from governance.models import Task
from portal.pages.decisions.judges import Judge, Source


def next_judge(task: Task | None = None) -> Judge:
    """A task of the sample history stays with the practice judge, whatever key is set."""
    network, endpoint = current_network(), configured_endpoint()
    if not network.operated:
        return Judge(Source.ANOTHER_BRAIN)
    if task and sample.covers(network, task.subject):
        return Judge(Source.PRACTICE)
    if endpoint is None:
        return Judge(Source.UNKNOWN)
    if endpoint.provider is Provider.PRACTICE:
        return Judge(Source.PRACTICE)
    return Judge(Source.JEV if endpoint.provider.is_jev else Source.ENDPOINT)


def is_practice_judge_next(task: Task | None = None) -> bool:
    return next_judge(task).source is Source.PRACTICE
