"""What a pause does, and whom it would cost."""

from django.db.models import Q

from governance.models import Task
from governance.models.tasks import Status

DOES_NOT_STOP_CHANGES = "A pause does not stop queued changes. Only a veto does."
STOPS = "It stops posting, hiring, grading and ruling, while every task's clock keeps running."


def refunded_if_it_lasts(set_number: int) -> list[Task]:
    """Delivered work that only a grade or a ruling can still get paid, soonest refunded first."""
    unpaid_without_a_decision = (
        Q(status=Status.SUBMITTED)
        | Q(status=Status.DISPUTED, accepted=False)
        | Q(status=Status.APPEALED, ruling_pays=False)
    )
    tasks = Task.objects.filter(Task.of_set(set_number), unpaid_without_a_decision)
    return sorted(tasks, key=lambda task: task.step_ends_at or 0)
