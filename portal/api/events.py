"""The feed of events, for programs that follow an address, a task or a kind of event."""

from typing import Any

from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from governance.chain.units import UnitError, checksum, parse_address
from governance.feed import EVENT_KINDS, entries_after
from governance.models import FeedEntry, Task
from governance.models.sets import NUMBER_BITS, row_id
from portal.api.errors import Conflict
from portal.api.queries import DEFAULT_LIMIT, MAX_LIMIT, checked_query, next_url, page_limit
from portal.api.serializers import ADDRESS, BoardField, CamelCaseSerializer, HexField
from portal.web.lookup import set_number_or_404

_PARAMETERS: dict[str, tuple[dict[str, Any], str]] = {
    "after": ({"type": "string"}, "A page's or an event's `cursor`. `0` is the start, and `now` the end."),
    "address": (ADDRESS, "Only events of its tasks, hires, stake, proposals, payments and seats."),
    "task": ({"type": "integer", "minimum": 1, "maximum": 2**NUMBER_BITS - 1}, "Only that task's events."),
    "set": (ADDRESS, "The task board of `task`, if it is not in the active set."),
    "kind": ({"type": "string", "enum": EVENT_KINDS}, "Only events of that name."),
    "limit": ({"type": "integer", "minimum": 1, "maximum": MAX_LIMIT, "default": DEFAULT_LIMIT}, "Per page."),
}


def number_in(about: str, kind: str) -> int | None:
    """The id on chain in an `about` of that kind."""
    return int(about.partition(":")[2]) % (1 << NUMBER_BITS) if about.startswith(f"{kind}:") else None


class FeedEventSerializer(CamelCaseSerializer):
    """A contract's event, or word that a reorg took one back."""

    cursor = serializers.CharField(source="id")
    kind = serializers.CharField(help_text="The event's name in its contract's ABI.")
    removed = serializers.BooleanField(source="takes_back", help_text="True if it takes an event back.")
    takes_back = serializers.CharField(allow_null=True, help_text="That event's cursor.")
    contract = serializers.CharField()
    set = BoardField(source="set_number")
    task = serializers.SerializerMethodField()
    proposal = serializers.SerializerMethodField()
    change = serializers.SerializerMethodField()
    addresses = serializers.SerializerMethodField(help_text="Those that the filter `address` finds it by.")
    block = serializers.IntegerField()
    timestamp = serializers.IntegerField()
    transaction = HexField(source="transaction_hash", allow_null=True, help_text="Null for a delivery.")
    args = serializers.DictField(help_text="Integers are strings. Text, calldata and results are left out.")

    def to_representation(self, instance: FeedEntry) -> dict[str, Any]:
        return {**super().to_representation(instance), "removed": instance.takes_back is not None}

    def get_task(self, entry: FeedEntry) -> int | None:
        return number_in(entry.about, "task")

    def get_proposal(self, entry: FeedEntry) -> int | None:
        return number_in(entry.about, "proposal")

    def get_change(self, entry: FeedEntry) -> int | None:
        return number_in(entry.about, "change")

    def get_addresses(self, entry: FeedEntry) -> list[str]:
        return [checksum(each) for each in dict.fromkeys((entry.party, entry.other_party)) if each]


class FeedPageSerializer(CamelCaseSerializer):
    cursor = serializers.CharField(help_text="Keep it, and send it as `after` to hear what follows.")
    next = serializers.CharField(allow_null=True, help_text="The next page, or null if there is none yet.")
    results = FeedEventSerializer(many=True)


def _after(typed: str) -> int:
    last = FeedEntry.last_id()
    if typed == "now":
        return last
    if typed.isascii() and typed.isdecimal() and len(typed) < 20 and int(typed) <= last:
        return int(typed)
    raise NotFound("This portal gave no such cursor. Send a page's `cursor`, or 0 for the start.")


def _filters(query: dict[str, str]) -> dict[str, str]:
    filters = {"kind": query.get("kind", "")}
    set_number = set_number_or_404(query.get("set"))
    if "task" in query:
        try:
            number = serializers.IntegerField(min_value=1, max_value=2**NUMBER_BITS - 1).run_validation(
                query["task"]
            )
        except serializers.ValidationError:
            raise serializers.ValidationError({"task": "This must be a task's id."}) from None
        filters["about"] = f"{Task.KIND}:{row_id(set_number, number)}"
    elif "set" in query:
        raise Conflict({"set": "It says which set `task` is in, so give that too."})
    if "address" in query:
        try:
            filters["address"] = parse_address(query["address"])
        except UnitError as error:
            raise Conflict({"address": str(error)}) from None
    return filters


class Events(APIView):
    """What has happened on chain, oldest first. A cursor holds through any reorg or rebuild."""

    @extend_schema(
        operation_id="events_list",
        parameters=[
            OpenApiParameter(name, each[0], description=each[1]) for name, each in _PARAMETERS.items()
        ],
        responses=FeedPageSerializer,
    )
    def get(self, request: Request) -> Response:
        # A query holds only strings, so the integers are checked as they are read.
        schemas = {name: each if each["type"] == "string" else {} for name, (each, _) in _PARAMETERS.items()}
        query = checked_query(request, schemas)
        limit, filters = page_limit(request), _filters(query)
        after = _after(query.get("after", "0"))
        found = entries_after(after, limit + 1, **filters)
        entries = found[:limit]
        cursor = str(entries[-1].id if entries else after)
        following = next_url(request, cursor, "after") if len(found) > limit else None
        return Response(FeedPageSerializer({"cursor": cursor, "next": following, "results": entries}).data)
