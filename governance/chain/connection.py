"""JSON-RPC over HTTP to a node that may limit its rate, cap its batches or drop a connection.

Every node call in the project passes through here. Errors never hold the URL, which may hold a key.
"""

import re
import time
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

import httpx
import msgspec

from decisions.redaction import hide_secrets
from governance.chain.pacing import Pacer, current_priority
from governance.chain.reverts import Revert

LOOPBACK = ("127.0.0.1", "localhost", "::1")
RETRY_PAUSES = (0.05, 0.25)
PAGE_TIMEOUT = 5

Request = tuple[str, Sequence[Any]]
"""A method and its parameters."""

_RATE = re.compile(r"rate.?limit|too many requests|request limit|per second", re.I)
_PRUNED = re.compile(r"metadata is not found|historical state|missing trie node|archive|pruned", re.I)
_BATCH = re.compile(r"batch(?:\D*(\d+))?", re.I)
# go-ethereum's answers to the calls of a batch that it did not get to.
_TIMED_OUT, _RESPONSE_TOO_LARGE = -32002, -32003


class NodeError(Exception):
    """The node did not give what was asked."""


class Unreachable(NodeError):
    """No reply came, so the node may or may not have acted."""


class RateLimited(NodeError):
    """The call's turn did not come in time, or the node went on asking us to wait."""

    def __init__(self, retry_after: float = 0) -> None:
        super().__init__("The node asks us to slow down.")
        self.retry_after = retry_after


class Refused(NodeError):
    """The node answered with an error."""


class Pruned(Refused):
    """The node no longer has the state of that block."""


class _BatchRefused(Refused):
    """The batch was too long for the node, which may have said how long one can be."""

    def __init__(self, message: str, cap: int | None = None) -> None:
        super().__init__(message)
        self.cap = cap


class _NotReached(Refused):
    """The node ran out of time or room before it came to this call."""


class _Reply(msgspec.Struct):
    id: int | None = None
    result: msgspec.Raw = msgspec.Raw(b"null")
    error: Any = None


def _revert_data(data: Any) -> bytes:
    """Some nodes nest it or put a word before it. Some write no data as `0x0`."""
    if isinstance(data, dict):
        return _revert_data(data.get("data"))
    found = re.fullmatch(r"(?:Reverted )?0x([0-9a-fA-F]*)", data) if isinstance(data, str) else None
    return bytes.fromhex(found[1]) if found and len(found[1]) % 2 == 0 else b""


def _is_repeatable(method: str) -> bool:
    """Whether doing it twice does no harm. A signed transaction can only be mined once."""
    return method.startswith("eth_") and method != "eth_sendTransaction"


class Connection:
    """The HTTP connection to one node, which paces, batches and retries calls. Threads may share it."""

    def __init__(self, url: str, timeout: float) -> None:
        self._url, self._timeout = url, timeout
        self.pacer = Pacer(url)
        self.is_local = urlsplit(url).hostname in LOOPBACK
        # A proxy named in the environment cannot reach a node on this machine.
        self._http = httpx.Client(headers={"content-type": "application/json"}, trust_env=not self.is_local)

    def request(self, method: str, params: Sequence[Any], kind: Any = Any) -> Any:
        """The result, decoded as `kind`. Raises `Revert` or `NodeError`."""
        (result,) = self.batch([(method, params)], kind)
        if isinstance(result, Exception):
            raise result
        return result

    def batch(self, requests: Sequence[Request], kind: Any = Any) -> list[Any]:
        """Each request's result or, in its place, the `Revert` or `NodeError` that it came to.

        They go in order, in as many batches as the node needs. Whatever it puts off is asked again, until the
        caller's patience has passed with no answer.
        """
        patience = current_priority()[1]
        results: list[Any] = [RateLimited()] * len(requests)
        waiting = list(range(len(requests)))
        most, pauses, give_up = len(requests), iter(RETRY_PAUSES), patience.give_up_at()
        while waiting and (count := self.pacer.turn(min(most, len(waiting)), give_up)):
            sent, waiting = waiting[:count], waiting[count:]
            outcomes = self._exchange([requests[index] for index in sent], kind)
            again = []
            for index, outcome in zip(sent, outcomes, strict=True):
                results[index] = outcome
                if self._is_worth_repeating(requests[index][0], outcome, count):
                    again.append(index)
            waiting = again + waiting
            if len(again) < count:
                pauses, give_up = iter(RETRY_PAUSES), patience.give_up_at()
            elif isinstance(failure := outcomes[0], Refused) and count > 1:
                most = self._shorter_batch(failure, count)
            elif not self._wait_to_retry(failure, next(pauses, None), give_up):
                for index in waiting:
                    results[index] = failure
                break
        return results

    @staticmethod
    def _is_worth_repeating(method: str, outcome: object, batch_length: int) -> bool:
        if isinstance(outcome, Unreachable):
            return _is_repeatable(method)
        if isinstance(outcome, _BatchRefused | _NotReached):
            # A range of logs that is too much for the node needs splitting, and not repeating.
            return batch_length > 1 or (method != "eth_getLogs" and _is_repeatable(method))
        return isinstance(outcome, RateLimited)

    def _shorter_batch(self, refusal: Refused, length: int) -> int:
        if not isinstance(refusal, _BatchRefused):
            return length // 2
        cap = refusal.cap if refusal.cap and refusal.cap < length else length // 2
        self.pacer.cap_batches(cap)
        return cap

    @staticmethod
    def _wait_to_retry(failure: NodeError, pause: float | None, give_up: float) -> bool:
        if isinstance(failure, RateLimited):
            # The pacer does the waiting.
            return time.monotonic() < give_up
        if pause is None or time.monotonic() + pause > give_up:
            return False
        time.sleep(pause)
        return True

    def _exchange(self, requests: Sequence[Request], kind: Any) -> list[Any]:
        """One HTTP request, and an outcome for each call in it."""
        calls = [{"jsonrpc": "2.0", "id": n, "method": m, "params": p} for n, (m, p) in enumerate(requests)]
        sent_at = time.monotonic()
        try:
            replies = self._post(calls if len(calls) > 1 else calls[0])
        except NodeError as error:
            outcomes = [error] * len(calls)
        else:
            answered = {reply.id: self._outcome(reply, kind) for reply in replies}
            # One error, under any id or none, may stand for the whole batch.
            whole = [each for each in answered.values() if isinstance(each, RateLimited | _BatchRefused)]
            missing = whole[0] if whole else _NotReached("The node left the call unanswered.")
            if len(calls) == len(replies) == 1:
                missing = answered[replies[0].id]
            outcomes = [answered.get(n, missing) for n in range(len(calls))]
        limited = [each for each in outcomes if isinstance(each, RateLimited)]
        self.pacer.report(sent_at, refused=len(limited), retry_after=limited[0].retry_after if limited else 0)
        return outcomes

    def _post(self, payload: object) -> list[_Reply]:
        is_page = current_priority()[1].is_for_all_calls
        timeout = min(self._timeout, PAGE_TIMEOUT) if is_page and not self.is_local else self._timeout
        try:
            response = self._http.post(self._url, content=msgspec.json.encode(payload), timeout=timeout)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise Unreachable(f"The node did not answer ({type(error).__name__}).") from None
        status = response.status_code
        if status == 429:
            retry_after = response.headers.get("retry-after", "")
            raise RateLimited(float(retry_after) if retry_after.isdecimal() else 0)
        try:
            replies: Any = msgspec.json.decode(response.content, type=list[_Reply] | _Reply)
        except msgspec.DecodeError:
            message = f"The node answered HTTP {status}, and not JSON-RPC."
            if status in (400, 413) and isinstance(payload, list):
                raise _BatchRefused(message) from None
            raise (Unreachable if status >= 500 else Refused)(message) from None
        return replies if isinstance(replies, list) else [replies]

    def _outcome(self, reply: _Reply, kind: Any) -> Any:
        if reply.error is not None:
            return self._error(reply.error if isinstance(reply.error, dict) else {"message": reply.error})
        try:
            return msgspec.json.decode(reply.result, type=kind)
        except msgspec.DecodeError as error:
            return Refused(f"The node's answer has the wrong form: {error}.")

    def _error(self, error: dict[str, Any]) -> Revert | NodeError:
        # Not left to web3, which takes any error with `"data": null` for a revert.
        code, said = error.get("code"), str(error.get("message"))
        if code == 3 or "revert" in said.lower():
            return Revert(_revert_data(error.get("data")))
        message = f"The node refused: {hide_secrets(said, [self._url])[:300]}"
        batch = _BATCH.search(said[:300])
        if code == 429 or (_RATE.search(said) and not batch):
            return RateLimited()
        if batch:
            return _BatchRefused(message, int(batch[1]) if batch[1] else None)
        if code in (_TIMED_OUT, _RESPONSE_TOO_LARGE) and re.search("timed out|too large", said):
            return _NotReached(message)
        return Pruned(message) if _PRUNED.search(said) else Refused(message)
