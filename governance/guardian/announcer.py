"""Raises the alerts that the chain's present state calls for. It reads only the database.

To add an alert about a change, yield a `DueAlert` from `change_alerts.py`. For anything else on chain, do so
from `market_alerts.py`, and name your function in `announce` or `announce_slow_checks` below.
"""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress

from django.db import DatabaseError, transaction

from decisions.batches import chunks
from governance.alerts import Severity, quoted, raise_alert
from governance.alerts.outbox import DueAlert, raise_due, unraised
from governance.chain.network import Network, current_network
from governance.chain.units import DAY, duration, moment
from governance.guardian import change_alerts, market_alerts
from governance.guardian.desk import pending_changes
from governance.guardian.file_rules import note_file_rules
from governance.guardian.objections import announce_objections
from governance.guardian.snapshots import SAMPLE_CLOCK_OFFSET, hand_over
from governance.models import ContractSet, Cursor, Snapshot, WatchStart
from governance.models.guardian import current_snapshots

# Seconds for which the mirror may be behind before alerts go by the snapshots, and before that is an outage.
# With its history an alert says more, and after a restart the mirror seldom needs longer than the first.
HEAD_START, PATIENCE = 3, 60
# What is older than this was reported by an earlier step. The mirror moves that mark back with itself.
_LOOK_BACK = DAY
_AT_ONCE = 20


class Announcer:
    """Raises the alerts that are due. Each goes out once, however often it is called.

    Call `announce` about once a second and whenever the mirror changes, and `announce_slow_checks` now and
    then.
    """

    def __init__(self, network: Network) -> None:
        self.network = network
        self._level_at = self._well_at = time.monotonic()
        self._started_at, self._block, self._outage = int(time.time()), -1, ""

    def announce(self) -> bool:
        """True if an alert was raised."""
        cursor, raised = Cursor.load(), False
        # What cannot be noted now is noted later, and holds up no alert about a change.
        with suppress(DatabaseError):
            # The file is read afresh, as the brain and the watcher read it.
            raised = note_file_rules(current_network(), cursor)
        return self._about_the_chain(cursor) or raised

    def _about_the_chain(self, cursor: Cursor) -> bool:
        snapshots, starts = [*current_snapshots().values()], []
        with suppress(DatabaseError):
            starts = self._watch_starts(cursor, snapshots)
        # A snapshot stays ahead for ever if a reorg has shortened an idle chain.
        if cursor.is_behind or any(cursor.block < each.block and not each.is_stale for each in snapshots):
            return self._while_behind(cursor, snapshots)
        self._level_at = self._well_at = time.monotonic()
        now, raised = cursor.now, self._recovered()
        if snapshots:
            raised |= _hand_over(now)
        if not starts:
            return raised
        breaches: list[DueAlert] = []
        others: list[DueAlert] = []
        for each in pending_changes(now):
            (breaches if each.review.breaches else others).extend(change_alerts.about_pending(each))
        due = unraised([*breaches, *self._since_last_report(starts, now), *others])
        for place, batch in enumerate(chunks(due, _AT_ONCE)):
            if place and Cursor.load().version != cursor.version:
                # What the mirror has just read may be a breach. The rest of a flood waits for the next call.
                return raised
            raised |= _raise_if_level(batch)
        # The chain's clock is stored before its logs are read, so only a mirrored block's time is safe.
        read_until = cursor.head_time if cursor.block >= cursor.head else 0
        has_moved_on = any(read_until - each.reported_until > _LOOK_BACK for each in starts)
        if has_moved_on and not unraised(due) and not Cursor.load().is_behind:
            WatchStart.objects.update(reported_until=read_until)
        return raised

    def announce_slow_checks(self) -> bool:
        """The alerts that cost more to find, and can wait some seconds. True if one was raised."""
        cursor = Cursor.load()
        if cursor.is_behind or not WatchStart.objects.exists():
            return False
        false_records = change_alerts.about_records(pending_changes(cursor.now))
        raised = _raise_if_level([*false_records, *market_alerts.about_windows(cursor.now)])
        return announce_objections(cursor.now) or raised

    @staticmethod
    def _since_last_report(starts: Sequence[WatchStart], now: int) -> Iterator[DueAlert]:
        for start in starts:
            since = max(start.first_block_at, start.reported_until - _LOOK_BACK)
            yield from market_alerts.about_seats(start, since)
            yield from change_alerts.about_endings(start, since, now)

    def _watch_starts(self, cursor: Cursor, snapshots: Sequence[Snapshot]) -> list[WatchStart]:
        """A set is watched from its first snapshot, so what happens during a long first sync is reported."""
        starts = list(WatchStart.objects.all())
        is_sample = not starts and cursor.clock_offset < SAMPLE_CLOCK_OFFSET
        if len(starts) == len(self.network.sets) or is_sample:
            return starts
        heads = {each.set_number: (each.block, each.block_time) for each in snapshots}
        for contract_set in list(ContractSet.objects.filter(watchstart=None)):
            # Registering a set sends the mirror back for its history, so the cursor is read again.
            if contract_set.number in heads or not Cursor.load().is_behind:
                block, block_time = heads.get(contract_set.number, (cursor.block, cursor.head_time))
                start, _ = WatchStart.objects.get_or_create(
                    contract_set=contract_set,
                    defaults={
                        "first_block": block,
                        "first_block_at": block_time,
                        "began_at": cursor.now,
                        "reported_until": cursor.now,
                    },
                )
                starts.append(start)
        return starts

    def _while_behind(self, cursor: Cursor, snapshots: Sequence[Snapshot]) -> bool:
        if not cursor.has_history and cursor.block != self._block:
            # A first reading of the chain is no outage while it gets on.
            self._well_at, self._block = time.monotonic(), cursor.block
        is_outage = cursor.is_behind and time.monotonic() - self._well_at >= PATIENCE
        raised = is_outage and self._report_outage(cursor, snapshots)
        if not is_outage and time.monotonic() - self._level_at < HEAD_START:
            return False
        # A mirror that is partway through old blocks is not to be believed. One that is stuck knows of
        # timelocks that still run.
        is_out = is_outage and cursor.has_history
        is_stuck = is_out and bool(cursor.problem)
        due = list(change_alerts.about_snapshot_endings(cursor.now, mirror_is_out=is_out))
        for each in pending_changes(cursor.now) if snapshots or is_stuck else ():
            if (row := each.change.snapshot_row) or is_stuck:
                due += change_alerts.about_pending(each, is_stale=not row or row.snapshot.is_stale)
        return raise_due(due) or raised

    def _report_outage(self, cursor: Cursor, snapshots: Sequence[Snapshot]) -> bool:
        since = cursor.current_at or self._started_at
        self._outage = f"behind:{since}"
        # A wrong clock may have left `since` in the future.
        lasted = max(int(time.time()) - since, int(time.monotonic() - self._well_at))
        is_guarded = len(snapshots) == len(self.network.sets) and not any(it.is_stale for it in snapshots)
        pending = pending_changes(cursor.now) if cursor.has_history or snapshots else []
        lines = [
            f"It has not been level with the chain for {duration(lasted, parts=2)}.",
            "Queued changes are read from the executor meanwhile, so their alerts and the watcher still work."
            if is_guarded
            else "A change that is queued now raises no alert, and the watcher does not see it.",
            *([f"The last error: {quoted(cursor.problem)}"] if cursor.problem else []),
            *(
                f"{change_alerts.name_of(each.change)} can run from {moment(each.change.eta)}."
                for each in pending[:10]
            ),
        ]
        # Losing the snapshots too is worse news, and is told again.
        key = f"{self._outage}:{lasted // DAY}{':guarded' if is_guarded else ''}"
        return raise_alert(key, Severity.CRITICAL, "The mirror is behind", "\n".join(lines), "/status/")

    def _recovered(self) -> bool:
        outage, self._outage = self._outage, ""
        body = "Whatever happened meanwhile is reported next."
        return bool(outage) and raise_alert(f"{outage}:over", Severity.INFO, "The mirror has caught up", body)


@transaction.atomic
def _hand_over(now: int) -> bool:
    """Go back from the snapshots to the mirror. True if the history called for an alert."""
    ids = {change.id for change in hand_over(now)}
    found_first = [each for each in pending_changes(now) if each.change.id in ids]
    for each in found_first:
        change_alerts.correct_stage(each)
    return raise_due(list(change_alerts.about_history(found_first, now)))


def _raise_if_level(alerts: Sequence[DueAlert]) -> bool:
    due = unraised(alerts)
    # If the mirror was sent back meanwhile, these came from a past that nobody must act on.
    return bool(due) and not Cursor.load().is_behind and raise_due(due)
