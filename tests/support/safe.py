"""A real Safe 1.4.1 on the market's anvil, from the bytecode that safe-eth-py ships.

safe = Safe(market)                                   # 2 of 3, with fresh owners
safe.execute(market.gate.call("veto", 1, "No."))
"""

import json
from importlib.util import find_spec
from pathlib import Path

from eth_abi import encode
from eth_account import Account

from decisions.keccak import keccak
from governance.chain.identifiers import ZERO_ADDRESS
from governance.chain.signing import RawCall

# Found without importing the package, which takes seconds.
ARTIFACTS = Path(find_spec("safe_eth").origin).parent / "eth" / "contracts" / "abis"
TRANSACTION = "address,uint256,bytes,uint8,uint256,uint256,uint256,address,address"


def _call(to, signature, *args):
    types = signature[signature.index("(") + 1 : -1]
    return RawCall(to, keccak(signature.encode())[:4] + encode(types.split(",") if types else [], args))


def _fields(call):
    return call.to, 0, call.data, 0, 0, 0, 0, ZERO_ADDRESS, ZERO_ADDRESS


class Safe:
    def __init__(self, market, owners=None, threshold=2):
        """Given `owners` need their keys in `market.keys`."""
        self.market, self.threshold = market, threshold
        self.owners = sorted(owners or (market.new_account() for _ in range(3)))
        singleton, factory, handler = map(
            self._deploy, ("Safe", "ProxyFactory", "CompatibilityFallbackHandler")
        )
        setup = _call(
            None,
            "setup(address[],uint256,address,bytes,address,address,uint256,address)",
            *(self.owners, threshold, ZERO_ADDRESS, b"", handler, ZERO_ADDRESS, 0, ZERO_ADDRESS),
        )
        create = _call(factory, "createProxyWithNonce(address,bytes,uint256)", singleton, setup.data, 0)
        self.address = "0x" + self._ask(create)[12:].hex()
        market.send(create, market.deployer)

    def _deploy(self, name):
        bytecode = json.loads((ARTIFACTS / f"{name}_V1_4_1.json").read_text())["bytecode"]
        return self.market.send(
            RawCall(None, bytes.fromhex(bytecode[2:])), self.market.deployer
        ).contract_address

    def _ask(self, call):
        answer = self.market.node.request(
            "eth_call", {"to": call.to, "data": "0x" + call.data.hex()}, "latest"
        )
        return bytes.fromhex(answer[2:])

    def _signatures(self, digest, signers=None):
        keys = [self.market.keys[owner] for owner in self.owners[: signers or self.threshold]]
        return b"".join(Account.unsafe_sign_hash(digest, key).signature for key in keys)

    def hash_of(self, call):
        """The Safe's own hash of the call as its next transaction, with no gas refund."""
        nonce = int.from_bytes(self._ask(_call(self.address, "nonce()")))
        view = _call(self.address, f"getTransactionHash({TRANSACTION},uint256)", *_fields(call), nonce)
        return "0x" + self._ask(view).hex()

    def execute(self, call, signers=None):
        """Run the call as the Safe, signed by that many owners. Returns the receipt, or raises `Revert`."""
        fields, digest = _fields(call), bytes.fromhex(self.hash_of(call)[2:])
        signed = _call(
            self.address, f"execTransaction({TRANSACTION},bytes)", *fields, self._signatures(digest, signers)
        )
        return self.market.send(signed, self.owners[0])

    def sign_message(self, text, signers=None):
        """What a Safe gives for `personal_sign`: 65 bytes an owner, which EIP-1271 accepts."""
        message = keccak(f"\x19Ethereum Signed Message:\n{len(text.encode())}{text}".encode())
        digest = self._ask(_call(self.address, "getMessageHash(bytes)", message))
        return "0x" + self._signatures(digest, signers).hex()
