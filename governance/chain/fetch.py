"""Fetching a URI that came from the chain, and so from anyone."""

import asyncio
import ipaddress
import socket
import ssl
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cache

import httpx

DEADLINE = 10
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


async def _addresses(url: httpx.URL, trusted: bool, resolver: Resolver) -> list[str]:
    if not trusted and (url.scheme != "https" or url.userinfo or not url.host):
        raise FetchError("Only public https addresses are fetched.", final=True)
    addresses = await asyncio.to_thread(resolver, url.raw_host.decode(), url.port or 443)
    if not trusted and not all(map(is_public, addresses)):
        raise FetchError("The address is not a public one.", final=True)
    return addresses


async def _read(response: httpx.Response, limit: int) -> Fetched:
    if response.is_redirect:
        raise FetchError("The address redirects, and redirects are not followed.", final=True)
    if response.status_code != 200:
        status = response.status_code
        raise FetchError(f"The server answered HTTP {status}.", final=False, status=status)
    body = bytearray()
    # Raw bytes: a body that is compressed although we asked for none is never inflated.
    async for chunk in response.aiter_raw():
        body += chunk
        if len(body) > limit:
            raise FetchError(f"It is larger than {limit:,} bytes.", final=True)
    return Fetched(bytes(body), response.headers)


async def _get(url: httpx.URL, limit: int, trusted: bool, resolver: Resolver) -> Fetched:
    headers = {"host": url.netloc.decode(), "accept-encoding": "identity"}
    extensions = {"sni_hostname": url.raw_host.decode()}
    timeout = httpx.Timeout(None, connect=DEADLINE / 3)
    async with httpx.AsyncClient(verify=_tls(), trust_env=False, timeout=timeout) as client:
        for address in await _addresses(url, trusted, resolver):
            # Connecting to the address that was checked leaves no second look-up to answer differently.
            pinned = url.copy_with(host=address)
            try:
                async with client.stream("GET", pinned, headers=headers, extensions=extensions) as response:
                    return await _read(response, limit)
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
    # Not asyncio.run, which would wait past the deadline for a look-up that hangs.
    loop = asyncio.new_event_loop()
    try:
        url = httpx.URL(uri)
        trusted = f"{url.scheme}://{url.netloc.decode()}" in trusted_origins
        return loop.run_until_complete(asyncio.wait_for(_get(url, limit, trusted, resolver), deadline))
    except (httpx.InvalidURL, ValueError, OverflowError):
        raise FetchError("The URI is not a valid address.", final=True) from None
    except TimeoutError:
        raise FetchError(f"The server took more than {deadline} seconds.", final=False) from None
    except (httpx.HTTPError, OSError):
        raise FetchError("The server could not be reached.", final=False) from None
    finally:
        loop.run_until_complete(loop.shutdown_asyncgens())
        loop.close()
