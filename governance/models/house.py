"""What house models have cost, and the tasks that they left undone. No reorg or rebuild touches these."""

from django.db import models
from django.utils import timezone

from governance.models.fields import hash_field
from governance.models.sets import ContractSet
from governance.models.tasks import Task


class HouseCall(models.Model):
    """One request to a house model's provider. It is stored before it is sent, so a crash hides no cost."""

    contract_set = models.ForeignKey(ContractSet, models.PROTECT, db_index=False)
    task_number = models.BigIntegerField()
    model_name = models.CharField(max_length=16)
    at = models.DateTimeField(default=timezone.now)
    provider = models.CharField(max_length=16)
    asked_for = models.TextField(help_text="The provider's name for the model.")
    served_by = models.TextField(blank=True)
    input_tokens = models.BigIntegerField(null=True)
    output_tokens = models.BigIntegerField(null=True)
    cost_nano_usd = models.BigIntegerField(null=True, help_text="Null is unknown, which is not zero.")
    cause = models.CharField(max_length=24, blank=True, help_text="Why it failed, if it did.")

    class Meta:
        indexes = [
            models.Index(fields=["at"], name="house_call_at"),
            models.Index(fields=["task_number"], name="house_call_task"),
        ]

    def __str__(self) -> str:
        return f"Call by {self.model_name} for task {self.task_number}"


class HouseFlag(models.Model):
    """A house model has left a task undelivered, and does not try again while this stands."""

    contract_set = models.ForeignKey(ContractSet, models.PROTECT, db_index=False)
    task_number = models.BigIntegerField()
    brief_hash = hash_field()
    model_name = models.CharField(max_length=16)
    stopped = models.BooleanField(help_text="It gave the task up, and did not ask for a person.")
    reason = models.TextField(help_text="Never holds any of the work.")
    raised_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["contract_set", "task_number", "brief_hash", "model_name"], name="house_flag_once"
            )
        ]

    def __str__(self) -> str:
        return f"{self.model_name} left task {self.task_number} undelivered"

    @property
    def task(self) -> Task | None:
        """After a reorg its number may be another task's."""
        task = Task.find(self.contract_set_id, self.task_number)
        return task if task and task.brief_hash == self.brief_hash else None
