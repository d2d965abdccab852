"""Fetches briefs, public results and records in the background.

Threads make the requests and never touch the database: the loop that starts them claims each row and stores
what came. A slow host holds only a few of the threads, and so delays no other.
"""

import logging
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from http import HTTPStatus
from typing import Any

from django.db.models import Exists, OuterRef

from decisions.backoff import backoff
from decisions.documents import data_uri
from decisions.records.verdicts import OutageCause
from governance.archive import briefs, results
from governance.archive.visibility import may_see
from governance.audit.facts import Missing, RecordCopy
from governance.audit.published import AlteredRecord, fetch_record
from governance.chain import contents
from governance.chain.network import Network
from governance.chain.units import DAY, HOUR
from governance.models import Checklist, Cursor, Decision, Download, Event, Record, Task
from governance.models.audits import DownloadKind
from governance.models.fields import LAST_TIME
from governance.scheduling.leases import acquire, holding, release

logger = logging.getLogger(__name__)

# Each kind has its own threads, since anyone can post briefs and only the brain names records.
THREADS_A_KIND = 16
THREADS_A_HOST = 4


@dataclass(frozen=True)
class _DownloadAttempt:
    """One try at a download. A thread does the fetching, and the loop stores what came."""

    # Needs no database. Raises `Unreadable`.
    request: Callable[[], Any]
    # Is given what `request` returned. False if it has to be fetched again.
    store: Callable[[Any], bool]


_NOT_NEEDED = _DownloadAttempt(lambda: None, lambda _: True)


def _brief(download: Download, network: Network) -> _DownloadAttempt:
    task = Task.objects.filter(id=download.row, brief_hash=download.hash).first()
    if task is None:
        return _NOT_NEEDED

    def request(uri: str) -> bytes | None:
        try:
            return contents.brief_bytes(uri, download.hash, network.trusted_origins)
        except contents.Unreadable as error:
            if not error.final:
                raise
            return None

    def store(raw: bytes | None) -> bool:
        briefs.store_brief(task, raw)
        return True

    if (held := briefs.stored_bytes(task)) is not None:
        return _DownloadAttempt(lambda: held, store)
    return _DownloadAttempt(partial(request, task.brief_uri), store)


def _result(download: Download, network: Network) -> _DownloadAttempt:
    task = Task.objects.filter(id=download.row, result_hash=download.hash).first()
    if task is None or not may_see(task) or data_uri.is_data_uri(task.result_uri):
        return _NOT_NEEDED

    def store(text: str) -> bool:
        results.store_result(task, text, download.hash)
        return True

    return _DownloadAttempt(
        partial(contents.result_text, task.result_uri, download.hash, network.trusted_origins), store
    )


def _record(download: Download, network: Network) -> _DownloadAttempt:
    decision = Decision.objects.filter(id=download.row, payload_hash=download.hash).first()
    if decision is None:
        return _NOT_NEEDED

    def store(found: RecordCopy | AlteredRecord | Missing) -> bool:
        if isinstance(found, Missing):
            download.problem, download.cause = found.sentence, found.cause or ""
            return False
        if isinstance(found, AlteredRecord):
            download.served_hash = found.served_hash
            return False
        fields = {"body": found.body, "withheld": found.withheld_at is not None}
        Record.objects.get_or_create(payload_hash=download.hash, defaults=fields)
        Record.objects.filter(payload_hash=download.hash, withheld=True).update(**fields)
        download.served_hash, download.withheld_at = "", found.withheld_at
        # A withheld form is all that there is to have while the work is private.
        return found.withheld_at is None or (decision.task is not None and not may_see(decision.task))

    return _DownloadAttempt(
        partial(fetch_record, decision, decision.payload_uri, network, Cursor.load().now), store
    )


_ATTEMPTS = {DownloadKind.BRIEF: _brief, DownloadKind.RESULT: _result, DownloadKind.RECORD: _record}


def _next_try(download: Download) -> int:
    if download.cause == OutageCause.LOST:
        return LAST_TIME
    if download.cause == OutageCause.EXAM:
        return int(time.time()) + backoff(download.tries, first=HOUR, longest=DAY)
    return int(time.time()) + backoff(download.tries, first=2, longest=6 * HOUR)


def _finish(download: Download, attempt: _DownloadAttempt, response: Future[Any]) -> None:
    """Store what came, or put off the next try, and have the decisions that waited for it verified again."""
    download.problem = download.cause = ""
    is_final = False
    try:
        is_done = attempt.store(response.result())
    except contents.Unreadable as error:
        is_done, is_final, download.problem = False, error.final, str(error)
        download.cause = OutageCause.NOT_FOUND if error.status == HTTPStatus.NOT_FOUND else OutageCause.BRIEF
    except Exception:
        logger.exception("A %s was not stored.", download.kind)
        is_done, download.problem = False, f"This portal failed to store the {download.kind}. See its log."
        download.cause = OutageCause.RECORD
    if is_done:
        download.if_leased().delete()
    else:
        outcome = {
            name: getattr(download, name) for name in ("problem", "cause", "served_hash", "withheld_at")
        }
        release(
            download,
            tries=download.tries + 1,
            due_at=LAST_TIME if is_final else _next_try(download),
            **outcome,
        )
    if download.kind == DownloadKind.RECORD:
        Checklist.objects.filter(pk=download.row).update(due_at=0)
    elif download.kind == DownloadKind.BRIEF:
        Checklist.objects.filter(pk__in=Decision.objects.filter(task=download.row).values("id")).update(
            due_at=0
        )


def _want_briefs() -> None:
    listed = Download.objects.filter(kind=DownloadKind.BRIEF, row=OuterRef("id"), hash=OuterRef("brief_hash"))
    while tasks := list(Task.objects.filter(~Exists(listed), title=None).order_by("-id")[:500]):
        events = Event.objects.in_bulk([task.first_event for task in tasks])
        wanted = [
            Download.of(
                DownloadKind.BRIEF, task.id, task.brief_hash, events[task.first_event].text("briefURI")
            )
            for task in tasks
        ]
        Download.objects.bulk_create(wanted, ignore_conflicts=True)


@dataclass(frozen=True)
class _Running:
    download: Download
    attempt: _DownloadAttempt
    # Closing it ends the download's lease.
    lease: ExitStack


class Downloader:
    """The loop in `follow` that works through the `Download` rows."""

    def __init__(self, network: Network, on_response: Callable[[], object] = lambda: None) -> None:
        """`on_response` is called from a request's thread, to say that `step` has something to store."""
        self.network, self._on_response = network, on_response
        self._running: dict[Future[Any], _Running] = {}
        self._seen_version = -1
        self._threads = ThreadPoolExecutor(THREADS_A_KIND * len(DownloadKind), "download")

    def step(self) -> int:
        """Store what has come and start what is due, waiting for nothing. Returns how many are under way."""
        for response in [each for each in self._running if each.done()]:
            running = self._running.pop(response)
            with running.lease:
                _finish(running.download, running.attempt, response)
        if not (cursor := Cursor.load()).is_behind:
            if cursor.version != self._seen_version:
                _want_briefs()
                self._seen_version = cursor.version
            for kind in DownloadKind:
                while download := self._acquire(kind):
                    self._start(download)
        return len(self._running)

    def _acquire(self, kind: DownloadKind) -> Download | None:
        hosts = Counter(each.download.host for each in self._running.values() if each.download.kind == kind)
        if hosts.total() >= THREADS_A_KIND:
            return None
        full = [host for host, count in hosts.items() if count >= THREADS_A_HOST]
        due = Download.objects.filter(kind=kind, due_at__lte=int(time.time())).exclude(host__in=full)
        return acquire(due.order_by("due_at"))

    def _start(self, download: Download) -> None:
        # If this raises, the row keeps its lease until that runs out, and so blocks no other.
        attempt = _ATTEMPTS[DownloadKind(download.kind)](download, self.network)
        lease = ExitStack()
        lease.enter_context(holding(download))
        response = self._threads.submit(attempt.request)
        self._running[response] = _Running(download, attempt, lease)
        response.add_done_callback(lambda _: self._on_response())
