"""x"""

import logging
import time
from collections.abc import Iterator, Sequence

from governance.alerts import Severity, quoted, raise_alert
from governance.alerts.outbox import Notice, unraised
from governance.chain.network import Network
from governance.chain.units import DAY, duration, moment
from governance.guardian.change_alerts import about_endings, about_pending, about_record, name_of
from governance.guardian.desk import pending_changes
from governance.guardian.market_alerts import about_seats, about_windows
from governance.models import ContractSet, Cursor, Vigil

logger = logging.getLogger(__name__)

PATIENCE = 60
# What is older than this was reported by an earlier step, however deep a reorg or late a log.
_LOOK_BACK = DAY
# The practice network's sample history is made with its clock in the past. The watch begins after that.
_PAST = -60


class Announcer:
    """Call `announce` often, and `announce_slow_checks` now and then."""

    def __init__(self, network: Network) -> None:
        self.network = network
        self._well_at, self._block, self._outage = time.time(), -1, ""

    def announce(self) -> bool:
        """True if an alert was raised."""
        cursor = Cursor.load()
        if cursor.is_behind:
            return self._while_behind(cursor)
        self._well_at, raised = time.time(), self._recovered()
        now, vigils = cursor.now, self._vigils(cursor)
        if not vigils:
            return raised
        notices = [notice for entry in pending_changes(now) for notice in about_pending(entry)]
        notices += self._bygones(vigils, now)
        raised |= _raise(notices)
        if any(now - vigil.reported_until > _LOOK_BACK for vigil in vigils) and not Cursor.load().is_behind:
            # Chain time runs on during an outage, and this may only pass what the mirror had read.
            Vigil.objects.update(reported_until=min(now, cursor.current_at + cursor.clock_offset))
        return raised

    def announce_slow_checks(self) -> bool:
        """The alerts that cost more to find, and can wait some seconds. True if one was raised."""
        cursor = Cursor.load()
        if cursor.is_behind or not Vigil.objects.exists():
            return False
        false = [
            entry for entry in pending_changes(cursor.now) if entry.paperwork.fault and not entry.shut_by
        ]
        return _raise([*map(about_record, false), *about_windows(cursor.now)])

    @staticmethod
    def _bygones(vigils: Sequence[Vigil], now: int) -> Iterator[Notice]:
        for vigil in vigils:
            since = max(vigil.first_block_at, vigil.reported_until - _LOOK_BACK)
            yield from about_seats(vigil, since)
            yield from about_endings(vigil, since, now)

    def _vigils(self, cursor: Cursor) -> list[Vigil]:
        vigils = list(Vigil.objects.all())
        if len(vigils) == len(self.network.sets) or (not vigils and cursor.clock_offset < _PAST):
            return vigils
        new = list(ContractSet.objects.filter(vigil=None))
        # Registering a set sends the mirror back for its history, which this must then wait for.
        if not Cursor.load().is_behind:
            head = {"first_block": cursor.block, "first_block_at": cursor.head_time}
            for each in new:
                times = {"began_at": cursor.now, "reported_until": cursor.now}
                vigils.append(Vigil.objects.get_or_create(contract_set=each, defaults=head | times)[0])
        return vigils

    def _while_behind(self, cursor: Cursor) -> bool:
        if not cursor.current_at and cursor.block != self._block:
            # A first reading of the chain is no outage while it gets on.
            self._well_at, self._block = time.time(), cursor.block
        if time.time() - self._well_at < PATIENCE:
            return False
        entries = pending_changes(cursor.now) if cursor.current_at else []
        since = cursor.current_at or int(self._well_at)
        self._outage = f"behind:{since}"
        lines = [
            f"It has not been level with the chain for {duration(int(time.time()) - since, parts=2)}.",
            "A change that is queued now raises no alert, and the watcher does not see it.",
            *([f"The last error: {quoted(cursor.problem)}"] if cursor.problem else []),
            *(f"{name_of(each.change)} can run from {moment(each.change.eta)}." for each in entries[:10]),
        ]
        key = f"{self._outage}:{(int(time.time()) - since) // DAY}"
        raised = raise_alert(key, Severity.CRITICAL, "The mirror is behind", "\n".join(lines), "/status/")
        if cursor.problem:
            # Stuck, and not partway through old blocks. The timelocks that it knows of run on.
            due = unraised([notice for entry in entries for notice in about_pending(entry, behind=True)])
            raised |= _put_out_all(due)
        return raised

    def _recovered(self) -> bool:
        outage, self._outage = self._outage, ""
        body = "Whatever happened meanwhile is reported next."
        return bool(outage) and raise_alert(f"{outage}:over", Severity.INFO, "The mirror has caught up", body)


def _raise(notices: Sequence[Notice]) -> bool:
    due = unraised(notices)
    # If the mirror was sent back meanwhile, these came from a past that nobody must act on.
    if not due or Cursor.load().is_behind:
        return False
    return _put_out_all(due)


def _put_out_all(notices: Sequence[Notice]) -> bool:
    were_new = [_put_out(notice) for notice in notices]
    return any(were_new)


def _put_out(notice: Notice) -> bool:
    try:
        message = notice.write()
    except Exception:
        # Whatever trips the review must silence neither this alert nor those after it. It is tried again.
        title, body = (
            "An alert could not be written",
            "Something happened on chain. Open the desk, and the log.",
        )
        if is_new := raise_alert(f"unwritten:{notice.key}", Severity.CRITICAL, title, body, "/guardian/"):
            logger.exception("The alert %s could not be written.", notice.key)
        return is_new
    return raise_alert(notice.key, message.severity, message.title, message.body, message.link)
