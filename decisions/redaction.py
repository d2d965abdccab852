"""Hiding keys and passwords in text that is about to be logged or shown."""

import re
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import unquote, urlsplit

HIDDEN = "[hidden]"
# A shorter part, such as the path `/rpc`, is no key, and hiding it would garble other text.
SHORTEST_SECRET = 8


def hide_secrets(text: str, urls: Iterable[str] = (), secrets: Iterable[str] = ()) -> str:
    """The text without any of `secrets`, or any part of `urls` that may be a key. Hosts stay readable."""
    for secret in _longest_first(tuple(urls), tuple(secrets)):
        text = text.replace(secret, HIDDEN)
    return text


@lru_cache(maxsize=32)
def _longest_first(urls: tuple[str, ...], secrets: tuple[str, ...]) -> list[str]:
    """One secret may hold another."""
    found = {secret for secret in secrets if len(secret) >= SHORTEST_SECRET}
    return sorted(found.union(*map(_secret_parts, urls)), key=len, reverse=True)


def _secret_parts(url: str) -> set[str]:
    """Libraries and providers quote a URL whole and in pieces, with and without its percent-encoding."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return {url}
    # A database's path is only its name.
    path = parts.path.strip("/") if parts.scheme.startswith(("http", "ws")) else ""
    values = [pair.split("=", 1)[-1] for pair in parts.query.split("&")]
    pieces = {parts.username or "", parts.password or "", parts.query, *values, path, *re.split("[/=]", path)}
    secrets = {piece for piece in {*pieces, *map(unquote, pieces)} if len(piece) >= SHORTEST_SECRET}
    return secrets | ({f":{parts.password}@"} if parts.password else set())
