"""Many records at once, for a list. They are whole, so use only what a withheld view also shows."""

from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache

from django.db.models.functions import Length

from decisions.records import reader
from decisions.records.parsing import UnreadableRecord
from governance.models import Record

# Several times what the longest brief and result come to. A larger record is only offered for download.
MAX_SHOWN_BYTES = 1_000_000
# The newest pages are asked for again every few seconds. Only records of the usual size are remembered.
_REMEMBERED_BYTES = 10_000
_remembered = lru_cache(maxsize=1_024)(reader.read_record)


def parsed_records(hashes: Iterable[str]) -> dict[str, reader.Record]:
    """By hash, those that are held here, small enough, and answer a question that we know."""
    stored = Record.objects.alias(size=Length("body")).filter(
        payload_hash__in=hashes, size__lte=MAX_SHOWN_BYTES
    )
    records = {}
    for payload_hash, body in stored.values_list("payload_hash", "body"):
        with suppress(UnreadableRecord):
            read = _remembered if len(body) <= _REMEMBERED_BYTES else reader.read_record
            records[payload_hash] = read(bytes(body))
    return {payload_hash: record for payload_hash, record in records.items() if record.topic}
