from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from portal.api.errors import Conflict
from portal.api.fields import Output, Prose
from portal.api.filtering import checked_query
from portal.api.paging import NO_SUCH_CURSOR, next_url
from portal.search.finding import QueryError, search

_PARAMETERS = {"q": "An id, a hash, an address or words.", "cursor": "From a page's `next`."}


class Hit(Output):
    kind = serializers.CharField()
    name = serializers.CharField(source="label")
    title = Prose(help_text="Its poster's or proposer's own words.")
    detail = Prose()
    page = serializers.CharField(source="url", help_text="The same path under `/api/v1` gives it as JSON.")


class Hits(Output):
    next = Prose(help_text="Searches further back. A page may be empty and still have one.")
    results = Hit(many=True)


class Search(APIView):
    """Tasks, workers, proposals, changes and decisions, newest first. Delivered work is never searched."""

    @extend_schema(
        responses=Hits,
        parameters=[
            OpenApiParameter(name, required=name == "q", description=text)
            for name, text in _PARAMETERS.items()
        ],
    )
    def get(self, request: Request) -> Response:
        query = checked_query(request, {name: {} for name in _PARAMETERS}, required=["q"])
        cursor = query.get("cursor", "")
        if cursor and not (cursor.isdecimal() and len(cursor) <= 18):
            raise NotFound(NO_SUCH_CURSOR)
        try:
            found = search(query["q"], int(cursor) if cursor else None)
        except QueryError as error:
            raise Conflict({"q": str(error)}) from error
        following = None if found.older is None else next_url(request, str(found.older))
        return Response(Hits({"next": following, "results": found.hits}).data)
