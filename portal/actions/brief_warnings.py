"""What a poster should hear before paying."""

from collections.abc import Iterator

from django.core.cache import cache

from decisions.documents.brief import Brief
from decisions.keccak import keccak_hex
from decisions.sandbox import examine
from decisions.sandbox.build import is_built
from decisions.text import HIDDEN
from governance.brain.hiring import why_unwinnable
from governance.brain.offers import Job, line_up
from governance.chain.units import DAY
from governance.models import Worker
from portal.actions.plans import Situation
from portal.pages.next_judge import is_practice_judge_next
from portal.practice.judge.facts import KEY_NEEDED, brief_needs_key
from portal.throttling import seconds_to_wait

NO_HIRE = "Nobody would be hired, and the bounty would come back only at the deadline."
UNTRIED = "The brief's checks or schema could not be tried just now, so they may not run. Try again shortly."


def _defect(brief: Brief, client: str) -> str:
    key = "brief-defect:" + keccak_hex(repr((brief.python_checks, brief.json_schema)).encode())
    if (defect := cache.get(key)) is None:
        # The sandbox's first build takes up to a minute, which a preview does not wait for.
        if (brief.python_checks and not is_built()) or seconds_to_wait("preview", client):
            return UNTRIED
        try:
            defect = examine.brief_defect(brief) or ""
        except examine.SandboxFailure:
            return UNTRIED
        cache.set(key, defect, DAY)
    return defect and f"{defect.rstrip('.')}. No work could pass."


def _shortage(bounty: int, situation: Situation) -> str:
    if situation.network.operated:
        job = Job(situation.set_number, situation.sender, bounty)
        offered = len(line_up(job, situation.now).offered)
    else:
        # Another brain has its own rules, so all that is known is whom the board would take.
        offered = len(Worker.objects.filter(set_number=situation.set_number, allowed=True)[:2])
    if offered >= 2:
        return ""
    return (
        f"A hire needs two workers to choose from, and {'only one is' if offered else 'none is'} free and "
        "eligible at this bounty now. The task would wait, and be refunded if its deadline came first."
    )


def _findings(brief: Brief, bounty: int, situation: Situation) -> Iterator[str]:
    if len(brief.paid_levels) == len(brief.levels):
        yield "Every level is paid, the worst included, so this task would pay for anything at all."
    if examine.has_tests(brief):
        yield _defect(brief, situation.client)
    if situation.network.operated:
        if brief.javascript_checks:
            yield "JavaScript checks cannot run on this network. Only a block marked “python checks” does."
        if reason := why_unwinnable(brief, situation.settings.get("config", {}).get("gradeThresholdBps", 0)):
            yield f"{reason} {NO_HIRE}"
    if brief.answer_key:
        yield "A brief is public, so every worker can read the answer key in it."
    if HIDDEN.search(brief.title):
        yield "The title holds an invisible or direction-changing character, which pages will spell out."
    yield _shortage(bounty, situation)
    if is_practice_judge_next() and brief_needs_key(brief):
        yield f"{KEY_NEEDED} Here even good work on this task would be rejected, and the bounty refunded."


def brief_warnings(brief: Brief, bounty: int, situation: Situation) -> tuple[str, ...]:
    return tuple(filter(None, _findings(brief, bounty, situation)))
