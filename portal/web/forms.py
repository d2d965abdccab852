"""Form fields and list filters that take human units, and how `{{ form }}` is drawn."""

import time
from calendar import timegm
from collections.abc import Callable
from typing import Any
from urllib.parse import urlencode

import django_filters
from django import forms
from django.db.models import QuerySet
from django.forms.renderers import TemplatesSetting

from governance.chain.network import current_network
from governance.chain.units import UnitError
from governance.models.sets import NumberedQuerySet


class FormRenderer(TemplatesSetting):
    form_template_name = "forms/form.html"
    field_template_name = "forms/field.html"


class UnitField(forms.CharField):
    """A form field for a value in human units.

    It takes any parser from `governance.chain.units`, as in `UnitField(parse_usdg, label="Bounty")`.
    """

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
    """A field of several lines. It undoes the CRLF that a browser sends for each line break."""

    def __init__(self, *, rows: int = 4, monospace: bool = False, **options: Any) -> None:
        style = {"class": "mono", "spellcheck": "false"} if monospace else {}
        options.setdefault("widget", forms.Textarea({"rows": rows, **style}))
        super().__init__(**options)

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


class ChoiceFilter(django_filters.ChoiceFilter):  # type: ignore[misc]
    def __init__(self, *args: Any, **options: Any) -> None:
        # Django's own message quotes the value, which anyone can put in a link.
        errors = {"invalid_choice": "That is not one of the choices."}
        super().__init__(*args, **{"empty_label": "Any", "error_messages": errors} | options)


class UnitFilter(django_filters.Filter):  # type: ignore[misc]
    """A list filter for a value in human units: `UnitFilter(parse=parse_address, label="Poster")`."""

    field_class = UnitField


def _parse_day(text: str) -> int:
    try:
        return timegm(time.strptime(text, "%Y-%m-%d"))
    except ValueError:
        raise UnitError("Write a day as its year, month and day, such as 2026-11-30.") from None


class DayFilter(UnitFilter):
    """A list filter for a day, which it gives as that day's first second in UTC."""

    def __init__(self, **options: Any) -> None:
        help_text = "A day in UTC, such as 2026-11-30, which is included"
        super().__init__(
            parse=_parse_day, widget=forms.DateInput({"type": "date"}), help_text=help_text, **options
        )


def set_choices() -> list[tuple[int, str]]:
    network = current_network()
    return [
        (number, f"Set {number} ({'active' if each is network.active else each.release})")
        for number, each in zip(range(len(network.sets), 0, -1), network.sets, strict=True)
    ]


class FilterSet(django_filters.FilterSet):  # type: ignore[misc]
    @property
    def is_narrowed(self) -> bool:
        """Whether an empty list may be the filters' doing."""
        return bool(self.is_bound and (self.errors or any(self.form.cleaned_data.values())))

    @property
    def api_query(self) -> str:
        """The same filters as a query string for the API, which names a set in its path instead."""
        given = {name: self.data[name] for name in self.filters if self.data.get(name) and name != "set"}
        return f"?{urlencode(given)}" if given else ""


class SetFilterSet(FilterSet):
    """A list's filters, with a choice of contract set if the network has more than one."""

    set = ChoiceFilter(label="Contract set", choices=set_choices, method="in_set")

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        last = self.filters["set"] = self.filters.pop("set")
        if len(current_network().sets) == 1:
            last.extra["widget"] = forms.HiddenInput

    @property
    def api_root(self) -> str:
        number = self.form.cleaned_data.get("set") if self.is_valid() else None
        return (
            f"/api/v1/sets/{current_network().numbered(int(number)).board.address}/" if number else "/api/v1/"
        )

    def in_set(self, rows: NumberedQuerySet[Any], name: str, number: str) -> QuerySet[Any]:
        return rows.in_set(int(number))
