"""A portal's HTTP API, as the client calls it. Nothing that it answers is signed without a check."""

import json
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar
from urllib.parse import urljoin

import httpx
import msgspec

from decisions.backoff import backoff
from decisions.text import well_formed

Json = dict[str, Any]
Shape = TypeVar("Shape")

_TIMEOUT = 60
_RETRIES = 3
_LONGEST_WAIT = 60


class ClientError(Exception):
    """The client did not do what was asked. The message says why, for the person who asked."""


class InvalidRequest(ClientError):
    """What the client was given cannot be used."""


class UnsafePlan(ClientError):
    """The portal asked for something other than what the user did. None of it was signed."""


class PortalRefusal(ClientError):
    """The portal's own refusal, with its HTTP status."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class OfferedStep(msgspec.Struct):
    transaction: dict[str, str]


class OfferedMessage(msgspec.Struct):
    message: str


class OfferedPlan(msgspec.Struct, rename="camel"):
    """A plan as the portal gives it, before it is checked."""

    description: str
    steps: list[OfferedStep]
    warnings: list[str] = []
    sign_first: OfferedMessage | None = None


class ActionField(msgspec.Struct):
    name: str
    type: str
    required: bool
    help: str


class ListedAction(msgspec.Struct):
    """An entry in the portal's list of actions."""

    name: str
    title: str
    help: str
    inputs: list[ActionField]


def base_url(text: str) -> str:
    try:
        url = httpx.URL(text.strip())
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise InvalidRequest("A portal's address starts with http:// or https://.")
    return str(url).rstrip("/")


@dataclass(frozen=True)
class Portal:
    """Paths are under `/api/v1/`. Any request can be repeated, so one that fails is tried again."""

    url: str

    def get(self, path: str, query: Mapping[str, Any] | None = None) -> Json:
        return self._json("GET", path, params=query)

    def lines(self, path: str) -> Iterator[Json]:
        """The objects of a JSON Lines export, as they arrive."""
        with self._response("GET", path) as response:
            # `iter_lines` also splits at U+2028, which the exports escape.
            yield from (self._parse(line) for line in response.iter_lines() if line)

    def actions(self) -> dict[str, ListedAction]:
        listed = self._as(list[ListedAction], self.get("transactions/").get("actions"))
        return {action.name: action for action in listed}

    def plan(self, action: str, body: Json) -> OfferedPlan:
        return self._as(OfferedPlan, self._json("POST", f"transactions/{action}/", content=json.dumps(body)))

    def upload_sealed(self, task: int, text: str, signature: str) -> None:
        body = {"task": str(task), "text": text, "signature": signature}
        self._json("POST", "/sealed", content=json.dumps(body))

    def _json(self, method: str, path: str, **request: Any) -> Json:
        with self._response(method, path, **request) as response:
            response.read()
            return self._parse(response.text)

    def _parse(self, text: str) -> Json:
        try:
            # Text from the chain may hold half a surrogate pair, which cannot be printed or saved.
            return self._as(Json, json.loads(well_formed(json.dumps(json.loads(text), ensure_ascii=False))))
        except (ValueError, RecursionError):
            raise InvalidRequest(f"{self.url} does not answer as a portal does.") from None

    def _as(self, kind: type[Shape], value: object) -> Shape:
        try:
            return msgspec.convert(value, kind)
        except msgspec.ValidationError as error:
            raise InvalidRequest(f"{self.url} does not answer as a portal does: {error}.") from None

    @contextmanager
    def _response(self, method: str, path: str, **request: Any) -> Iterator[httpx.Response]:
        try:
            with httpx.Client(timeout=_TIMEOUT, headers={"content-type": "application/json"}) as http:
                built = http.build_request(method, self.url + urljoin("/api/v1/", path), **request)
                with closing(_send(http, built)) as response:
                    if response.status_code != 200:
                        raise _refusal(response)
                    yield response
        except httpx.HTTPError as error:
            raise ClientError(f"The portal did not answer ({type(error).__name__}).") from None


def _send(http: httpx.Client, request: httpx.Request) -> httpx.Response:
    for retries in range(_RETRIES):
        wait = backoff(retries, first=0.25, longest=_LONGEST_WAIT)
        try:
            response = http.send(request, stream=True)
        except httpx.TransportError:
            pass
        else:
            if response.status_code not in (429, 502, 503, 504):
                return response
            response.close()
            if (asked := response.headers.get("retry-after", "")).isdecimal():
                wait = min(int(asked), _LONGEST_WAIT)
        time.sleep(wait)
    return http.send(request, stream=True)


def _refusal(response: httpx.Response) -> PortalRefusal:
    try:
        message = str(json.loads(response.read())["error"])[:2_000]
    except (ValueError, KeyError, TypeError):
        message = f"The portal answered HTTP {response.status_code}."
    return PortalRefusal(well_formed(message), response.status_code)
