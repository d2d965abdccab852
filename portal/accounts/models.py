from django.contrib.auth.models import AbstractUser
from django.db import models


class User(AbstractUser):
    """Someone signed in: a wallet, which has an address, or a member of staff, who has a password."""

    address = models.CharField(max_length=42, unique=True, null=True, blank=True, help_text="In lower case.")


class Challenge(models.Model):
    """A sign-in message that was handed out and is not yet used."""

    nonce = models.CharField(max_length=32, primary_key=True)
    address = models.CharField(max_length=42)
    issued_at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return f"Sign-in challenge for {self.address}"
