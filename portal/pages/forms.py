"""Form fields that several pages have, and how `{{ form }}` is drawn."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.forms.renderers import TemplatesSetting

from governance.chain.units import UnitError


class FormRenderer(TemplatesSetting):
    form_template_name = "forms/form.html"
    field_template_name = "forms/field.html"


class UnitField(forms.CharField):
    """`UnitField(parse_usdg, label="Bounty")`, with any parser from `governance.chain.units`."""

    def __init__(self, parse: Callable[[str], Any], **options: Any) -> None:
        options.setdefault("widget", forms.TextInput({"autocomplete": "off", "spellcheck": "false"}))
        super().__init__(**options)
        self.parse = parse

    def clean(self, value: Any) -> Any:
        text = super().clean(value)
        try:
            return self.parse(text) if text else None
        except UnitError as error:
            raise forms.ValidationError(str(error)) from error


class TextField(forms.CharField):
    """Several lines. A browser sends each line break as CRLF, which is not what was typed."""

    def __init__(self, *, rows: int = 4, monospace: bool = False, **options: Any) -> None:
        style = {"class": "mono", "spellcheck": "false"} if monospace else {}
        options.setdefault("widget", forms.Textarea({"rows": rows, **style}))
        super().__init__(**options)

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")
