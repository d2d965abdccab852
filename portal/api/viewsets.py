"""What tasks, proposals, changes and decisions share: an id within a contract set."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers, viewsets
from rest_framework.request import Request
from rest_framework.response import Response

from governance.chain.network import current_network
from governance.chain.units import checksum
from governance.models.sets import NUMBER_BITS, Numbered
from portal.accounts.sign_in import viewer_of
from portal.api.serializers import AddressField, Field, OutputSerializer
from portal.web.context import cursor_of
from portal.web.lookup import row_or_404, set_number_or_404

if TYPE_CHECKING:
    ViewSet = viewsets.GenericViewSet[Any]
else:
    ViewSet = viewsets.GenericViewSet
Row = TypeVar("Row")


class BoardField(AddressField):
    """A contract set, by the address of its task board."""

    @cached_property
    def boards(self) -> list[str]:
        return [checksum(each.board.address) for each in reversed(current_network().sets)]

    def to_representation(self, value: Any) -> str:
        return self.boards[int(value) - 1]


@extend_schema_field({"type": "integer"})
class NumberField(Field):
    """Another row of the same set, by its id on chain."""

    def to_representation(self, value: int) -> int:
        return value % (1 << NUMBER_BITS)


class RowNumberField(NumberField):
    """The same, from the row itself."""

    def to_representation(self, value: Any) -> int:
        return super().to_representation(value.id)


class NumberedSerializer(OutputSerializer):
    id = serializers.IntegerField(source="number", help_text="Its id on chain, which restarts in each set.")
    set = BoardField(source="set_number", help_text="The task board of its contract set.")


class SetViewSet(ViewSet):
    """Rows of every contract set, unless the URL names one."""

    queryset: QuerySet[Any]

    @property
    def now(self) -> int:
        return cursor_of(self.request).now

    @property
    def viewer(self) -> str | None:
        return viewer_of(self.request)

    def get_queryset(self) -> QuerySet[Any]:
        board = self.kwargs.get("board")
        return (
            self.queryset.filter(Numbered.of_set(set_number_or_404(board))) if board else self.queryset.all()
        )


class NumberedViewSet(SetViewSet):
    """A list, and its items. An id whose URL names no set is in the active one."""

    detail_class: type[OutputSerializer]
    ordering: Sequence[str] = ("-id",)
    lookup_url_kwarg = "id"
    lookup_value_converter = "int"

    def get_serializer_class(self) -> Any:
        return self.detail_class if self.action == "retrieve" else self.serializer_class

    def listed(self, rows: list[Any]) -> list[Any]:
        """The rows with all that their shape reads, fetched for the whole page at once."""
        return rows

    def detailed(self, row: Any) -> Any:
        return self.listed([row])[0]

    def list(self, request: Request, **path: Any) -> Response:
        rows = self.paginate_queryset(self.filter_queryset(self.get_queryset())) or []
        # A serializer is a cycle too, so it is not given the rows to hold.
        return self.get_paginated_response(
            [*map(self.get_serializer().to_representation, self.listed([*rows]))]
        )

    def retrieve(self, request: Request, id: int, board: str | None = None) -> Response:
        return Response(self.get_serializer(self.detailed(row_or_404(self.queryset.model, id, board))).data)


def annotate(row: Row, **values: Any) -> Row:
    """A copy of the row with what was worked out for it, as a query's annotations are.

    Those values point at the row itself, and a page of such cycles would wait for the garbage collector.
    """
    copy = object.__new__(type(row))
    vars(copy).update(vars(row), **values)
    return copy
