from typing import Any

from django import forms

from decisions.advice.datasets.agent import MAX_MESSAGE
from decisions.advice.datasets.semantic.contract import WORDING, Kind
from decisions.advice.datasets.versions import MAX_CONTEXT
from decisions.documents.brief import MAX_TEXT
from decisions.models import DatasetVersion
from decisions.text import reveal
from portal.operator.pages.evaluator_forms import text_area


class ImportForm(forms.Form):
    file = forms.FileField(help_text="CSV, JSON Lines or xlsx, of at most 100 MB.")
    name = forms.CharField(
        required=False, help_text="By default the file's name. A name in use gets a new version."
    )
    sheet = forms.CharField(required=False, help_text="Only for a workbook with several sheets of data.")


class ContextForm(forms.Form):
    context = text_area(
        "What the data is for",
        "The judge is told this. Changing it starts checks afresh.",
        max_length=MAX_CONTEXT,
    )


class ChatForm(forms.Form):
    message = text_area("Message", rows=2, required=True, max_length=MAX_MESSAGE)


class _Columns(forms.MultipleChoiceField):
    widget = forms.CheckboxSelectMultiple


class _VersionForm(forms.Form):
    def __init__(self, data: Any, version: DatasetVersion) -> None:
        super().__init__(data)
        for field in self.fields.values():
            if isinstance(field, _Columns):
                field.choices = [(column, reveal(column)) for column in version.columns]


class ExactForm(_VersionForm):
    columns = _Columns(required=False, help_text="With none ticked, all are checked.")
    max_length = forms.IntegerField(label="Longest value, in characters", initial=MAX_TEXT, min_value=1)


class SemanticForm(_VersionForm):
    kind = forms.ChoiceField(
        label="Check",
        required=False,
        initial=Kind.ANSWER_SUPPORT.value,
        widget=forms.RadioSelect,
        choices=[
            *((kind.value, f"{kind.replace('_', ' ').capitalize()}: {WORDING[kind]}") for kind in Kind),
            ("", "Only my own question"),
        ],
    )
    question = forms.CharField(
        label="Your own question", required=False, help_text="Optional. Yes or no, where yes is good."
    )
    evidence_columns = _Columns(help_text="What the judge relies on.")
    answer_columns = _Columns(required=False, help_text="What it tests. None of the evidence columns.")

    def questions(self) -> list[dict[str, Any]]:
        return [{**self.cleaned_data, "name": self.cleaned_data["kind"] or "question"}]
