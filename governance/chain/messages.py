"""Whether an account signed a message: with its key under EIP-191, or as a contract under EIP-1271."""

from decisions.keccak import keccak
from governance.chain.abi import Member, Param
from governance.chain.calls import Call
from governance.chain.rpc import Node
from governance.chain.signing import recover_signer

_IS_VALID = Member("", "isValidSignature", (Param("", "bytes32"), Param("", "bytes")), (Param("", "bytes4"),))


def contract_signed(node: Node, account: str, text: str, signature: str) -> bool:
    """Raises `NodeError`, since an outage says nothing about the signature."""
    raw = text.encode()
    digest = keccak(b"\x19Ethereum Signed Message:\n%d%b" % (len(raw), raw))
    return bool(node.try_all([Call(account, _IS_VALID, (digest, signature))])[0] == _IS_VALID.selector)


def is_signed_by(node: Node, account: str, text: str, signature: str) -> bool:
    """`signature` is whole bytes in hex. Only a contract's makes a request. Raises `NodeError`."""
    return recover_signer(text, signature) == account or contract_signed(node, account, text, signature)
