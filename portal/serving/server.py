"""The ASGI application. A thread is taken only while Django works, and never while a client is waited for.

Django's own ASGI handler would start a thread, with a database connection, for every request in progress.
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from tempfile import SpooledTemporaryFile
from typing import IO, Any, TypeVar, cast

from django.conf import settings
from django.core.handlers.asgi import ASGIRequest
from django.core.handlers.base import BaseHandler
from django.core.signals import request_started
from django.http import HttpRequest, HttpResponse, HttpResponseBase

from portal.serving.lanes import Lane, Turns, lane_of
from portal.serving.page_cache import PageCache
from portal.serving.worker import PATIENCE_SECONDS
from portal.web.errors import error_page
from portal.web.throttling import client_of, declared_length, longest_body

Receive = Callable[[], Awaitable[Mapping[str, Any]]]
Send = Callable[[Mapping[str, Any]], Awaitable[None]]
Result = TypeVar("Result")

LONGEST_URL = 4_094
BODY_IN_MEMORY = 128 * 1024


class ClientGone(Exception):
    """The client has closed its connection, so nothing more is done for its request."""


class Server:
    """Serves a Django handler whose middleware is synchronous."""

    def __init__(self, django: BaseHandler) -> None:
        self._django, self.cache = django, PageCache()
        self._lanes = {lane: Turns(*lane.value) for lane in Lane}
        self._threads = ThreadPoolExecutor(sum(lane.value[0] for lane in Lane), "web")
        # These are received to the disk, which they must not fill.
        self._large_bodies = Turns(in_all=8, each=1)

    async def __call__(self, scope: Mapping[str, Any], receive: Receive, send: Send) -> None:
        with SpooledTemporaryFile(BODY_IN_MEMORY) as body, suppress(ClientGone, TimeoutError):
            request = ASGIRequest(scope, body)
            if page := self.cache.get(request):
                await _send_whole(page, send)
                return
            client, length = client_of(request), declared_length(request)
            # Django refuses a longer one by its declared length.
            length = length if length <= longest_body(request) else 0
            is_large = length > settings.DATA_UPLOAD_MAX_MEMORY_SIZE
            async with self._large_bodies.take(client) if is_large else nullcontext():
                try:
                    await _receive_body(body, length, receive)
                except TimeoutError:
                    await _send_whole(HttpResponse(status=408, headers={"Connection": "close"}), send)
                    return
                gone = asyncio.create_task(_disconnection(receive))
                try:
                    await self._answer(request, client, gone, send)
                finally:
                    gone.cancel()

    async def _answer(self, request: HttpRequest, client: str, gone: asyncio.Task[None], send: Send) -> None:
        async def on_a_thread(work: Callable[[], Result]) -> Result:
            if gone.done():
                raise ClientGone
            return await asyncio.wrap_future(self._threads.submit(work))

        async with self._lanes[lane_of(request.path)].take(client):
            response = await self.cache.get_or_make(request, lambda: on_a_thread(lambda: self._run(request)))
        if not response.streaming:
            await _send_whole(response, send)
            return
        # Each piece takes a turn of its own, and only once the client has read those before it.
        pieces: Iterator[bytes] = iter(cast(Iterable[bytes], response))
        try:
            await _send_head(response, send)
            while True:
                async with self._lanes[Lane.DEAR].take(client):
                    piece = await on_a_thread(lambda: next(pieces, None))
                await _send_body(piece or b"", send, more=piece is not None)
                if piece is None:
                    return
        finally:
            self._threads.submit(response.close)

    def _run(self, request: HttpRequest) -> HttpResponseBase:
        """What Django's WSGI handler does. A stream is left open, unless it is a file of a known length."""
        if len(request.path) + len(request.META["QUERY_STRING"]) > LONGEST_URL:
            return error_page(request, 414, "That address is too long", "Shorten it, and try again.")
        request_started.send(sender=type(self))
        response = self._django.get_response(request)
        if response.streaming and "Content-Length" not in response:
            return response
        try:
            return _read_whole(response) if response.streaming else response
        finally:
            response.close()


def _read_whole(file: HttpResponseBase) -> HttpResponse:
    return HttpResponse(b"".join(cast(Iterable[bytes], file)), status=file.status_code, headers=file.headers)


async def _receive_body(body: IO[bytes], length: int, receive: Receive) -> None:
    """As under WSGI, a request that declares no length has no body."""
    while body.tell() < length:
        message = await asyncio.wait_for(receive(), PATIENCE_SECONDS)
        if message["type"] == "http.disconnect":
            raise ClientGone
        body.write(message["body"][: length - body.tell()])
        if not message["more_body"]:
            break
    body.seek(0)


async def _disconnection(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass


async def _send_head(response: HttpResponseBase, send: Send) -> None:
    cookies = [("Set-Cookie", cookie.OutputString()) for cookie in response.cookies.values()]
    headers = [(name.encode(), value.encode("latin-1")) for name, value in (*response.items(), *cookies)]
    await send({"type": "http.response.start", "status": response.status_code, "headers": headers})


async def _send_body(body: bytes, send: Send, *, more: bool = False) -> None:
    async with asyncio.timeout(PATIENCE_SECONDS):
        await send({"type": "http.response.body", "body": body, "more_body": more})


async def _send_whole(response: HttpResponseBase, send: Send) -> None:
    await _send_head(response, send)
    await _send_body(cast(HttpResponse, response).content, send)
