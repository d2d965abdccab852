"""Talking to a portal: finding its network, and uploading a result."""

from typing import Any

import httpx

from decisions.documents import result
from governance.chain.network import Contracts, Network, NetworkError, parse_network
from governance.chain.signing import Signer

_TIMEOUT = 30
_FINAL_STATUSES = (400, 403, 409, 413)
_WRONG_REPLY = "The reply to the upload does not name the text that was sent."


class TryAgain(Exception):
    """A delivery failed for a reason that may pass, so it is worth trying again."""


class Undeliverable(Exception):
    """Trying again cannot help, so the task is given up."""


class BrainRefused(Undeliverable):
    """The brain refused an upload. It carries the brain's own HTTP status and reason."""

    def __init__(self, status: int, reason: str) -> None:
        super().__init__(f"The upload was refused with HTTP {status}: {reason}")
        self.status, self.reason = status, reason


def _request(method: str, url: str, body: object = None) -> tuple[int, dict[str, Any]]:
    try:
        response = httpx.request(method, url, json=body, timeout=_TIMEOUT)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise TryAgain(f"The portal did not answer ({type(error).__name__}).") from None
    try:
        reply = response.json()
    except ValueError:
        reply = None
    return response.status_code, reply if isinstance(reply, dict) else {}


def find_network(portal: str) -> Network:
    """Raises `TryAgain`, or `NetworkError` when what answers is not a portal."""
    status, reply = _request("GET", f"{portal}/api/v1/network/")
    if status == 429 or status >= 500:
        raise TryAgain(f"The portal answered HTTP {status}.")
    if status != 200 or "network" not in reply:
        raise NetworkError(f"{portal} does not describe a network at /api/v1/network/ (HTTP {status}).")
    rpc = reply.get("rpc") or reply["network"].get("rpc", "")
    return parse_network({**reply["network"], "rpc": rpc, "operated": reply.get("operated") is True})


def upload(brain: str, signer: Signer, contracts: Contracts, task_id: int, text: str) -> str:
    """Hand the text to the brain at that base URL, and return the URI to submit. Harmless to repeat."""
    text_hash = result.result_hash(text)
    message = result.upload_message(contracts.chain_id, contracts.board.address, task_id, text_hash)
    uri, taken_hash = post_result(brain, task_id, text, signer.sign_message(message))
    if taken_hash != text_hash:
        raise TryAgain(_WRONG_REPLY)
    return uri


def post_result(brain: str, task_id: int, text: str, signature: str) -> tuple[str, str]:
    """The URI and the hash under which the brain took a text that is already signed."""
    body = {"task": str(task_id), "text": text, "signature": signature}
    status, reply = _request("POST", f"{brain}/results", body)
    if status in _FINAL_STATUSES:
        raise BrainRefused(status, str(reply.get("error"))[:300])
    if status // 100 != 2:
        raise TryAgain(f"The upload was answered with HTTP {status}.")
    taken_hash = str(reply.get("hash")).lower()
    if not isinstance(reply.get("uri"), str) or taken_hash not in result.accepted_hashes(text):
        raise TryAgain(_WRONG_REPLY)
    return reply["uri"], taken_hash
