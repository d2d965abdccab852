"""web3 on our connection. It takes a second to import, so `Node` imports this module when it is needed."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

import msgspec
from web3 import Web3
from web3.method import Method, default_root_munger
from web3.providers import JSONBaseProvider
from web3.types import RPCEndpoint, RPCResponse

from governance.chain.blocks import Block, Receipt
from governance.chain.connection import Connection, Refused


class PacedProvider(JSONBaseProvider):
    """A web3 provider that sends through our `Connection`, and so is paced, split and retried.

    It raises `NodeError` and `Revert`, so no error holds the node's URL.
    """

    # Otherwise a contract could name a URL, and have this process fetch it.
    global_ccip_read_enabled = False

    def __init__(self, connection: Connection) -> None:
        super().__init__()
        self.connection = connection

    def make_request(self, method: RPCEndpoint, params: Any) -> RPCResponse:
        return {"jsonrpc": "2.0", "id": 0, "result": self.connection.request(method, params)}


class NodeWeb3(Web3):
    """web3, with batches in which each call succeeds or fails alone. Its own stop at the first failure."""

    def __init__(self, connection: Connection) -> None:
        # The default middleware would add calls of its own to each of ours.
        super().__init__(PacedProvider(connection), middleware=[])
        self._connection = connection

    def each(self, requests: Sequence[tuple[str, Sequence[Any]]]) -> list[Any]:
        """As `Connection.batch`, with parameters and results in web3's Python forms."""
        prepared: list[Any] = [_method(name).process_params(self.eth, *params) for name, params in requests]
        results = self._connection.batch([request for request, _ in prepared])
        return [
            result if isinstance(result, Exception) else _formatted(name, result, formatters[0])
            for ((name, _), formatters), result in zip(prepared, results, strict=True)
        ]


def _formatted(method: str, result: Any, formatter: Callable[[Any], Any]) -> Any:
    """Our other methods all answer with a hex string, and web3 would pass anything else through as it is."""
    with suppress(AttributeError, KeyError, TypeError, ValueError):
        if method in _OWN_RESULTS or isinstance(result, str):
            return formatter(result)
    return Refused("The node's answer has the wrong form.")


# web3 would format every field of these, and their logs would no longer be as `decode_event` reads them.
_OWN_RESULTS: dict[str, Any] = {
    "eth_getBlockByNumber": Block.from_header,
    "eth_getTransactionReceipt": lambda result: msgspec.convert(result, Receipt | None),
}


@cache
def _method(name: str) -> Method[Any]:
    own = (lambda method, module: _OWN_RESULTS[method]) if name in _OWN_RESULTS else None
    return Method(RPCEndpoint(name), mungers=[default_root_munger], result_formatters=own)
