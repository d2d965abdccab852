"""web3.py for `deploy`, which meets contracts that are not ours and has time for the import."""

from typing import Any

from web3 import Web3
from web3.providers import BaseProvider
from web3.types import RPCEndpoint, RPCResponse

from governance.chain.rpc import Node


class _ThroughNode(BaseProvider):
    # Otherwise a contract could name a URL, and have this process fetch it.
    global_ccip_read_enabled = False

    def __init__(self, node: Node) -> None:
        super().__init__()
        self._node = node

    def make_request(self, method: RPCEndpoint, params: Any) -> RPCResponse:
        return {"jsonrpc": "2.0", "id": 0, "result": self._node.request(method, *params)}


def web3_for(node: Node) -> Web3:
    """It raises `NodeError` and `Revert` as the node does, so no error holds the URL."""
    return Web3(_ThroughNode(node), middleware=[])
