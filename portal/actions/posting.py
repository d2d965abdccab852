"""Posting a task, with the warnings that a poster should hear before paying, and raising its bar."""

from collections.abc import Iterator
from typing import Any

from django import forms
from django.core.cache import cache

from decisions.documents import data_uri
from decisions.documents.brief import Brief, BriefError
from decisions.documents.evidence import Evidence, Execution
from decisions.keccak import keccak_hex
from decisions.questions.standing import HIGHEST_BAR
from decisions.questions.work import grade_question, room_for_result
from decisions.sandbox import defects, examine
from decisions.sandbox.build import is_built
from decisions.text import HIDDEN
from governance.brain.hiring import why_unwinnable
from governance.brain.offers import Screening, Vacancy, line_up
from governance.chain.units import (
    DAY,
    USDG,
    duration,
    parse_duration,
    parse_percent,
    parse_usdg,
    percent,
    share,
    usdg,
)
from governance.models import Task, Worker
from portal.actions.plans import Action, ActionForm, Emits, Payment, Plan, Refusal, Situation, Step
from portal.actions.starting_briefs import STARTING_BRIEFS
from portal.presenters.judges import is_practice_judge_next
from portal.presenters.practice_judge import KEY_NEEDED, brief_needs_key
from portal.presenters.summaries import is_reading_history
from portal.web.forms import TextField, UnitField
from portal.web.throttling import seconds_to_wait

NO_HIRE = "Nobody would be hired, and the bounty would come back only at the deadline."
UNTRIED = "The brief's checks or schema could not be tried just now, so they may not run. Try again shortly."
# The contract measures a duration from the block, and a wallet takes time to sign.
TIME_TO_SIGN = 600
CLOCK_DRIFT = 60
_FIELD_OF = {"title": "title", "text": "brief", "levels": "levels", "pass_index": "paid_levels"}


def _defect(brief: Brief, client: str) -> str:
    key = "brief-defect:" + keccak_hex(brief.full_text.encode())
    if (defect := cache.get(key)) is None:
        # The sandbox's first build takes up to a minute, which a preview does not wait for.
        if (brief.python_checks and not is_built()) or seconds_to_wait("preview", client):
            return UNTRIED
        try:
            defect = defects.brief_defect(brief) or ""
        except examine.SandboxFailure:
            return UNTRIED
        cache.set(key, defect, DAY)
    return str(defect)


def _shortage(bounty: int, situation: Situation) -> str:
    if is_reading_history():
        return "The history is still being read, so it is not known yet whether any worker is free."
    if situation.network.operated:
        job = Vacancy(situation.set_number, situation.sender, bounty)
        offered = len(line_up(Screening(job, situation.now)).offered)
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
    if defects.has_tests(brief):
        yield _defect(brief, situation.client)
    bar = situation.settings.get("config", {}).get("gradeThresholdBps", 0)
    if situation.network.operated and (reason := why_unwinnable(brief, bar)):
        yield f"{reason} {NO_HIRE}"
    if brief.answer_key and not brief.key_seal:
        yield "A brief is public, so every worker can read the answer key in it."
    if HIDDEN.search(brief.title):
        yield "The title holds an invisible or direction-changing character, which pages will spell out."
    yield _shortage(bounty, situation)
    if is_practice_judge_next() and brief_needs_key(brief):
        yield f"{KEY_NEEDED} Here even good work on this task would be rejected, and the bounty refunded."


def brief_warnings(brief: Brief, bounty: int, situation: Situation) -> tuple[str, ...]:
    return tuple(filter(None, _findings(brief, bounty, situation)))


class PostForm(ActionForm):
    title = forms.CharField(label="Title")
    brief = TextField(label="Brief", rows=14, monospace=True)
    levels = TextField(
        label="Quality levels", help_text="Best first, one on each line. The judge picks among these."
    )
    paid_levels = forms.IntegerField(
        label="Levels that are paid", help_text="Counted from the best.", min_value=1
    )
    bounty = UnitField(parse_usdg, label="Bounty")
    duration = UnitField(parse_duration, label="Time allowed")

    def adapt(self) -> None:
        default = "code" if self.situation.network.practice else "writing"
        asked = self.initial.get("template") or self.data.get("template")
        self.starting_briefs = STARTING_BRIEFS
        self.template = asked if asked in STARTING_BRIEFS else default
        start, config = STARTING_BRIEFS[self.template], self.situation.settings.get("config")
        self.initial = {
            "title": start.brief.title,
            "brief": start.brief.text,
            "levels": "\n".join(start.brief.levels),
            "paid_levels": start.brief.pass_index + 1,
            "bounty": usdg(max(2 * USDG, config["minBounty"] if config else 0)),
            "duration": duration(
                min(max(DAY, config["minDuration"]), config["maxDuration"]) if config else DAY
            ),
        } | dict(self.initial)
        self.fields["brief"].help_text = f"Markdown, and public for good. {start.advice}"
        if config:
            self.fields["bounty"].help_text = f"At least {usdg(config['minBounty'])}."
            shortest, longest = duration(config["minDuration"]), duration(config["maxDuration"])
            self.fields["duration"].help_text = f"{shortest} to {longest}."

    def clean(self) -> dict[str, Any]:
        cleaned = self.cleaned_data
        if config := self.situation.settings.get("config"):
            if cleaned.get("bounty", config["minBounty"]) < config["minBounty"]:
                self.add_error("bounty", f"It must be at least {usdg(config['minBounty'])}.")
            if (
                not config["minDuration"]
                <= cleaned.get("duration", config["minDuration"])
                <= config["maxDuration"]
            ):
                self.add_error("duration", f"It must be from {self.fields['duration'].help_text}")
        if cleaned.keys() >= set(_FIELD_OF.values()):
            self._clean_brief(cleaned)
        return cleaned

    def _clean_brief(self, cleaned: dict[str, Any]) -> None:
        levels = tuple(filter(None, map(str.strip, cleaned["levels"].split("\n"))))
        if cleaned["paid_levels"] > len(levels):
            self.add_error("paid_levels", f"It can be at most {len(levels)}, the number of levels.")
            return
        brief = Brief(cleaned["title"], cleaned["brief"], levels, cleaned["paid_levels"] - 1)
        try:
            brief.encode()
            cleaned["document"] = brief
        except BriefError as error:
            self.add_error(_FIELD_OF.get(error.field or ""), str(error))


def _preview(brief: Brief) -> dict[str, Any]:
    run = Execution("passed", "[what it printed]", checks="passed") if brief.python_checks else None
    question = grade_question(brief, "[the delivered work]", Evidence(run))
    return {"brief": brief, "question": question, "room": room_for_result(brief)}


def _post(cleaned: dict[str, Any], situation: Situation) -> Plan:
    brief, bounty, seconds = cleaned["document"], cleaned["bounty"], cleaned["duration"]
    if not (config := situation.settings.get("config")):
        raise Refusal("The board's terms have not been read from the chain yet. Try again in a moment.")
    safe_seconds = min(
        max(seconds, config["minDuration"] + TIME_TO_SIGN), config["maxDuration"] - CLOCK_DRIFT
    )
    raw = brief.encode()
    brief_hash, fee = keccak_hex(raw), share(bounty, situation.settings.get("feeBps", 0))
    step = Step(
        f"Post the task, and put {usdg(bounty)} in escrow",
        situation.contracts.board.call(
            "post", bounty, situation.now + safe_seconds, brief_hash, data_uri.encode(raw)
        ),
        Emits("Posted", {"poster": situation.sender, "briefHash": brief_hash}),
        Payment(situation.network.usdg_token, bounty),
    )
    description = (
        f"The board holds {usdg(bounty)} while the judge hires a worker, who must deliver within "
        f"{duration(max(seconds, safe_seconds))} of now. If the judge is at least "
        f"{percent(config['gradeThresholdBps'])} sure that the work reaches a paid level, the worker gets "
        f"{usdg(bounty - fee)} after a fee of {usdg(fee)}. Otherwise all of it comes back to you. A posted "
        "task cannot be withdrawn."
    )
    return Plan(description, (step,), brief_warnings(brief, bounty, situation), details=_preview(brief))


class BarForm(ActionForm):
    bar = UnitField(
        parse_percent, label="New grade bar", help_text="How sure the judge must be that the work passes."
    )

    def adapt(self) -> None:
        if task := self.situation.target:
            self.initial.setdefault("bar", percent(min(task.grade_threshold_bps + 1_000, 10_000)))


def _raise_bar(cleaned: dict[str, Any], situation: Situation) -> Plan:
    task, bar = situation.target, cleaned["bar"]
    description = (
        f"Work on this task will be accepted only if the judge is at least {percent(bar)} sure that it "
        f"passes, in place of {percent(task.grade_threshold_bps)}. A ruling will need "
        f"{percent(max(bar, task.rule_threshold_bps))}. The bar cannot be lowered again."
    )
    call = situation.contracts.board.call("raiseGradeBar", task.number, bar)
    step = Step(f"Raise the bar to {percent(bar)}", call, Emits("GradeBarRaised", {"id": task.number}))
    too_high = f"Even right work seldom reaches a bar above {percent(HIGHEST_BAR)}. {NO_HIRE}"
    return Plan(description, (step,), (too_high,) if bar > HIGHEST_BAR and situation.network.operated else ())


POST = Action(
    "post",
    "Post a task",
    _post,
    PostForm,
    intro=(
        "Say what you want, and which levels of quality you will pay for. The judge hires a worker and "
        "grades the work."
    ),
    details="actions/post_details.html",
    page="actions/post.html",
    path="/tasks/new/",
    previews=True,
)
RAISE_BAR = Action(
    "raise-bar", "Raise the grade bar", _raise_bar, BarForm, Task, "Only until a worker is hired."
)
ACTIONS = (POST, RAISE_BAR)
