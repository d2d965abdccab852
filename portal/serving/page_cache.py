"""Pages that visitors with no cookies share. None is served more than a second after it was begun."""

import time
from asyncio import Event
from collections.abc import Awaitable, Callable, Hashable

from django.http import HttpRequest, HttpResponseBase

# Every header that a page may depend on, beside those of htmx.
_HEADERS = ("HTTP_HOST", "HTTP_X_FORWARDED_PROTO", "HTTP_ACCEPT_ENCODING")


def _key(request: HttpRequest) -> Hashable | None:
    """Programs read what they have just written, so the API is never shared."""
    meta = request.META
    is_anonymous = "HTTP_COOKIE" not in meta and "HTTP_AUTHORIZATION" not in meta
    if request.method != "GET" or not is_anonymous or request.path.startswith("/api/"):
        return None
    htmx = sorted(item for item in meta.items() if item[0].startswith("HTTP_HX_"))
    return request.path, meta["QUERY_STRING"], *map(meta.get, _HEADERS), *htmx


def _may_share(response: HttpResponseBase) -> bool:
    """A view opts out with `never_cache`, as the desk, `/status/` and `/health` do."""
    is_page = response.get("Content-Type", "").startswith("text/html") and not response.streaming
    is_own = response.cookies or "no-store" in response.get("Cache-Control", "")
    return response.status_code == 200 and is_page and not is_own


class PageCache:
    """It is emptied as each second ends, so it holds no more than one second's work can make."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock, self._second = clock, 0
        self._pages: dict[Hashable, HttpResponseBase] = {}
        self._being_made: dict[Hashable, Event] = {}

    def _this_second(self) -> dict[Hashable, HttpResponseBase]:
        if (second := int(self._clock())) != self._second:
            self._second, self._pages = second, {}
        return self._pages

    def get(self, request: HttpRequest) -> HttpResponseBase | None:
        return self._this_second().get(_key(request))

    async def get_or_make(
        self, request: HttpRequest, make: Callable[[], Awaitable[HttpResponseBase]]
    ) -> HttpResponseBase:
        """Visitors who ask while a page is being made wait for that one."""
        if (key := _key(request)) is None:
            return await make()
        if made := self._being_made.get(key):
            await made.wait()
        pages = self._this_second()
        if key in pages:
            return pages[key]
        made = self._being_made[key] = Event()
        try:
            if _may_share(response := await make()):
                pages[key] = response
            return response
        finally:
            made.set()
            self._being_made.pop(key, None)
