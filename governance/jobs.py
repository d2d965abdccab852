from celery import shared_task

from governance.chain.network import current_network


@shared_task
def attend(queue: str) -> None:
    """Sent to `queue`, to do what is due there."""
    # Imported late, since `follow` and beat load this module only to send its message.
    from governance.brain.attend import attend

    if current_network().operated:
        attend(queue)
