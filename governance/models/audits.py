"""What the audit and the verifier found. Nothing here points into the mirror."""

import zlib
from urllib.parse import urlsplit

import msgspec
from django.db import models

from decisions.records.verdicts import Check
from governance.models.fields import Uint256Field, address_field, hash_field
from governance.models.jobs import Leased


class Audit(models.Model):
    """One row: the last comparison of the mirror with the contracts' own state."""

    finished_at = models.DateTimeField(null=True)
    block = models.BigIntegerField(default=0)
    compared = models.IntegerField(default=0)
    # Those that remain after a repair, as sentences.
    differences = models.JSONField(default=list)
    # Why the latest try came to no result.
    problem = models.TextField(blank=True)
    repaired_at = models.DateTimeField(null=True)
    repair = models.TextField(blank=True)
    # Read with each audit, so that no page waits for the node.
    brain = address_field(blank=True)
    brain_balance = Uint256Field(default=0)
    watcher = address_field(blank=True, default="")
    watcher_balance = Uint256Field(default=0)
    gas_price = Uint256Field(default=0)
    judge_answered_after = models.BigIntegerField(
        default=0, help_text="The last failed `Attempt` before the judge answered a trial question."
    )
    history_until = models.BigIntegerField(
        null=True, help_text="The mirror's block when verifying began. Mismatches up to it share one alert."
    )

    def __str__(self) -> str:
        return f"Audit at block {self.block}"

    @classmethod
    def load(cls) -> "Audit":
        return cls.objects.filter(pk=1).first() or cls(pk=1)

    @classmethod
    def note(cls, **fields: object) -> None:
        cls.objects.update_or_create(pk=1, defaults=fields)


class Checklist(models.Model):
    """A decision's latest verification. It stands only while the decision has a verdict."""

    decision_id = models.BigIntegerField(primary_key=True)
    packed = models.BinaryField()
    # By the plain clock. `due_at` is null when only an event can change the verdict.
    checked_at = models.BigIntegerField()
    due_at = models.BigIntegerField(null=True)
    tries = models.IntegerField(default=0)
    cause = models.CharField(max_length=10, blank=True, help_text="The `OutageCause` of an unverified one.")
    # An unsettled task or proposal, whose next event after `seen_event` makes this due.
    awaits = models.CharField(max_length=80, blank=True)
    seen_event = models.BigIntegerField(default=0)

    class Meta:
        indexes = [
            models.Index(fields=["due_at"], condition=models.Q(due_at__isnull=False), name="checklist_due"),
            models.Index(fields=["awaits"], condition=models.Q(awaits__gt=""), name="checklist_awaits"),
            models.Index(fields=["cause"], condition=models.Q(cause__gt=""), name="checklist_cause"),
        ]

    def __str__(self) -> str:
        return f"Checks of decision {self.decision_id}"

    @staticmethod
    def pack(checks: tuple[Check, ...]) -> bytes:
        return zlib.compress(msgspec.json.encode(checks), 1)

    @property
    def checks(self) -> tuple[Check, ...]:
        return msgspec.json.decode(zlib.decompress(self.packed), type=tuple[Check, ...])


class VerdictCount(models.Model):
    """How many decisions had each verdict when the verifier last counted. Those that wait have none."""

    verdict = models.CharField(max_length=10, primary_key=True)
    count = models.BigIntegerField()
    by_cause = models.JSONField(default=dict, help_text="For `unverified`: the count of each `OutageCause`.")

    def __str__(self) -> str:
        return f"{self.count} {self.verdict or 'unchecked'}"


class DownloadKind(models.TextChoices):
    BRIEF = "brief"
    RESULT = "result"
    RECORD = "record"


class Download(Leased):
    """A brief, result or record that is still to be fetched. The row is deleted once it is held here."""

    kind = models.CharField(max_length=6, choices=DownloadKind)
    # The task's or the decision's key. After a reorg it may be another's, so the hash is kept too.
    row = models.BigIntegerField()
    hash = hash_field()
    host = models.CharField(max_length=255)
    tries = models.IntegerField(default=0)
    due_at = models.BigIntegerField(default=0)
    problem = models.TextField(blank=True)
    cause = models.CharField(max_length=10, blank=True, help_text="The problem's `OutageCause`.")
    served_hash = hash_field(blank=True, help_text="Of a record that came in place of the right one.")
    withheld_at = models.BigIntegerField(null=True, help_text="The chain time when it last came withheld.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["kind", "row", "hash"], name="download_once")]
        indexes = [models.Index(fields=["kind", "due_at"], name="download_due")]

    def __str__(self) -> str:
        return f"Download of {self.kind} {self.hash}"

    @classmethod
    def of(cls, kind: DownloadKind, row: int, expected_hash: str, uri: str) -> "Download":
        try:
            # With its port, and in ASCII, which any database stores.
            host = ascii(urlsplit(uri).netloc.rpartition("@")[2].lower())[1:-1][:255]
        except ValueError:
            host = ""
        return cls(kind=kind, row=row, hash=expected_hash, host=host)
