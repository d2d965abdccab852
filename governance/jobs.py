from celery import shared_task

from governance.chain.network import current_network


@shared_task
def attend(queue: str) -> None:
    """Sent to `queue`, to do what is due there."""
    from governance.brain.attend import attend

    if current_network().operated:
        attend(queue)
