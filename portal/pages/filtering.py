"""Filters that several lists have. A value that cannot be read gets a message, and filters nothing."""

from typing import Any

import django_filters
from django import forms
from django.db.models import QuerySet

from governance.chain.network import current_network
from governance.models.sets import Numbered
from portal.pages.forms import UnitField


class ChoiceFilter(django_filters.ChoiceFilter):  # type: ignore[misc]
    def __init__(self, *args: Any, **options: Any) -> None:
        # Django's own message quotes the value, which anyone can put in a link.
        errors = {"invalid_choice": "That is not one of the choices."}
        super().__init__(*args, **{"empty_label": "Any", "error_messages": errors} | options)


class UnitFilter(django_filters.Filter):  # type: ignore[misc]
    """`UnitFilter(parse=parse_address, label="Poster")`."""

    field_class = UnitField


def set_choices() -> list[tuple[int, str]]:
    network = current_network()
    return [
        (number, f"Set {number} ({'active' if each is network.active else each.release})")
        for number, each in zip(range(len(network.sets), 0, -1), network.sets, strict=True)
    ]


class SetFilterSet(django_filters.FilterSet):  # type: ignore[misc]
    """For rows that their contracts number. A network with one set shows no choice of set."""

    set = ChoiceFilter(label="Contract set", choices=set_choices, method="in_set")

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        last = self.filters["set"] = self.filters.pop("set")
        if len(current_network().sets) == 1:
            last.extra["widget"] = forms.HiddenInput

    @property
    def is_narrowed(self) -> bool:
        """Whether an empty list may be the filters' doing."""
        return bool(self.is_bound and (self.errors or any(self.form.cleaned_data.values())))

    def in_set(self, rows: QuerySet[Any], name: str, number: str) -> QuerySet[Any]:
        return rows.filter(Numbered.of_set(int(number)))
