"""Being heard: the statement that goes with a dispute or an appeal, and the other side's answer."""

from dataclasses import replace
from typing import Any

from django import forms

from decisions.documents.seals import sha256
from decisions.documents.statements import LONGEST, answer_to
from decisions.text import HIDDEN, reveal
from governance.archive import statements
from governance.archive.uploads import UploadRefused
from governance.chain.units import duration
from governance.models import Task
from portal.actions.plans import Action, ActionForm, Plan, Refusal, Signing, Situation
from portal.presenters.tasks import brief_of
from portal.web.forms import TextField

WATCHED = "This portal only watches the network, and that network's own brain hears no statements."


class StatementForm(ActionForm):
    statement = TextField(
        label="Your statement",
        help_text=f"Optional, and at most {LONGEST:,} characters. Tell the judge what in the brief and the "
        "work it got wrong. One that you signed for this earlier stands, unless you sign another.",
        rows=6,
        max_length=LONGEST,
        required=False,
    )
    signature = forms.CharField(widget=forms.HiddenInput, required=False)

    def adapt(self) -> None:
        # A browser would cut pasted text short without a word.
        del self.fields["statement"].widget.attrs["maxlength"]
        if not self.situation.network.operated:
            self.fields["statement"].widget = forms.HiddenInput()

    def clean_statement(self) -> str:
        text: str = self.cleaned_data["statement"]
        brief = brief_of(self.situation.target)[0]
        if text and not self.situation.network.operated:
            raise forms.ValidationError(WATCHED)
        if hidden := HIDDEN.search(text):
            raise forms.ValidationError(f"Take out the invisible character {reveal(hidden[0])}.")
        if brief and brief.seal and sha256(text) == brief.seal.sha256:
            raise forms.ValidationError("That is the sealed text itself, which no record may hold.")
        return text


class AnswerForm(StatementForm):
    statement = TextField(
        label="Your answer",
        help_text=f"At most {LONGEST:,} characters. Point to what the brief says and what the work does.",
        rows=6,
        max_length=LONGEST,
    )


def _who_reads(task: Task, author: str) -> str:
    if author == task.poster:
        return "The worker can read it, and it is public whenever the work is."
    return "It is public whenever the work is, and otherwise withheld, even from the poster."


def _sign_or_store(kind: str, cleaned: dict[str, Any], situation: Situation) -> Signing | None:
    """What to sign, or None once the signed statement is stored."""
    task, text = situation.target, cleaned["statement"]
    if not cleaned["signature"]:
        return Signing("Sign your statement, which is free", statements.message_for(task, kind, text))
    try:
        statements.receive_statement(task, kind, situation.sender, text, cleaned["signature"])
    except UploadRefused as refusal:
        raise Refusal(f"The statement was refused, and nothing was sent. {refusal}") from refusal
    return None


def with_statement(plan: Plan, contest: str, cleaned: dict[str, Any], situation: Situation) -> Plan:
    """The plan of a dispute or an appeal, with the signing of its statement if there is one."""
    if not cleaned["statement"]:
        return plan
    task, sender = situation.target, situation.sender
    seconds = statements.answer_time(task, sender)
    wait = f" The other side then has {duration(seconds)} to answer, and the ruling waits." if seconds else ""
    description = f"{plan.description} The judge reads your statement. {_who_reads(task, sender)}{wait}"
    return replace(plan, description=description, signing=_sign_or_store(contest, cleaned, situation))


def _answer(cleaned: dict[str, Any], situation: Situation) -> Plan:
    task: Task = situation.target
    hearing = statements.open_hearing(task, situation.now)
    if hearing is None:
        raise Refusal("There is no statement to answer now: none was made, it is answered, or time is up.")
    if situation.sender != hearing.respondent:
        raise Refusal(f"Only the other side of the {hearing.contest} can answer it.")
    description = (
        "The judge reads your answer beside the statement, and then rules at once. You can answer once, and "
        f"no transaction is needed. {_who_reads(task, situation.sender)}"
    )
    signing = _sign_or_store(answer_to(hearing.contest), cleaned, situation)
    return Plan(description, (), signing=signing, ends_at=task.get_absolute_url())


ANSWER = Action(
    "answer",
    "Answer the statement",
    _answer,
    AnswerForm,
    Task,
    "The other side has told the judge why it should win. Saying nothing concedes nothing.",
    page="actions/answer.html",
)
ACTIONS = (ANSWER,)
