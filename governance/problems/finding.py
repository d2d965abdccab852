"""What is wrong now. It comes from the database and this machine's disk, and waits for no other service."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.template.defaultfilters import filesizeformat
from django.utils import timezone

from decisions.calls import Cause
from decisions.jev.endpoints import configured_endpoint
from decisions.records.verdicts import Verdict
from governance import provenance
from governance.alerts import Severity
from governance.audit.status import FEW_DECISIONS, GAS_A_DECISION
from governance.chain.clock import TOLERANCE
from governance.chain.network import current_network
from governance.chain.pauses import is_paused
from governance.chain.units import checksum, duration
from governance.models import Attempt, Audit, BrainKey, Cursor, Fault, Job, Settings, VerdictCount
from governance.models.alerts import FaultName

# Audits come every five minutes, or every ten after a slow one.
AUDIT_IS_OLD_AFTER = timedelta(minutes=30)
# The watcher is warned when it can pay for fewer. A veto takes less gas than a decision.
FEW_VETOES = 10
# In bytes. The disk is low when it has less than both the amount and the share.
FULL_DISK, LOW_DISK, LOW_DISK_SHARE = 16 * 2**20, 2 * 2**30, 0.2
# Seconds that a problem which may pass by itself must last before it is worth an alert.
A_WHILE = 60
_SEND_GAS = "Send it some of the chain's coin."


@dataclass(frozen=True)
class Problem:
    """Something that a person should look at. Every word of it is fit for the public."""

    name: str
    severity: Severity
    sentence: str
    """It stays the same while the problem lasts. What may vary goes in `detail`."""
    fix: str
    detail: str = ""
    stops_decisions: bool = False
    alert_after: int | None = 0
    """Seconds. None where the code that meets the problem raises an alert which says more."""

    def __str__(self) -> str:
        return f"{self.sentence} {self.detail}".strip()


def current_problems(cursor: Cursor | None = None) -> list[Problem]:
    """The gravest first. With none, the portal is well."""
    cursor, audit, live = cursor or Cursor.load(), Audit.load(), Settings.of()
    faults = set(Fault.objects.values_list("name", flat=True))
    found = [*_unknown_decisions(), *filter(None, [disk_problem()]), *_mirror(cursor, audit)]
    if current_network().operated:
        found += [*_judge(audit), *_brain(live.get("brain", ""), audit), *_services(faults)]
    if cursor.has_history and is_paused(live, cursor.now):
        fix = "The guardian's desk says who paused it and why, and lifts the pause."
        sentence = "The board is paused, so nothing is posted, hired or graded."
        found.append(Problem("pause", Severity.WARNING, sentence, fix, alert_after=None))
    found += [*_watcher(audit, faults), *_clock(cursor)]
    return sorted(found, key=lambda problem: problem.severity != Severity.CRITICAL)


def _stoppage(name: str, sentence: str, fix: str, detail: str = "", alert_after: int | None = 0) -> Problem:
    return Problem(name, Severity.CRITICAL, sentence, fix, detail, True, alert_after)


def _unknown_decisions() -> Iterator[Problem]:
    fix = "`vouch` lists them. See docs/stolen-key.md."
    for sentence in provenance.problems():
        yield Problem("decisions", Severity.CRITICAL, sentence, fix, alert_after=None)


def disk_problem() -> Problem | None:
    """About the data folder's disk. If a database server's fills, the mirror falls behind instead."""
    folder = Path(settings.DATA_DIR)
    if not folder.is_dir():
        return None
    total, _, free = shutil.disk_usage(folder)
    fix = "Free some space, or enlarge the disk. Everything then goes on by itself."
    detail = f"It has {filesizeformat(free)} free."
    if free < FULL_DISK:
        return _stoppage("disk", "The portal's disk is full, so nothing is stored or decided.", fix, detail)
    if free < min(LOW_DISK, total * LOW_DISK_SHARE):
        return Problem("disk", Severity.WARNING, "The portal's disk is nearly full.", fix, detail)
    return None


def is_disk_full() -> bool:
    problem = disk_problem()
    return problem is not None and problem.stops_decisions


def _mirror(cursor: Cursor, audit: Audit) -> Iterator[Problem]:
    if cursor.is_behind:
        fix = "Start `up` or `follow`. If one runs, its log says why."
        yield Problem(
            "mirror",
            Severity.WARNING,
            "The mirror is behind the chain.",
            fix,
            cursor.problem,
            stops_decisions=current_network().operated,
            alert_after=None,
        )
    if audit.differences:
        sentence, fix = (
            "The mirror differs from the contracts.",
            "Set RPC_URL to a node that serves every log.",
        )
        yield Problem("audit", Severity.CRITICAL, sentence, fix, audit.differences[0], alert_after=None)
    elif audit.finished_at and timezone.now() - audit.finished_at > AUDIT_IS_OLD_AFTER:
        fix = "If this lasts, set RPC_URL to a node that keeps more state."
        sentence = "No audit has finished lately."
        yield Problem("audit", Severity.WARNING, sentence, fix, audit.problem, alert_after=15 * A_WHILE)
    if count := VerdictCount.objects.filter(pk=Verdict.MISMATCH).values_list("count", flat=True).first():
        sentence = f"{count:,} decision{'s' * (count != 1)} failed verification."
        fix = "Open /decisions/?verdict=mismatch."
        yield Problem("decisions", Severity.CRITICAL, sentence, fix, alert_after=None)


def failed_attempt(audit: Audit) -> Attempt | None:
    """The last request to the judge, if it failed, not for its text, and none has worked since."""
    about_the_text = [cause for cause in Cause if cause.is_about_the_text]
    last = Attempt.objects.exclude(cause__in=about_the_text).order_by("id").last()
    return last if last and last.cause and last.id > audit.judge_answered_after else None


def _judge(audit: Audit) -> Iterator[Problem]:
    if configured_endpoint() is None:
        fix = "Set TYPESAFE_API_KEY, OPENROUTER_API_KEY or JEV_URL."
        yield _stoppage("judge", "No judge is set up, so nothing is decided.", fix)
    elif failed := failed_attempt(audit):
        if Cause(failed.cause).needs_the_operator:
            fix, wait = "Run `doctor`, and check the judge's key, its model and the account's credit.", 0
        else:
            fix, wait = "It is asked again by itself, and more often as a deadline nears.", A_WHILE
        yield _stoppage("judge", "Decisions are waiting for the judge.", fix, failed.message, wait)


def _brain(seated: str, audit: Audit) -> Iterator[Problem]:
    causes = dict(Job.objects.filter(cause__in=("keystore", "seat", "gas")).values_list("cause", "about"))
    ours = set(BrainKey.objects.values_list("address", flat=True))
    if "keystore" in causes:
        fix = "Check BRAIN_KEYSTORE and HOUSE_KEYSTORES, and their passwords. `doctor` says what is wrong."
        yield _stoppage("brain key", "The brain's key does not open, so nothing is decided.", fix)
    elif "seat" in causes or (seated and ours and seated not in ours):
        yield _stoppage(
            "brain key",
            "This portal's key is not the brain, so it cannot decide.",
            "Put the seated key in BRAIN_KEYSTORE, or have the admin call setBrain. Stored answers are kept.",
            f"The decision log takes decisions from {checksum(seated)}." if seated else "",
        )
    cost = GAS_A_DECISION * audit.gas_price
    if "gas" in causes or (audit.brain and audit.brain_balance < cost):
        address = checksum(causes.get("gas", audit.brain).removeprefix("sender:"))
        sentence = "A key of the brain has run out of gas money."
        yield _stoppage("gas", sentence, _SEND_GAS, f"It is {address}.", alert_after=None)
    elif audit.brain and audit.brain_balance < FEW_DECISIONS * cost:
        sentence, detail = "The brain has little gas money left.", f"It is {checksum(audit.brain)}."
        yield Problem("gas", Severity.WARNING, sentence, _SEND_GAS, detail, alert_after=None)


def _services(faults: set[str]) -> Iterator[Problem]:
    if FaultName.REDIS in faults:
        fix = "Check CACHE_URL and BROKER_URL, and that Redis runs. Pages and vetoes still work."
        yield _stoppage("redis", "Decisions are waiting for Redis.", fix)
    elif FaultName.WORKERS in faults:
        fix = "Check that Celery has a running worker for each queue."
        yield _stoppage("workers", "Decisions are waiting for the brain's workers.", fix)


def _watcher(audit: Audit, faults: set[str]) -> Iterator[Problem]:
    if FaultName.WATCHER in faults:
        fix = "`doctor` says what is wrong with WATCHER_KEYSTORE."
        yield Problem("watcher key", Severity.CRITICAL, "The automatic veto is off.", fix, alert_after=None)
    cost, is_ours = GAS_A_DECISION * audit.gas_price, current_network().operated or settings.WATCHER_KEYSTORE
    if is_ours and audit.watcher and audit.watcher_balance < FEW_VETOES * cost:
        is_out = audit.watcher_balance < cost
        yield Problem(
            "watcher gas",
            Severity.CRITICAL if is_out else Severity.WARNING,
            f"The watcher has {'too little gas money to veto' if is_out else 'little gas money left'}.",
            _SEND_GAS,
            f"It is {checksum(audit.watcher)}.",
        )


def _clock(cursor: Cursor) -> Iterator[Problem]:
    # A development chain's clock is moved on purpose.
    if abs(cursor.clock_offset) > TOLERANCE and not current_network().skips:
        side = "ahead of" if cursor.clock_offset < 0 else "behind"
        yield Problem(
            "clock",
            Severity.WARNING,
            "The portal's clock disagrees with the chain's.",
            "Set this machine's clock. If it is right, the node is lagging: use another.",
            f"It is {duration(abs(cursor.clock_offset), parts=2)} {side} it. Deadlines go by the chain's.",
        )
