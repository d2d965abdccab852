"""The Celery task that wakes a worker."""

from celery import shared_task

from governance.chain.network import current_network


@shared_task
def run_due_jobs(queue: str) -> None:
    """Sent to `queue`, to run the jobs that are due there."""
    # Imported late, since `follow` and beat load this module only to send its message.
    from governance.brain import worker

    if current_network().operated:
        worker.run_due_jobs(queue)
