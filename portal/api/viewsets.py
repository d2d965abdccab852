"""The base views of tasks, proposals, changes and decisions, which are numbered within a contract set.

They cannot live in `queries.py`, which Django REST framework imports while it defines its own generic views.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from django.db.models import QuerySet
from rest_framework import viewsets
from rest_framework.request import Request
from rest_framework.response import Response

from governance.models.sets import NumberedQuerySet
from portal.accounts.sign_in import viewer_of
from portal.api.serializers import Serializer
from portal.web.context import cursor_of
from portal.web.lookup import row_or_404, set_number_or_404

if TYPE_CHECKING:
    ViewSet = viewsets.GenericViewSet[Any]
else:
    ViewSet = viewsets.GenericViewSet


class SetViewSet(ViewSet):
    """Rows of every contract set, unless the URL names one."""

    queryset: NumberedQuerySet[Any]

    @property
    def now(self) -> int:
        return cursor_of(self.request).now

    @property
    def viewer(self) -> str | None:
        return viewer_of(self.request)

    def get_queryset(self) -> QuerySet[Any]:
        board = self.kwargs.get("board")
        return self.queryset.in_set(set_number_or_404(board)) if board else self.queryset.all()


class NumberedViewSet(SetViewSet):
    """A list, and its items. An id whose URL names no set is in the active one."""

    detail_class: type[Serializer]
    ordering: Sequence[str] = ("-id",)
    lookup_url_kwarg = "id"
    lookup_value_converter = "int"

    def get_serializer_class(self) -> Any:
        return self.detail_class if self.action == "retrieve" else self.serializer_class

    def present(self, rows: list[Any]) -> list[Any]:
        """The presenters that `serializer_class` reads, made for a whole page at once."""
        raise NotImplementedError

    def present_one(self, row: Any) -> Any:
        """The presenter that `detail_class` reads."""
        return self.present([row])[0]

    def list(self, request: Request, **path: Any) -> Response:
        rows = self.paginate_queryset(self.filter_queryset(self.get_queryset())) or []
        return self.get_paginated_response(self.get_serializer(self.present([*rows]), many=True).data)

    def retrieve(self, request: Request, id: int, board: str | None = None) -> Response:
        row = row_or_404(self.queryset.model, id, board)
        return Response(self.get_serializer(self.present_one(row)).data)
