# pragma version 0.4.3
# pragma evm-version cancun
"""
@notice Solidity-style custom errors, which Vyper has no syntax for.
"""


@internal
@pure
def require(holds: bool, signature: String[32]):
    if not holds:
        raw_revert(slice(keccak256(signature), 0, 4))
