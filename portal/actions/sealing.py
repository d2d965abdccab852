"""Sealing tests or an answer key into a brief, trying the brief, and uploading what it seals."""

import json
from dataclasses import dataclass
from typing import Any

from django import forms
from django.core.cache import cache

from decisions.documents import seals
from decisions.documents.brief import Brief
from decisions.documents.fences import LANGUAGE_NAMES
from decisions.keccak import keccak_hex
from decisions.sandbox import defects, examine
from decisions.sandbox.build import is_built
from governance.archive.sealed_uploads import WATCHED, receive_sealed
from governance.archive.uploads import UploadRefused
from governance.chain.units import DAY
from governance.models import Task
from portal.actions.plans import Action, ActionForm, Plan, Refusal, Signing, Situation
from portal.presenters.sealed import awaits_upload
from portal.presenters.tasks import brief_of
from portal.web.forms import TextField
from portal.web.throttling import seconds_to_wait

UNTRIED = "The brief's tests could not be tried just now, so they may not run. Try again shortly."
SIGN_UPLOAD = "Sign the upload of what is sealed, which is free"
TRIAL_SECONDS = 20


@dataclass(frozen=True)
class BriefTrial:
    """What came of trying a brief. It may quote what is sealed, so it goes only to whoever sent that."""

    tried: bool
    defect: str = ""
    # Why the poster's own solution would be refused.
    refusal: str = ""


def try_brief(brief: Brief, texts: list[str], solution: str, client: str) -> BriefTrial:
    """Try the brief and its sealed `texts` with no work, and then on the poster's `solution`, if any."""
    if brief.flaw or not (texts or defects.has_tests(brief)):
        return BriefTrial(True, brief.flaw or "")
    # The texts are part of the key, or a copy of the brief would be given an answer that quotes them.
    key = "brief-trial:" + keccak_hex(json.dumps([brief.full_text, texts, solution]).encode())
    if (found := cache.get(key)) is None:
        # The sandbox's first build takes up to a minute, which a preview does not wait for.
        if (brief.language == "python" and not is_built()) or seconds_to_wait("preview", client):
            return BriefTrial(False)
        try:
            found = _try(brief, texts, solution)
        except examine.SandboxFailure:
            return BriefTrial(False)
        cache.set(key, found, DAY)
    return BriefTrial(True, *found)


def _try(brief: Brief, texts: list[str], solution: str) -> tuple[str, str]:
    defect = defects.brief_defect(brief, TRIAL_SECONDS) or defects.sealed_defect(brief, texts, TRIAL_SECONDS)
    if defect or not solution:
        return defect or "", ""
    found = examine.find(brief, solution, texts, wall_seconds=TRIAL_SECONDS)
    if found.failed_tests and found.evidence.refused_by_sealed_alone:
        test = found.failed_tests[0]
        return "", examine.sentence("It fails a sealed test", test.error or test.source)
    return "", found.reason or ""


def signing_for(situation: Situation, brief_hash: str, text: str) -> Signing:
    contracts = situation.contracts
    message = seals.upload_message(contracts.chain_id, contracts.board.address, brief_hash, text)
    return Signing(SIGN_UPLOAD, message)


class SealFields(ActionForm):
    """The part of the post form that seals tests or a key."""

    sealed_tests = TextField(
        label="Sealed tests",
        help_text="Written like checks. The worker sees only those that it fails, after the "
        "grade. All are published when the task settles.",
        rows=6,
        monospace=True,
        required=False,
    )
    sealed_language = forms.ChoiceField(
        label="Their language",
        choices=[("", "That of the brief's checks, or else Python"), *LANGUAGE_NAMES.items()],
        required=False,
    )
    answer_key = TextField(
        label="Sealed answer key",
        help_text="For work that is one JSON value, in place of tests: the right answer, as JSON.",
        monospace=True,
        required=False,
    )
    key_match = forms.ChoiceField(
        label="How it must match",
        choices=[("exact", "Exactly"), ("fields", "By field, ignoring case")],
        required=False,
    )
    tolerance = forms.CharField(
        label="Tolerance",
        help_text='For a match by field: 0.01, or {"total": 0.01}.',
        required=False,
    )
    solution = TextField(
        label="Your own solution",
        help_text="Optional. It is tried as a delivery would be, and is neither posted nor kept.",
        rows=6,
        monospace=True,
        required=False,
    )
    # It travels with the form, so that the review, the signature and the post are all of one text.
    salt = forms.CharField(
        widget=forms.HiddenInput,
        help_text="Needed to seal: 32 or more random characters, kept secret and the same in every request.",
        min_length=32,
        max_length=200,
        required=False,
    )
    signature = forms.CharField(widget=forms.HiddenInput, required=False)

    def seal(self, brief: Brief) -> seals.SealedText | None:
        """What the cleaned fields seal, if anything. A mistake becomes an error on its field."""
        cleaned = self.cleaned_data
        tests, answer = cleaned.get("sealed_tests", ""), cleaned.get("answer_key", "")
        field = "answer_key" if answer else "sealed_tests"
        if not (tests or answer) or self.errors.keys() & SealFields.base_fields.keys():
            return None
        if not self.situation.network.operated:
            self.add_error(field, WATCHED)
        elif tests and answer:
            self.add_error(field, "Seal tests or an answer key, not both: no result is both code and JSON.")
        elif not cleaned["salt"]:
            self.add_error("salt", "Sealing needs a salt of 32 or more random characters.")
        else:
            language = cleaned["sealed_language"] or brief.language or "python"
            match: seals.Match = cleaned["key_match"] or "exact"
            try:
                return seals.seal_as_typed(
                    tests, language, answer, match, cleaned["tolerance"], cleaned["salt"]
                )
            except seals.SealError as error:
                self.add_error(field, str(error))
        return None

    def clean_tolerance(self) -> Any:
        try:
            return json.loads(self.cleaned_data["tolerance"] or "null")
        except (ValueError, RecursionError):
            raise forms.ValidationError("Give a number such as 0.01, or a JSON object of numbers.") from None


class UploadForm(ActionForm):
    text = TextField(
        label="The sealed text",
        help_text='The JSON whose SHA-256 is in the brief: {"salt", "tests"} or {"salt", "answer"}.',
        rows=10,
        monospace=True,
        strip=False,
    )
    signature = forms.CharField(widget=forms.HiddenInput, required=False)


def _as_sealed(typed: str, brief: Brief) -> str:
    expected = brief.seal and brief.seal.sha256
    text = next((each for each in seals.as_saved(typed) if seals.sha256(each) == expected), typed)
    try:
        seals.unseal(brief.tests_seal, brief.key_seal, [text])
    except seals.SealError as error:
        raise Refusal(str(error)) from error
    return text


def _upload(cleaned: dict[str, Any], situation: Situation) -> Plan:
    task: Task = situation.target
    brief, problem = brief_of(task)
    if brief is None or not situation.network.operated:
        raise Refusal(problem or WATCHED)
    if situation.sender != task.poster:
        raise Refusal("Only the task's poster can do this.")
    text = _as_sealed(cleaned["text"], brief)
    description = (
        "The brain keeps the text secret, tries it, and then hires a worker. No transaction is needed."
    )
    if cleaned["signature"]:
        try:
            receive_sealed(task.number, text, cleaned["signature"])
        except UploadRefused as refusal:
            raise Refusal(f"The upload was refused. {refusal}") from refusal
        return Plan(description, (), ends_at=task.get_absolute_url())
    if not awaits_upload(task, brief):
        raise Refusal("This task does not wait for an upload.")
    defect = try_brief(brief, [text], "", situation.client).defect
    warnings = (f"{defect} Nobody will be hired.",) if defect else ()
    return Plan(description, (), warnings, signing=signing_for(situation, task.brief_hash, text))


UPLOAD_SEALED = Action(
    "upload-sealed",
    "Upload what is sealed",
    _upload,
    UploadForm,
    Task,
    "Nobody is hired until the brain has the tests or the answer key that the brief seals.",
)
ACTIONS = (UPLOAD_SEALED,)
