"""A contract set over time: its treasury, and the values of its settings."""

import re
from typing import Any

from django.http import StreamingHttpResponse
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from decisions.batches import in_batches
from governance import models
from governance.archive.setting_history import SetBy
from governance.mirror.ledger import entries_of
from governance.models.treasury import EntryKind
from portal.api.queries import NO_SUCH_CURSOR, CursorPages, checked_query, next_url, page_limit
from portal.api.serializers import (
    OF_ITS_SET,
    AddressField,
    BigIntField,
    BoardField,
    CamelCaseSerializer,
    HexField,
    NumberField,
    SummarySerializer,
)
from portal.api.spreadsheets import CSV, csv_download, in_usdg, iso_date, iso_time
from portal.api.viewsets import ViewSet
from portal.presenters.filters import EntryFilter
from portal.presenters.setting_history import SETTINGS, ValuePresenter, present_settings
from portal.presenters.treasury import EntryPresenter, present_treasury
from portal.web.context import cursor_of
from portal.web.lookup import set_number_or_404


@extend_schema_field({"type": "string", "pattern": "^-?[0-9]+$", "format": "int256"})
class ChangeOfBalanceField(BigIntField):
    """An amount in base units, negative for what left the treasury."""


class TreasuryDaySerializer(CamelCaseSerializer):
    starts_at = serializers.IntegerField(help_text="Midnight UTC.")
    amounts = serializers.DictField(child=ChangeOfBalanceField(), help_text="The day's sum of each kind.")
    balance = ChangeOfBalanceField(help_text="At the day's end.")


class RunwaySerializer(CamelCaseSerializer):
    """How long the balance pays for house tasks. A number of days is null where nothing is being spent."""

    daily_cap = BigIntField(allow_null=True, help_text="The most that they may cost in a day.")
    days_at_cap = BigIntField(allow_null=True)
    recent_daily_cost = BigIntField(help_text="Over the last 30 days, less refunds, fees and bonds.")
    days_at_recent_cost = BigIntField(allow_null=True)


class TreasurySerializer(CamelCaseSerializer):
    set = BoardField(source="set_number", help_text=OF_ITS_SET)
    address = AddressField()
    summary = SummarySerializer()
    balance = ChangeOfBalanceField(help_text="The sum of its entries.")
    token_balance = BigIntField(
        source="cursor.token_balance", allow_null=True, help_text="The token's own, or null until it is read."
    )
    adds_up = serializers.BooleanField(allow_null=True, help_text="Whether the two are the same.")
    block = serializers.IntegerField(source="cursor.block", help_text="Both are as of this block.")
    totals = serializers.DictField(child=ChangeOfBalanceField(), help_text="The sum of each kind of entry.")
    runway = RunwaySerializer()
    days = TreasuryDaySerializer(many=True, help_text="Those on which money moved, oldest first.")


class TreasuryEntrySerializer(CamelCaseSerializer):
    id = serializers.IntegerField(source="entry.number", help_text="Its place among its set's entries.")
    set = BoardField(source="entry.set_number", help_text=OF_ITS_SET)
    at = serializers.IntegerField(source="entry.timestamp")
    kind = serializers.ChoiceField(EntryKind.values, source="entry.kind")
    cause = serializers.CharField()
    amount = ChangeOfBalanceField(source="entry.amount")
    balance = ChangeOfBalanceField(source="entry.balance", help_text="After it.")
    counterparty = AddressField(source="entry.counterparty")
    task = NumberField(source="entry.task_id", allow_null=True)
    change = NumberField(source="entry.change_id", allow_null=True)
    cause_set = BoardField(
        source="subject.set_number",
        allow_null=True,
        help_text="The task board of that task's or change's set.",
    )
    block = serializers.IntegerField(source="entry.block")
    transaction = HexField(source="entry.transaction_hash")


@extend_schema(tags=["treasury"])
class TreasuryView(APIView):
    @extend_schema(responses=TreasurySerializer)
    def get(self, request: Request, board: str | None = None) -> Response:
        """A set's treasury: its balance now and by day, and how long it will pay for house tasks."""
        checked_query(request, {})
        presented = present_treasury(set_number_or_404(board), cursor_of(request).now)
        return Response(TreasurySerializer(presented).data)


@extend_schema(tags=["treasury"])
class TreasuryDaysView(APIView):
    @extend_schema(responses=CSV)
    def get(self, request: Request, board: str | None = None) -> StreamingHttpResponse:
        """The balance by day, with the day's sum of each kind, for a spreadsheet. Amounts are in USDG."""
        checked_query(request, {})
        rows = (
            {"day": iso_date(day.starts_at), "balance": in_usdg(day.balance)}
            | {kind: in_usdg(day.amounts.get(kind, 0)) for kind in EntryKind.values}
            for day in present_treasury(set_number_or_404(board), cursor_of(request).now).days
        )
        return csv_download("treasury-days.csv", ("day", *EntryKind.values, "balance"), rows)


@extend_schema(tags=["treasury"], filters=True)
class TreasuryEntriesView(ViewSet):
    queryset = models.TreasuryEntry.objects.all()
    filterset_class = EntryFilter
    serializer_class = TreasuryEntrySerializer
    ordering = ("-id",)

    def get_queryset(self) -> Any:
        return entries_of(set_number_or_404(self.kwargs.get("board")))

    def list(self, request: Request, **path: Any) -> Response:
        """Every movement of a set's treasury, newest first. The amounts add up to its balance."""
        rows = self.paginate_queryset(self.filter_queryset(self.get_queryset())) or []
        return self.get_paginated_response(self.get_serializer([*map(EntryPresenter, rows)], many=True).data)


class TreasuryExportView(TreasuryEntriesView):
    pagination_class = None
    throttle_scope = "export"

    @extend_schema(responses=CSV)
    def as_csv(self, request: Request, **path: Any) -> StreamingHttpResponse:
        """Every matching entry, oldest first, for a spreadsheet. Amounts are in USDG."""
        shape = TreasuryEntrySerializer()
        rows = (
            shape.to_representation(EntryPresenter(entry))
            | {
                "at": iso_time(entry.timestamp),
                "amount": in_usdg(entry.amount),
                "balance": in_usdg(entry.balance),
            }
            for entry in in_batches(self.filter_queryset(self.get_queryset()))
        )
        return csv_download("treasury.csv", list(shape.fields), rows)


@extend_schema_field({"type": ["string", "boolean"]})
class SettingValueField(serializers.ReadOnlyField):
    """A number or an address as a string, or true or false."""


class SettingValueSerializer(CamelCaseSerializer):
    setting = serializers.ChoiceField(list(SETTINGS))
    value = SettingValueField(source="exact")
    shown = serializers.CharField(help_text="In human units.")
    since = serializers.IntegerField(
        source="held.since", allow_null=True, help_text="Null if the contracts began with it unannounced."
    )
    set_by = serializers.ChoiceField([each.value for each in SetBy], source="held.set_by")
    cause = serializers.CharField()
    change = serializers.IntegerField(source="held.change.number", allow_null=True)
    transaction = HexField(source="held.event.transaction_hash", allow_null=True)


_SETTING = {"type": "string", "enum": list(SETTINGS)}


@extend_schema(
    tags=["constitution"],
    parameters=[OpenApiParameter("setting", _SETTING, description="Without it, every setting.")],
)
class SettingHistoryView(ViewSet):
    queryset = models.Event.objects.none()
    serializer_class = SettingValueSerializer
    filter_backends = ()

    def _values(self, board: str | None, paging: tuple[str, ...] = ()) -> list[ValuePresenter]:
        query = checked_query(self.request, {"setting": _SETTING} | {name: {} for name in paging})
        settings = present_settings(set_number_or_404(board), cursor_of(self.request).now)
        wanted = (each for name, each in settings.items() if query.get("setting", name) == name)
        return sorted(
            (value for each in wanted for value in each.values), key=lambda each: each.held.since or 0
        )

    def list(self, request: Request, board: str | None = None) -> Response:
        """Each value that a setting has had, oldest first, with what set it."""
        values, limit = self._values(board, CursorPages.parameters), page_limit(request)
        if not re.fullmatch("[0-9]{0,9}", cursor := request.query_params.get("cursor", "")):
            raise NotFound(NO_SUCH_CURSOR)
        end = int(cursor or 0) + limit
        following = next_url(request, str(end)) if end < len(values) else None
        return Response(
            {"next": following, "results": self.get_serializer(values[end - limit : end], many=True).data}
        )

    @extend_schema(responses=CSV)
    def as_csv(self, request: Request, board: str | None = None) -> StreamingHttpResponse:
        """Each value that a setting has had, oldest first, for a spreadsheet."""
        shape = SettingValueSerializer()
        rows = [
            shape.to_representation(each) | {"since": each.held.since and iso_time(each.held.since)}
            for each in self._values(board)
        ]
        return csv_download("settings.csv", [*shape.fields], rows)
