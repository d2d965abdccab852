"""Keyset paging: any page of a list costs one indexed query, however deep it lies."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from django.core.exceptions import ValidationError
from django.db.models import Model, Q, QuerySet
from django.http import HttpRequest

from decisions.text import storable
from governance.models.indexes import first_rows

Row = TypeVar("Row", bound=Model)
PAGE_SIZE = 25


@dataclass(frozen=True)
class Page(Generic[Row]):
    items: list[Row]
    first_url: str
    previous_url: str
    next_url: str

    def __iter__(self) -> Iterator[Row]:
        return iter(self.items)

    def __len__(self) -> int:
        return len(self.items)


def paginate(
    request: HttpRequest,
    rows: QuerySet[Row],
    order: Sequence[str] = ("-pk",),
    size: int = PAGE_SIZE,
) -> Page[Row]:
    """The page that the request's `after` or `before` names; the first if that is junk or leads nowhere.

    `order` names fields or annotations that are never null and together unique.
    """

    def url(parameter: str = "", row: Row | None = None) -> str:
        query = request.GET.copy()
        query.setlist("after", [])
        query.setlist("before", [])
        if row is not None:
            query.setlist(parameter, cursor_at(row, order))
        return f"{request.path}?{query.urlencode()}".removesuffix("?")

    def page(items: list[Row], *, has_previous: bool, has_next: bool) -> Page[Row]:
        return Page(
            items=items,
            first_url=url() if has_previous else "",
            previous_url=url("before", items[0]) if has_previous else "",
            next_url=url("after", items[-1]) if has_next else "",
        )

    backwards = [key[1:] if key.startswith("-") else f"-{key}" for key in order]
    if found := _beyond(rows, order, request.GET.getlist("after"), size + 1):
        return page(found[:size], has_previous=True, has_next=len(found) > size)
    if len(found := _beyond(rows, backwards, request.GET.getlist("before"), size + 1)) > size:
        return page(found[:size][::-1], has_previous=True, has_next=True)
    found = list(first_rows(rows, order, size + 1))
    return page(found[:size], has_previous=False, has_next=len(found) > size)


def cursor_at(row: Model, order: Sequence[str]) -> list[str]:
    return [str(row.serializable_value(key.lstrip("-"))) for key in order]


def past_cursor(rows: QuerySet[Row], order: Sequence[str], cursor: list[str]) -> QuerySet[Row]:
    """The rows that come after it. Junk raises ValidationError, ValueError or OverflowError."""
    condition = Q()
    for key, text in reversed(list(zip(order, cursor, strict=True))):
        name, past = key.lstrip("-"), "lt" if key.startswith("-") else "gt"
        value = _parse(rows, name, text)
        strictly = Q(**{f"{name}__{past}": value})
        # The plain bound on the leading column is what lets the database seek in its index.
        condition = Q(**{f"{name}__{past}e": value}) & (strictly | condition) if condition else strictly
    return rows.filter(condition)


def _beyond(rows: QuerySet[Row], order: Sequence[str], cursor: list[str], limit: int) -> list[Row]:
    try:
        return list(first_rows(past_cursor(rows, order, cursor), order, limit))
    except (ValidationError, ValueError, OverflowError):
        return []


def _parse(rows: QuerySet[Row], name: str, text: str) -> Any:
    field = rows.all().query.resolve_ref(name).output_field
    value = field.to_python(storable(text))
    field.run_validators(value)
    return value
