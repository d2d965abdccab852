"""Reaching a URL that a stranger gave: a URI from the chain, or a subscriber's webhook."""

import asyncio
import ipaddress
import re
import socket
import ssl
from collections.abc import Awaitable, Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cache, partial
from typing import TypeVar

import httpx

DEADLINE = 10
Answer = TypeVar("Answer")
Resolver = Callable[[str, int], list[str]]
# These carry an IPv4 address inside, which a gateway would connect to: compatible, NAT64, Teredo and 6to4.
_TUNNELS = [ipaddress.ip_network(each) for each in ("::/96", "64:ff9b::/32", "2001::/32", "2002::/16")]


class FetchError(Exception):
    """A URI could not be fetched. `final` means that trying again cannot help.

    The message never holds the server's own text.

    `status` is the HTTP status, when that was the fault.
    """

    def __init__(self, message: str, *, final: bool, status: int | None = None) -> None:
        super().__init__(message)
        self.final, self.status = final, status


@dataclass(frozen=True)
class Fetched:
    body: bytes
    headers: Mapping[str, str]


def resolve(host: str, port: int) -> list[str]:
    return [str(info[4][0]) for info in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        if ip.ipv4_mapped:
            return is_public(str(ip.ipv4_mapped))
        if ip.is_site_local or any(ip in tunnel for tunnel in _TUNNELS):
            return False
    return ip.is_global and not ip.is_multicast and not ip.is_reserved


@cache
def _tls() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def _is_trusted(url: httpx.URL, trusted_origins: Collection[str]) -> bool:
    return f"{url.scheme}://{url.netloc.decode()}" in trusted_origins


def _require_https(url: httpx.URL) -> None:
    if url.scheme != "https" or url.userinfo or not url.host:
        raise FetchError("Only public https addresses are fetched.", final=True)


def _require_public(addresses: Collection[str]) -> None:
    if not all(map(is_public, addresses)):
        raise FetchError("The address is not a public one.", final=True)


def check_url(uri: str, trusted_origins: Collection[str] = ()) -> str:
    """The URL in its normal form, unless it can be refused with no look-up. Connecting checks it again."""
    try:
        url = httpx.URL(uri).copy_with(fragment=None)
        if not _is_trusted(url, trusted_origins):
            _require_https(url)
            if not re.fullmatch(r"([\w-]+\.)+[a-z][\w-]*\.?", url.raw_host.decode()):
                _require_public([url.host])
        if (url.port or 0) > 65_535:
            raise ValueError
    except (httpx.InvalidURL, ValueError):
        raise FetchError("The URI is not a valid address.", final=True) from None
    return str(url)


async def _addresses(url: httpx.URL, trusted: bool, resolver: Resolver) -> list[str]:
    if not trusted:
        _require_https(url)
    addresses = await asyncio.to_thread(resolver, url.raw_host.decode(), url.port or 443)
    if not trusted:
        _require_public(addresses)
    return addresses


def _require_status(response: httpx.Response, *, is_wanted: bool) -> None:
    if response.is_redirect:
        raise FetchError("The address redirects, and redirects are not followed.", final=True)
    if not is_wanted:
        status = response.status_code
        raise FetchError(f"The server answered HTTP {status}.", final=False, status=status)


async def _read(limit: int, response: httpx.Response) -> Fetched:
    _require_status(response, is_wanted=response.status_code == 200)
    body = bytearray()
    # Raw bytes: a body that is compressed although we asked for none is never inflated.
    async for chunk in response.aiter_raw():
        body += chunk
        if len(body) > limit:
            raise FetchError(f"It is larger than {limit:,} bytes.", final=True)
    return Fetched(bytes(body), response.headers)


async def _status(response: httpx.Response) -> int:
    _require_status(response, is_wanted=response.is_success)
    return response.status_code


@dataclass(frozen=True)
class _Request:
    method: str
    uri: str
    body: bytes | None
    headers: Mapping[str, str]


async def _send(
    request: _Request,
    read: Callable[[httpx.Response], Awaitable[Answer]],
    trusted_origins: Collection[str],
    resolver: Resolver,
) -> Answer:
    url = httpx.URL(request.uri)
    headers = {**request.headers, "host": url.netloc.decode(), "accept-encoding": "identity"}
    extensions = {"sni_hostname": url.raw_host.decode()}
    timeout = httpx.Timeout(None, connect=DEADLINE / 3)
    async with httpx.AsyncClient(verify=_tls(), trust_env=False, timeout=timeout) as client:
        for address in await _addresses(url, _is_trusted(url, trusted_origins), resolver):
            # Connecting to the address that was checked leaves no second look-up to answer differently.
            pinned = url.copy_with(host=address)
            try:
                async with client.stream(
                    request.method, pinned, content=request.body, headers=headers, extensions=extensions
                ) as response:
                    return await read(response)
            except (httpx.ConnectError, httpx.ConnectTimeout):
                continue
    raise FetchError("The server could not be reached.", final=False)


def fetch(
    uri: str,
    limit: int,
    *,
    trusted_origins: Collection[str] = (),
    deadline: float = DEADLINE,
    resolver: Resolver = resolve,
) -> Fetched:
    """At most `limit` bytes from a public https address, within `deadline` seconds in all."""
    request = _Request("GET", uri, None, {})
    return _within(deadline, _send(request, partial(_read, limit), trusted_origins, resolver))


def post(
    uri: str,
    body: bytes,
    headers: Mapping[str, str],
    *,
    trusted_origins: Collection[str] = (),
    deadline: float = DEADLINE,
    resolver: Resolver = resolve,
) -> int:
    """POST under the same rules as `fetch`. Returns the 2xx status, and reads none of the answer's body."""
    return _within(deadline, _send(_Request("POST", uri, body, headers), _status, trusted_origins, resolver))


def _within(deadline: float, exchange: Awaitable[Answer]) -> Answer:
    # Not asyncio.run, which would wait past the deadline for a look-up that hangs.
    loop = asyncio.new_event_loop()
    try:
        return loop.run_until_complete(asyncio.wait_for(exchange, deadline))
    except (httpx.InvalidURL, ValueError, OverflowError):
        raise FetchError("The URI is not a valid address.", final=True) from None
    except TimeoutError:
        raise FetchError(f"The server took more than {deadline} seconds.", final=False) from None
    except (httpx.HTTPError, OSError):
        raise FetchError("The server could not be reached.", final=False) from None
    finally:
        loop.run_until_complete(loop.shutdown_asyncgens())
        loop.close()
