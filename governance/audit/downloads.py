"""Fetches briefs, public results and records. A slow host holds only a few places, and delays no other."""

import logging
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from django.db import close_old_connections
from django.db.models import Exists, OuterRef

from governance.archive.briefs import fetch_brief
from governance.archive.results import fetch_result
from governance.archive.visibility import may_see
from governance.audit.backoff import wait_after
from governance.audit.facts import Missing, RecordCopy
from governance.audit.from_mirror import download_of
from governance.audit.published import fetch_record
from governance.chain.contents import Unreadable
from governance.chain.network import Network
from governance.models import Checklist, Cursor, Decision, Download, Event, Record, Task
from governance.models.audits import DownloadKind
from governance.models.fields import LAST_TIME

logger = logging.getLogger(__name__)

# Each kind has its own places, since anyone can post briefs and only the brain names records.
PLACES = 16
PLACES_A_HOST = 4


def _brief(download: Download, network: Network) -> bool:
    if task := Task.objects.filter(id=download.row, brief_hash=download.hash).first():
        try:
            fetch_brief(task)
        except Unreadable as error:
            if not error.final:
                raise
    return True


def _result(download: Download, network: Network) -> bool:
    task = Task.objects.filter(id=download.row, result_hash=download.hash).first()
    if task and may_see(task):
        fetch_result(task)
    return True


def _record(download: Download, network: Network) -> bool:
    decision = Decision.objects.filter(id=download.row, payload_hash=download.hash).first()
    if decision is None:
        return True
    found = fetch_record(decision.payload_uri, download.hash, network, Cursor.load().now)
    if isinstance(found, Missing):
        raise Unreadable(found.sentence, final=False)
    if not isinstance(found, RecordCopy):
        download.served_hash = found.served_hash
        return False
    fields = {"body": found.body, "withheld": found.withheld_at is not None}
    Record.objects.get_or_create(payload_hash=download.hash, defaults=fields)
    Record.objects.filter(payload_hash=download.hash, withheld=True).update(**fields)
    download.served_hash, download.withheld_at = "", found.withheld_at
    # A withheld form is all that there is to have while the work is private.
    return found.withheld_at is None or (decision.task is not None and not may_see(decision.task))


_FETCHES = {DownloadKind.BRIEF: _brief, DownloadKind.RESULT: _result, DownloadKind.RECORD: _record}


def attempt(download: Download, network: Network) -> None:
    """Try once, and have the decisions that waited for it verified again."""
    download.tries, download.problem = download.tries + 1, ""
    download.due_at = int(time.time()) + wait_after(download.tries)
    try:
        done = _FETCHES[DownloadKind(download.kind)](download, network)
    except Unreadable as error:
        done, download.problem = False, str(error)
        if error.final:
            download.due_at = LAST_TIME
    if download.kind == DownloadKind.RECORD:
        waiting = Decision.objects.filter(id=download.row)
    else:
        waiting = Decision.objects.filter(task=download.row)
    if done:
        download.delete()
    else:
        download.save()
    if download.kind == DownloadKind.RECORD or (done and download.kind == DownloadKind.BRIEF):
        Checklist.objects.filter(pk__in=waiting.values("id")).update(due_at=0)


def want_briefs() -> None:
    listed = Download.objects.filter(kind=DownloadKind.BRIEF, row=OuterRef("id"), hash=OuterRef("brief_hash"))
    while tasks := list(Task.objects.filter(~Exists(listed), title=None).order_by("-id")[:500]):
        events = Event.objects.in_bulk([task.first_event for task in tasks])
        wanted = [
            download_of(
                DownloadKind.BRIEF, task.id, task.brief_hash, events[task.first_event].text("briefURI")
            )
            for task in tasks
        ]
        Download.objects.bulk_create(wanted, ignore_conflicts=True)


class Downloader:
    def __init__(self, network: Network, on_finished: Callable[[], object] = lambda: None) -> None:
        self.network, self._on_finished = network, on_finished
        self._running: dict[int, Download] = {}
        self._seen_version = -1
        # Its threads keep their database connections from one download to the next.
        self._threads = ThreadPoolExecutor(PLACES * len(DownloadKind), "download")

    def step(self) -> None:
        """Start whatever is due and has a place. It waits for none of them."""
        cursor = Cursor.load()
        if cursor.is_behind:
            return
        if cursor.version != self._seen_version:
            want_briefs()
            self._seen_version = cursor.version
        for kind in DownloadKind:
            while self._start_some(kind):
                pass

    def _start_some(self, kind: DownloadKind) -> bool:
        running = self._running.copy()
        hosts = Counter(download.host for download in running.values() if download.kind == kind)
        full = [host for host, count in hosts.items() if count >= PLACES_A_HOST]
        due = Download.objects.filter(kind=kind, due_at__lte=int(time.time())).order_by("due_at")
        found = list(due.exclude(id__in=running).exclude(host__in=full)[: PLACES - hosts.total()])
        for download in found:
            if hosts[download.host] < PLACES_A_HOST:
                hosts[download.host] += 1
                self._running[download.id] = download
                self._threads.submit(self._run, download)
        return bool(found)

    def _run(self, download: Download) -> None:
        key = download.id
        try:
            close_old_connections()
            attempt(download, self.network)
        except Exception:
            logger.exception("A %s was not stored.", download.kind)
            # It keeps its place meanwhile, so that a fault of ours is not repeated at full speed.
            time.sleep(10)
        finally:
            del self._running[key]
            self._on_finished()
