"""What a decision's page says of its verification. Load it with `{% load verification %}`."""

from typing import Any

from django import template

from decisions.records.verdicts import CheckStatus, OutageCause
from governance.chain import abi
from governance.models import Checklist, Decision

register = template.Library()

_WORDS_AND_TONES = {
    CheckStatus.FAIL: ("failed", "bad"),
    CheckStatus.UNAVAILABLE: ("could not be made", "warn"),
    CheckStatus.WITHHELD: ("withheld", "info"),
    CheckStatus.NOTE: ("note", "info"),
    CheckStatus.PASS: ("passed", "good"),
    CheckStatus.SKIP: ("skipped", "neutral"),
}


@register.simple_tag
def verification_of(decision: Decision) -> dict[str, Any] | None:
    """A decision's checks for its page, with those that did not pass first."""
    checklist = Checklist.objects.filter(pk=decision.id).first() if decision.verdict else None
    if checklist is None:
        return None
    checks = checklist.checks
    rows = [
        {"name": check.name, "sentence": check.sentence, "word": word, "tone": tone}
        for status, (word, tone) in _WORDS_AND_TONES.items()
        for check in checks
        if check.status is status
    ]
    return {
        "checked_at": checklist.checked_at,
        "is_lost": checklist.cause == OutageCause.LOST,
        "notable": [row for row in rows if row["tone"] not in ("good", "neutral")],
        "routine": [row for row in rows if row["tone"] in ("good", "neutral")],
        "passed": sum(check.status is CheckStatus.PASS for check in checks),
        "skipped": sum(check.status is CheckStatus.SKIP for check in checks),
    }


@register.simple_tag
def recorded_topic() -> str:
    return abi.INTERFACES[abi.LOG].event("Recorded").topic
