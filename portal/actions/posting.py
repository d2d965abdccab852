"""Posting a task, with the warnings that a poster should hear before paying, and raising its bar."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from django import forms

from decisions.documents import data_uri
from decisions.documents.brief import Brief, BriefError
from decisions.documents.evidence import Evidence, Execution
from decisions.documents.seals import NOT_UPLOADED, SealedText, new_salt
from decisions.keccak import keccak_hex
from decisions.questions.standing import HIGHEST_BAR
from decisions.questions.work import grade_question, room_for_result
from decisions.text import HIDDEN
from governance.archive.sealed_uploads import WATCHED, receive_before_posting
from governance.archive.uploads import UploadRefused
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
from governance.models.indexes import first_rows
from governance.models.tasks import Status
from portal.actions.plans import Action, ActionForm, Emits, Payment, Plan, Refusal, Signing, Situation, Step
from portal.actions.sealing import UNTRIED, SealFields, signing_for, try_brief
from portal.actions.starting_briefs import STARTING_BRIEFS
from portal.presenters.judges import is_practice_judge_next, who_reads
from portal.presenters.practice_judge import KEY_NEEDED, brief_needs_key
from portal.presenters.summaries import is_reading_history
from portal.presenters.tasks import brief_of
from portal.web.forms import TextField, UnitField

NO_HIRE = "Nobody would be hired, and the bounty would wait in escrow until the task ended."
TOO_HIGH = f"Even right work seldom reaches a bar above {percent(HIGHEST_BAR)}."
# The contract measures a duration from the block, and a wallet takes time to sign.
TIME_TO_SIGN = 600
CLOCK_DRIFT = 60
LATEST_TASKS = 100
_FIELD_OF = {"title": "title", "text": "brief", "levels": "levels", "pass_index": "paid_levels"}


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


def _posted_before(brief: Brief, brief_hash: str, situation: Situation) -> tuple[str, ...]:
    """A warning if one of the poster's latest tasks has this brief, and was not refunded."""
    own = Task.objects.filter(poster=situation.sender).in_set(situation.set_number)
    latest = [task for task in first_rows(own, ["-id"], LATEST_TASKS) if task.status != Status.REFUNDED]
    same = next((task for task in latest if task.brief_hash == brief_hash), None)
    namesake = next((task for task in latest if task.title == brief.title), None)
    # A seal is salted afresh each time, so the same brief then has another hash.
    if not same and namesake and brief.seal and (earlier := brief_of(namesake)[0]) and earlier.seal:
        resealed = earlier.text.replace(earlier.seal.sha256, brief.seal.sha256)
        same = namesake if replace(earlier, text=resealed) == brief else None
    if not same:
        return ()
    return (
        f"You have already posted this brief, as task {same.number}. This would post and pay for it again.",
    )


def brief_warnings(brief: Brief, bounty: int, situation: Situation) -> tuple[str, ...]:
    return tuple(filter(None, _findings(brief, bounty, situation)))


class PostForm(SealFields):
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
    bar = UnitField(parse_percent, label="Grade bar", required=False)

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
        # Whoever chose the salt, as in a link to this form, could test guesses at a key against its hash.
        self.initial["salt"] = new_salt()
        self.fields["levels"].widget.attrs["data-with"] = "paid_levels"
        self.fields["brief"].help_text = f"Markdown, and public for good. {start.advice}"
        if config:
            self.fields["bounty"].help_text = f"At least {usdg(config['minBounty'])}."
            shortest, longest = duration(config["minDuration"]), duration(config["maxDuration"])
            self.fields["duration"].help_text = f"{shortest} to {longest}."
            usual = percent(config["gradeThresholdBps"])
            self.fields["bar"].help_text = f"How sure the judge must be of a pass. Empty means {usual}."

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
            if cleaned.get("bar") is not None and (problem := self._why_not(cleaned["bar"], config)):
                self.add_error("bar", problem)
        if cleaned.keys() >= set(_FIELD_OF.values()):
            self._clean_brief(cleaned)
        return cleaned

    def _why_not(self, bar: int, config: dict[str, int]) -> str:
        if bar < config["gradeThresholdBps"]:
            return f"It must be at least {percent(config['gradeThresholdBps'])}, the market's own bar."
        if bar > config["gradeThresholdBps"] and not self.situation.contracts.features.bar_at_posting:
            return "This contract set takes no bar at posting. Post, and raise it before a worker is hired."
        return f"{TOO_HIGH} {NO_HIRE}" if bar > HIGHEST_BAR and self.situation.network.operated else ""

    def _clean_brief(self, cleaned: dict[str, Any]) -> None:
        levels = tuple(filter(None, map(str.strip, cleaned["levels"].split("\n"))))
        if cleaned["paid_levels"] > len(levels):
            self.add_error("paid_levels", f"It can be at most {len(levels)}, the number of levels.")
            return
        brief = Brief(cleaned["title"], cleaned["brief"], levels, cleaned["paid_levels"] - 1)
        cleaned["sealed"] = sealed = self.seal(brief)
        try:
            brief = brief.with_seal(sealed) if sealed else brief
            brief.encode()
            cleaned["document"] = brief
        except BriefError as error:
            self.add_error(_FIELD_OF.get(error.field or ""), str(error))


def _preview(brief: Brief) -> dict[str, Any]:
    run = Execution("passed", "[what it printed]", checks="passed") if brief.checks else None
    evidence = Evidence(run, sealed="passed" if brief.tests_seal else None)
    question = grade_question(brief, "[the delivered work]", evidence)
    return {"brief": brief, "question": question, "room": room_for_result(brief)}


def _upload_first(cleaned: dict[str, Any], sealed: SealedText, situation: Situation) -> Signing | None:
    """What to sign, or None once the text is stored. That comes before the post, so no text is ever lost."""
    brief, sender = cleaned["document"], situation.sender
    if not cleaned["signature"]:
        return signing_for(situation, keccak_hex(brief.encode()), sealed.text)
    if situation.node.read(situation.network.usdg_token.call("balanceOf", sender)) < cleaned["bounty"]:
        raise Refusal("Your account holds less than the bounty, so nothing was uploaded.")
    try:
        receive_before_posting(situation.contracts, sender, brief, sealed.text, cleaned["signature"])
    except UploadRefused as refusal:
        raise Refusal(f"The upload was refused, and nothing was posted. {refusal}") from refusal
    return None


def _what_is_sealed(brief: Brief) -> str:
    if brief.key_seal:
        return (
            " The answer key stays secret. If it alone refuses the work, the worker can dispute, and the"
            " judge sees the answer. A ruling that then pays the worker is published with that answer in it."
        )
    if brief.tests_seal:
        return (
            " The sealed tests stay secret until the task settles, but the worker is shown any that it fails."
            " If they alone refuse the work, it can dispute, and the judge rules on whether your brief asked"
            " for what they test."
        )
    return ""


def _post(cleaned: dict[str, Any], situation: Situation) -> Plan:
    brief, bounty, seconds = cleaned["document"], cleaned["bounty"], cleaned["duration"]
    if not (config := situation.settings.get("config")):
        raise Refusal("The board's terms have not been read from the chain yet. Try again in a moment.")
    safe_seconds = min(
        max(seconds, config["minDuration"] + TIME_TO_SIGN), config["maxDuration"] - CLOCK_DRIFT
    )
    raw = brief.encode()
    brief_hash, fee = keccak_hex(raw), share(bounty, situation.settings.get("feeBps", 0))
    terms = bounty, situation.now + safe_seconds, brief_hash, data_uri.encode(raw)
    board, bar = situation.contracts.board, cleaned["bar"] or config["gradeThresholdBps"]
    step = Step(
        f"Post the task, and put {usdg(bounty)} in escrow",
        board.call("postWithBar", *terms, bar)
        if bar > config["gradeThresholdBps"]
        else board.call("post", *terms),
        Emits("Posted", {"poster": situation.sender, "briefHash": brief_hash}),
        Payment(situation.network.usdg_token, bounty),
    )
    can_cancel = situation.contracts.features.cancelling
    way_out = (
        "You can cancel it until someone is hired." if can_cancel else "A posted task cannot be withdrawn."
    )
    description = (
        f"The board holds {usdg(bounty)} while the judge hires a worker, who must deliver within "
        f"{duration(max(seconds, safe_seconds))} of now. If the judge is at least "
        f"{percent(bar)} sure that the work reaches a paid level, the worker gets "
        f"{usdg(bounty - fee)} after a fee of {usdg(fee)}. Otherwise all of it comes back to you. "
        f"{way_out}"
    )
    warnings = _posted_before(brief, brief_hash, situation) + brief_warnings(brief, bounty, situation)
    description += f" {who_reads(situation.contracts)}"
    plan = Plan(description, (step,), warnings, details=_preview(brief))
    return _with_tests(plan, cleaned, situation)


def _with_tests(plan: Plan, cleaned: dict[str, Any], situation: Situation) -> Plan:
    """The plan, once the brief's tests have been tried, and with the upload of any that are sealed."""
    brief, sealed, solution = cleaned["document"], cleaned["sealed"], cleaned["solution"]
    trial = try_brief(brief, [sealed.text] if sealed else [], solution, situation.client)
    if trial.defect:
        return replace(plan, blocker=f"{trial.defect} Mend this to post the task.")
    if trial.refusal:
        advice = "Mend it or the tests, or clear it to post the task as it is."
        return replace(plan, blocker=f"Your own solution would be refused. {trial.refusal} {advice}")
    warnings = plan.warnings if trial.tried else (*plan.warnings, UNTRIED)
    if brief.seal and not sealed:
        warnings += (NOT_UPLOADED if situation.network.operated else WATCHED,)
    has_tests = bool(sealed or brief.checks or brief.json_schema)
    return replace(
        plan,
        description=plan.description + (_what_is_sealed(brief) if situation.network.operated else ""),
        warnings=warnings,
        signing=_upload_first(cleaned, sealed, situation) if sealed else None,
        details={**plan.details, "solution_passes": bool(solution and has_tests and trial.tried)},
    )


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
    too_high = f"{TOO_HIGH} {NO_HIRE}"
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
    summary="actions/post_summary.html",
    details="actions/post_details.html",
    page="actions/post.html",
    while_undecided="If nobody is hired in time, the whole bounty comes back.",
    path="/tasks/new/",
    previews=True,
)
RAISE_BAR = Action(
    "raise-bar", "Raise the grade bar", _raise_bar, BarForm, Task, "Only until a worker is hired."
)
ACTIONS = (POST, RAISE_BAR)
