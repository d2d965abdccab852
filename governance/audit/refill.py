"""Fetching lost records and public work from another portal. Only what has the hash on chain is kept."""

from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from http import HTTPStatus
from time import sleep

from decisions.backoff import backoff
from decisions.batches import chunks, in_batches
from decisions.canonical import MAX_RECORD_BYTES
from decisions.documents import data_uri
from decisions.keccak import keccak_hex
from governance.archive import results
from governance.archive.visibility import may_see
from governance.chain import contents
from governance.chain.fetch import FetchError, fetch
from governance.models import Checklist, Cursor, Decision, Record, Task

THREADS = 4
# Enough to outlast a portal's rate limit, which counts by the minute.
RETRIES = 7


@dataclass(frozen=True)
class _Lost:
    """A file that this database lacks."""

    kind: str
    name: str
    # False if the bytes are not the ones that the chain names.
    store: Callable[[bytes], bool]


def refill(portal: str) -> dict[str, Counter[str]]:
    """For `records` and `results`, how many were `filled` and how many are still `missing`.

    Raises `FetchError` if the portal does not answer. What was filled until then stays.
    """
    counts: dict[str, Counter[str]] = {kind: Counter(filled=0, missing=0) for kind in ("records", "results")}
    with ThreadPoolExecutor(THREADS) as threads:
        for batch in chunks(_lost(), 10 * THREADS):
            for lost, body in zip(batch, threads.map(partial(_fetch, portal), batch), strict=True):
                counts[lost.kind]["filled" if body is not None and lost.store(body) else "missing"] += 1
    return counts


def _lost() -> Iterable[_Lost]:
    whole = Record.objects.filter(withheld=False).values("payload_hash")
    for decision in in_batches(Decision.objects.exclude(payload_hash__in=whole)):
        yield _Lost("records", f"{decision.payload_hash}.json", partial(_store_record, decision))
    cursor = Cursor.load()
    for task in in_batches(Task.objects.exclude(result_hash="")):
        is_held = data_uri.is_data_uri(task.result_uri) or task.result_hash in results.uploaded_hashes(task)
        if not is_held and may_see(task, None, cursor):
            yield _Lost("results", f"{task.result_hash}.txt", partial(_store_result, task))


def _fetch(portal: str, lost: _Lost) -> bytes | None:
    """None if the portal does not hold it."""
    retries = 0
    while True:
        try:
            return fetch(f"{portal}/records/{lost.name}", MAX_RECORD_BYTES, trusted_origins=[portal]).body
        except FetchError as error:
            if error.status in (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND):
                return None
            if error.status != HTTPStatus.TOO_MANY_REQUESTS or retries == RETRIES:
                raise
            sleep(backoff(retries, first=1, longest=60))
            retries += 1


def _store_record(decision: Decision, body: bytes) -> bool:
    if keccak_hex(body) != decision.payload_hash:
        return False
    Record.objects.update_or_create(
        payload_hash=decision.payload_hash, defaults={"body": body, "withheld": False}
    )
    Checklist.objects.filter(pk=decision.id).update(due_at=0)
    return True


def _store_result(task: Task, body: bytes) -> bool:
    try:
        text = contents.result_text(data_uri.encode(body, "text/plain"), task.result_hash, ())
    except contents.Unreadable:
        return False
    results.store_result(task, text, task.result_hash)
    return True
