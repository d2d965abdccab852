"""The web server under `up`, with no proxy: what others get while one client floods it, and page loads."""

import asyncio
import itertools
import json
import socket
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from functools import partial

import httpx

from benchmarks import seeding
from benchmarks.measurement import Measurement, percentile
from benchmarks.rig import EMBEDDED, Rig, rig, sized
from benchmarks.start.up import megabytes
from decisions.documents.result import result_hash, upload_message
from governance.chain.signing import Signer
from tests.support import uploads

TASKS, SECONDS, VISITORS = sized(1_000), sized(6), 32
PAGES = ("/", "/tasks/", "/tasks/7/", "/decisions/", "/decisions/7/", "/workers/", "/changes/", "/proposals/")
Flood = Callable[[httpx.AsyncClient], Awaitable[object]]
_unique = itertools.count()


def _client(running: Rig, number: int) -> httpx.AsyncClient:
    """Each has a loopback address of its own, and so its own rate limits."""
    limits = httpx.Limits(max_connections=None)
    transport = httpx.AsyncHTTPTransport(local_address=f"127.0.0.{number}", limits=limits)
    return httpx.AsyncClient(base_url=running.product.url, transport=transport, timeout=120, trust_env=False)


async def _previews(client: httpx.AsyncClient) -> None:
    async def preview() -> None:
        fields = {f"f{n}": {"type": "string", "pattern": f"^a{n}"} for n in range(150)}
        schema = json.dumps({"title": str(next(_unique)), "properties": fields}, separators=(",", ":"))
        task = {"title": "A form", "brief": f"```json schema\n{schema}\n```", "levels": "Right\nWrong"}
        terms = {"paidLevels": 1, "bounty": "2 USDG", "duration": "1 day", "from": "0x" + "11" * 20}
        reply = await client.post("/api/v1/transactions/post/", json=task | terms)
        # The sender has no money, which is found only after the brief has been tried.
        assert "USDG" in reply.json()["error"], reply.text

    await asyncio.gather(*(preview() for _ in range(40)))


async def _exports(client: httpx.AsyncClient) -> None:
    for reply in await asyncio.gather(*(client.get("/api/v1/decisions.jsonl") for _ in range(20))):
        reply.raise_for_status()


async def _long_lists(client: httpx.AsyncClient) -> None:
    async def read() -> None:
        while True:
            (await client.get("/api/v1/decisions/?limit=200")).raise_for_status()

    await asyncio.gather(*(read() for _ in range(32)))


async def _half_sent(client: httpx.AsyncClient) -> None:
    head = b"POST /results HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n"
    address = ("127.0.0.1", client.base_url.port or 0)
    links = [socket.create_connection(address, source_address=("127.0.0.99", 0)) for _ in range(200)]
    try:
        for number, link in enumerate(links):
            link.sendall(head + b"\r\n{" * (number % 2))
        await asyncio.Event().wait()
    finally:
        for link in links:
            link.close()


async def _everything(client: httpx.AsyncClient) -> None:
    await asyncio.gather(*(flood(client) for flood in (_previews, _exports, _long_lists, _half_sent)))


FLOODS: dict[str, Flood] = {
    "nothing": lambda client: asyncio.Event().wait(),
    "40 previews of a large schema": _previews,
    "20 exports": _exports,
    "32 long lists at a time": _long_lists,
    "200 half-sent requests": _half_sent,
    "all of those at once": _everything,
}


async def _beside(flood: Flood, running: Rig, number: int, upload: dict[str, str]) -> dict[str, list[float]]:
    """Another client's times, for as long as the flood lasts, up to `SECONDS`."""
    async with _client(running, 10 + number) as flooder, _client(running, 50 + number) as other:
        probes = {
            "/health": partial(other.get, "/health"),
            "an upload": partial(other.post, "/results", json=upload),
            "the desk": partial(other.get, "/guardian/"),
        }
        times: dict[str, list[float]] = {name: [] for name in probes}
        flooding, end = asyncio.ensure_future(flood(flooder)), time.monotonic() + SECONDS
        while not flooding.done() and time.monotonic() < end:
            for name, probe in probes.items():
                await asyncio.sleep(0.02)
                started = time.monotonic()
                (await probe()).raise_for_status()
                times[name].append(time.monotonic() - started)
        flooding.cancel()
        with suppress(asyncio.CancelledError):
            await flooding
    return times


async def _page_loads(port: int) -> float:
    """On bare sockets, since an HTTP client in Python would be slower than the server."""
    end = time.monotonic() + SECONDS

    async def visit(number: int) -> int:
        reader, writer = await asyncio.open_connection("127.0.0.1", port, local_addr=(f"127.0.1.{number}", 0))
        loads = 0
        while time.monotonic() < end:
            path = PAGES[(number + loads) % len(PAGES)]
            writer.write(f"GET {path} HTTP/1.1\r\nHost: localhost\r\nAccept-Encoding: gzip\r\n\r\n".encode())
            head = (await reader.readuntil(b"\r\n\r\n")).lower()
            assert head.startswith(b"http/1.1 200"), head
            await reader.readexactly(int(head.split(b"content-length:")[1].split()[0]))
            loads += 1
        writer.close()
        return loads

    return sum(await asyncio.gather(*map(visit, range(1, VISITORS + 1)))) / SECONDS


def measure() -> Iterator[Measurement]:
    with rig(EMBEDDED) as running:
        market, product = running.market, running.product
        seeding.hired_tasks(market, TASKS)
        task = uploads.hired(market)
        message = upload_message(market.network.chain_id, market.board.address, task, result_hash("13"))
        signature = Signer(market.keys[market.worker]).sign_message(message)
        seeding.start_on_seeded_hires(product, TASKS + 1)
        for number, (name, flood) in enumerate(FLOODS.items()):
            upload = {"task": str(task), "text": "13", "signature": signature}
            for probe, times in asyncio.run(_beside(flood, running, number, upload)).items():
                yield Measurement(f"{probe} beside {name}, p95 (s)", percentile(times, 95), at_most=0.25)
        loads = asyncio.run(_page_loads(product.port))
        yield Measurement("anonymous page loads a second", loads, at_least=1_000)
        yield Measurement("memory of `up` after all that (MB)", megabytes(product))
