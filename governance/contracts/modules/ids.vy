# pragma version 0.4.3
# pragma evm-version cancun
"""
@notice A staked worker's id is its address, left-padded. A house model's is the hash of its name.
"""


@internal
@pure
def is_account(id: bytes32) -> bool:
    return convert(id, uint256) >> 160 == 0
