"""Delivering work from the browser: sign the upload, then submit its hash."""

from typing import Any

from django import forms

from decisions.documents import result
from decisions.documents.brief import Brief
from decisions.questions.work import room_for_result
from governance.archive.uploads import AcceptedUpload, UploadRefused, receive_result
from governance.client.notices import too_long_for_jev
from governance.models import Task
from portal.actions.plans import Action, ActionForm, Emits, Plan, Refusal, Signing, Situation, Step
from portal.presenters.tasks import brief_of
from portal.web.forms import TextField

_EMPTY_BLOCK = "```python\n\n```"


class DeliveryForm(ActionForm):
    text = TextField(label="Your work", rows=14, monospace=True, strip=False, required=False)
    signature = forms.CharField(widget=forms.HiddenInput, required=False)

    def adapt(self) -> None:
        self.brief = self.situation.target and brief_of(self.situation.target)[0]
        if self.brief and self.brief.python_checks:
            self.fields["text"].help_text = "Only code between the ```python and ``` lines is run."
            self.initial.setdefault("text", _EMPTY_BLOCK)

    def clean_text(self) -> str:
        text: str = self.cleaned_data["text"]
        if text.split() in ([], _EMPTY_BLOCK.split()):
            return ""
        try:
            return result.encode(text).decode()
        except result.ResultError as error:
            raise forms.ValidationError(str(error)) from error


def _warnings(brief: Brief | None, text: str) -> tuple[str, ...]:
    if brief is None or not text:
        return ()
    notice = too_long_for_jev("This work", brief, text)
    warnings = [f"{notice.title}. {notice.body}"] if notice else []
    if brief.python_checks and result.python_code(text) is None:
        warnings.append(
            "This holds no block marked “python”, so it would fail the task's checks and be refused."
        )
    return tuple(warnings)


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
        f"It is public from {public_from}."
    )
    room, used = (
        min(room_for_result(brief) if brief else result.MAX_BYTES, result.MAX_BYTES),
        len(text.encode()),
    )
    return Plan(
        description,
        (step,),
        _warnings(brief, text),
        blocker="" if text else "Write or paste your work.",
        awaits_input=not text,
        signing=signing,
        details={"room": room, "used": used, "left": max(room - used, 0)},
    )


DELIVER = Action(
    "deliver",
    "Deliver the work",
    _deliver,
    DeliveryForm,
    Task,
    summary="actions/room.html",
    page="actions/deliver.html",
)
ACTIONS = (DELIVER,)
