"""Who gave the answer in a record."""

from collections.abc import Collection, Iterator

import msgspec

from decisions.batches import chunks, in_batches
from decisions.jev.endpoints import PRACTICE_MODEL, Provider, judge_name
from decisions.questions.change import CODE
from decisions.text import storable
from governance.models import Attempt, Record
from governance.models.advice import RecordJudge


class JudgeIdentity(msgspec.Struct, frozen=True):
    """The judge that a record names, and the provider if our own brain asked it."""

    provider: str = ""
    # None when the record is not held here.
    model: str | None = None
    with_panel: bool = False

    @property
    def from_jev(self) -> bool:
        """Any server can call itself Jev, so this is true only where our own brain asked Jev's endpoint."""
        return bool(self.provider) and Provider(self.provider).is_jev

    @property
    def version(self) -> str:
        """Empty where the record is not held, or no judge was asked."""
        return "" if self.model == CODE else self.model or ""

    @property
    def label(self) -> str:
        if self.model is None:
            return "An unknown judge, whose records are not held here"
        if self.provider:
            name = judge_name(Provider(self.provider))
        elif self.model == PRACTICE_MODEL:
            name = judge_name(Provider.PRACTICE)
        else:
            name = "Another brain's judge (not confirmed as Jev)"
        return f"{name}, with a second grader" if self.with_panel else name


class _Head(msgspec.Struct):
    model: str = ""
    panel: msgspec.Raw = msgspec.Raw()


def judges_of(payload_hashes: Collection[str]) -> dict[str, JudgeIdentity]:
    """Who answered. By record, for those that are held here."""
    found: dict[str, JudgeIdentity] = {}
    for chunk in chunks(payload_hashes):
        known = list(RecordJudge.objects.filter(payload_hash__in=chunk))
        if unread := set(chunk) - {row.payload_hash for row in known}:
            known += RecordJudge.objects.bulk_create(_read(unread), ignore_conflicts=True)
        found |= {row.payload_hash: JudgeIdentity(row.provider, row.model, row.with_panel) for row in known}
    return found


def _read(payload_hashes: set[str]) -> Iterator[RecordJudge]:
    answered = Attempt.objects.filter(ask__record__in=payload_hashes, cause="")
    providers = dict(answered.values_list("ask__record", "provider"))
    for record in in_batches(Record.objects.filter(payload_hash__in=payload_hashes), 20):
        try:
            head = msgspec.json.decode(record.body, type=_Head)
        except (ValueError, msgspec.DecodeError, RecursionError):
            head = _Head()
        provider, model = providers.get(record.payload_hash, ""), storable(head.model)[:100]
        yield RecordJudge(record.payload_hash, provider, model, with_panel=bool(head.panel))
