"""Delivering work from the browser: try it, sign the upload, then submit its hash."""

from functools import partial
from typing import Any

from django import forms
from django.core.cache import cache

from decisions.documents import result
from decisions.documents.brief import Brief
from decisions.documents.fences import LANGUAGE_NAMES
from decisions.questions.work import room_for_result
from decisions.sandbox.build import is_built
from decisions.sandbox.examine import needs_sandbox
from governance.archive.uploads import AcceptedUpload, UploadRefused, receive_result
from governance.chain.units import HOUR
from governance.client.notices import too_long_for_jev
from governance.client.trial import TRIAL_SECONDS, Trial, has_public_tests, not_tried, try_work
from governance.models import Task
from portal.actions.plans import Action, ActionForm, Emits, Plan, Refusal, Signing, Situation, Step
from portal.presenters.judges import who_reads
from portal.presenters.sealed import sealed_dispute_terms
from portal.presenters.tasks import brief_of
from portal.web.forms import TextField
from portal.web.throttling import sandbox_slot

# With less time than this left, none of it is spent in the sandbox.
_LAST_SECONDS = 3 * TRIAL_SECONDS


def _empty_block(language: str) -> str:
    return f"```{language}\n\n```"


class DeliveryForm(ActionForm):
    text = TextField(label="Your work", rows=14, monospace=True, strip=False, required=False)
    signature = forms.CharField(widget=forms.HiddenInput, required=False)

    def adapt(self) -> None:
        self.brief = self.situation.target and brief_of(self.situation.target)[0]
        if self.brief and (language := self.brief.language):
            self.fields["text"].help_text = f"Put the code between the ```{language} and ``` lines."
            self.initial.setdefault("text", _empty_block(language))

    def clean_text(self) -> str:
        text: str = self.cleaned_data["text"]
        if text.split() in ([], *(_empty_block(language).split() for language in LANGUAGE_NAMES)):
            return ""
        try:
            return result.encode(text).decode()
        except result.ResultError as error:
            raise forms.ValidationError(str(error)) from error


def _warnings(brief: Brief | None, text: str) -> tuple[str, ...]:
    if brief is None or not text:
        return ()
    notice = too_long_for_jev("This work", brief, text)
    return (f"{notice.title}. {notice.body}",) if notice else ()


def _trial(brief: Brief, text: str, situation: Situation, *, is_signed: bool) -> Trial:
    """Whatever stands in the way of a run, the answer comes at once, and says that the work was not tried."""
    task, operated = situation.target, situation.network.operated
    if not needs_sandbox(brief, text):
        return try_work(brief, text, operated=operated)
    # For each client, so that a quick answer tells nobody what another has tried.
    key = "trial:" + result.result_hash(f"{situation.client} {task.brief_hash} {text}")
    if isinstance(trial := cache.get(key), Trial):
        return trial
    is_late = situation.now > task.step_ends_at - _LAST_SECONDS if task.step_ends_at else False
    if not (is_signed or is_late or (brief.language == "python" and not is_built())):
        with sandbox_slot(situation.client) as has_slot:
            if has_slot and (trial := try_work(brief, text, operated=operated)).tried:
                cache.set(key, trial, HOUR)
                return trial
    return not_tried(brief, operated=operated)


def _upload(situation: Situation, text: str, signature: str) -> AcceptedUpload:
    try:
        return receive_result(situation.target.number, text, signature)
    except UploadRefused as refusal:
        raise Refusal(f"The upload was refused, and nothing was sent. {refusal}") from refusal


def _deliver(cleaned: dict[str, Any], situation: Situation) -> Plan:
    task, contracts, text = situation.target, situation.contracts, cleaned["text"]
    brief, text_hash, signing = brief_of(task)[0], result.result_hash(text), None
    if cleaned["signature"]:
        taken = _upload(situation, text, cleaned["signature"])
    else:
        # The brain names the real address once it has the text.
        taken = AcceptedUpload(f"{situation.network.brain}/records/{text_hash}.txt", text_hash)
        message = result.upload_message(contracts.chain_id, contracts.board.address, task.number, text_hash)
        signing = Signing("Sign the upload, which is free", message)
    call = contracts.board.call("submit", task.number, taken.hash, taken.uri)
    situation.node.simulate(call, situation.sender, situation.now)
    step = Step(f"Submit the work for task {task.number}", call, Emits("WorkSubmitted", {"id": task.number}))
    public_from = (
        "its grade, accepted or not" if task.house else "the moment that it is accepted, and not before"
    )
    description = (
        "The text goes to the network's brain, and its hash on chain. You can deliver only once. "
        f"It is public from {public_from}. {who_reads(contracts, task)}"
    )
    room, used = (
        min(room_for_result(brief) if brief else result.MAX_BYTES, result.MAX_BYTES),
        len(text.encode()),
    )
    sealed_terms = sealed_dispute_terms(task) if brief and brief.seal and situation.network.operated else ""
    return Plan(
        description,
        (step,),
        _warnings(brief, text),
        blocker="" if text else "Write or paste your work.",
        awaits_input=not text,
        signing=signing,
        trial=partial(_trial, brief, text, situation, is_signed=not signing)
        if brief and has_public_tests(brief)
        else None,
        details={"sealed_terms": sealed_terms, "room": room, "used": used, "left": max(room - used, 0)},
    )


DELIVER = Action(
    "deliver",
    "Deliver the work",
    _deliver,
    DeliveryForm,
    Task,
    summary="actions/room.html",
    page="actions/deliver.html",
    while_undecided="Work that is not graded in time is not paid, and is no mark against you.",
)
ACTIONS = (DELIVER,)
