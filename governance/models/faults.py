"""Faults that only one process can see, kept so that every other can show them."""

from django.db import models


class FaultName(models.TextChoices):
    REDIS = "redis"
    WORKERS = "workers"
    WATCHER = "watcher"


class Fault(models.Model):
    """It is deleted when it is over. `governance.problems` puts it in words."""

    name = models.CharField(max_length=16, primary_key=True, choices=FaultName)

    def __str__(self) -> str:
        return self.name

    @classmethod
    def note(cls, name: FaultName, *, is_present: bool) -> None:
        if is_present:
            cls.objects.get_or_create(name=name)
        elif fault := cls.objects.filter(name=name).first():
            fault.delete()
