"""The public reads. Each calls the API's own view as an anonymous reader, whatever token the server has."""

import json
from collections.abc import Callable
from typing import Annotated, Any
from urllib.parse import parse_qs, urlencode, urlsplit

from django.contrib.auth.models import AnonymousUser
from django.http import HttpRequest, QueryDict
from django.urls import Resolver404, resolve
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import Field

from decisions.text import well_formed
from portal.api.queries import MAX_LIMIT, StrictFilters

Json = dict[str, Any]
Board = Annotated[str, Field(pattern="^(0x[0-9a-fA-F]{40})?$", description="A contract set's task board.")]
Id = Annotated[int | str, Field(description="Its id. For a worker, an address or a house model's name.")]

COLLECTIONS = ("task", "worker", "proposal", "application", "change", "decision")


def _read(path: str, query: Json | None = None) -> Json:
    request = HttpRequest()
    request.method, request.path, request.user = "GET", f"/api/v1/{path}/", AnonymousUser()
    request.META = {"HTTP_HOST": "localhost"}
    request.GET = QueryDict(urlencode(query or {}))
    try:
        view, args, kwargs = resolve(request.path)
    except Resolver404:
        raise ToolError("There is no such thing.") from None
    response = view(request, *args, **kwargs)
    if hasattr(response, "render"):
        response.render()
    # Text from the chain may hold half a surrogate pair, which the SDK cannot send.
    body: Json = json.loads(well_formed(json.dumps(json.loads(response.content), ensure_ascii=False)))
    if response.status_code != 200:
        raise ToolError(body["error"])
    return body


def _path(noun: str, board: str) -> str:
    return f"sets/{board}/{noun}s" if board else f"{noun}s"


def _filters(noun: str) -> str:
    view = resolve(f"/api/v1/{noun}s/").func.cls  # type: ignore[attr-defined]
    return "; ".join(
        f"{each['name']} ({', '.join(map(str, each['schema'].get('enum', []))) or each['description']})"
        for each in StrictFilters().get_schema_operation_parameters(view)
    )


def _collection(noun: str) -> list[Callable[..., Json]]:
    def listing(
        filters: dict[str, str | int | bool] | None = None,
        limit: Annotated[int, Field(ge=1, le=MAX_LIMIT)] = 20,
        cursor: Annotated[str, Field(description="The `next_cursor` of the page before.")] = "",
        board: Board = "",
    ) -> Json:
        query = {
            name: value if isinstance(value, str) else json.dumps(value)
            for name, value in (filters or {}).items()
        }
        page = _read(_path(noun, board), {**query, "limit": limit, "cursor": cursor})
        following = parse_qs(urlsplit(page["next"]).query)["cursor"][0] if page["next"] else None
        return {"results": page["results"], "next_cursor": following}

    def getting(id: Id, board: Board = "") -> Json:
        if not str(id).isalnum():
            raise ToolError(f"That is not the id of a {noun}.")
        return _read(f"{_path(noun, board)}/{id}")

    listing.__name__, getting.__name__ = f"list_{noun}s", f"get_{noun}"
    listing.__doc__ = f"A page of {noun}s. Filters: {_filters(noun) or 'none'}."
    getting.__doc__ = f"One {noun} in full, from the active contract set unless `board` names another."
    return [listing, getting]


def search(query: str) -> Json:
    """Find things by an id, a hash, an address or words."""
    return _read("search", {"q": query})


def list_events(
    after: Annotated[str, Field(description="The `cursor` of the page before, `0` or `now`.")] = "0",
    filters: dict[str, str | int] | None = None,
) -> Json:
    """What has happened on chain, oldest first. Filters: address, task, set, kind (such as BountyPaid)."""
    page = _read("events", {**(filters or {}), "after": after})
    return {"results": page["results"], "cursor": page["cursor"], "has_more": bool(page["next"])}


def get_constitution() -> Json:
    """The rules under which Jev decides changes."""
    return _read("constitution")


def get_settings(board: Board = "") -> Json:
    """The contracts' live settings."""
    return _read(f"sets/{board}/settings" if board else "settings")


def get_totals() -> Json:
    """The network's totals."""
    return _read("totals")


def get_guardian() -> Json:
    """The queued changes that the guardian can still veto."""
    return _read("guardian")


def get_judge_quality() -> Json:
    """How each judge has done on chain, and the latest published reports on labelled work."""
    return {**_read("quality"), "reports": _read("quality/reports", {"limit": 3})["results"]}


def read_tools() -> list[Callable[..., Json]]:
    singles = [
        search,
        list_events,
        get_constitution,
        get_settings,
        get_totals,
        get_guardian,
        get_judge_quality,
    ]
    return [*(tool for noun in COLLECTIONS for tool in _collection(noun)), *singles]  # type: ignore[list-item]
