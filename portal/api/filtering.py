from typing import TYPE_CHECKING, Any

from django.db.models import QuerySet
from django_filters.rest_framework import DjangoFilterBackend
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request

from portal.api.paging import CursorPages

if TYPE_CHECKING:
    from rest_framework.views import APIView


class StrictFilters(DjangoFilterBackend):  # type: ignore[misc]
    """Refuses a filter that is misspelt, empty or given twice. Ignoring it would answer another question."""

    def filter_queryset(self, request: Request, queryset: QuerySet[Any], view: "APIView") -> Any:
        if filters := self.get_filterset_class(view, queryset):
            known = [
                *filters.base_filters,
                *(CursorPages.parameters if getattr(view, "paginator", None) else ()),
            ]
            for name, values in request.query_params.lists():
                if name not in known:
                    raise ValidationError({name: f"There is no such parameter. Use {', '.join(known)}."})
                if name != "cursor" and (len(values) > 1 or not values[0]):
                    raise ValidationError({name: "Give one value, or leave the parameter out."})
        return super().filter_queryset(request, queryset, view)
