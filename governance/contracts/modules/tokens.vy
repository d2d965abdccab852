# pragma version 0.4.3
# pragma evm-version cancun
"""
@notice Moves ERC-20 tokens. One that returns nothing is accepted, and one that returns false is not.
        A token's own revert, as for a frozen address, undoes the whole call with the token's reason.
"""

from ethereum.ercs import IERC20

from . import errors

BURN: constant(address) = 0x000000000000000000000000000000000000dEaD


@internal
def take(token: address, payer: address, amount: uint256):
    """
    @dev Exactly `amount` must arrive, or a token that takes a fee would be repaid from other people's money.
    """
    before: uint256 = staticcall IERC20(token).balanceOf(self)
    moved: bool = extcall IERC20(token).transferFrom(payer, self, amount, default_return_value=True)
    errors.require(moved and staticcall IERC20(token).balanceOf(self) == before + amount, "TransferMismatch()")


@internal
def pay(token: address, to: address, amount: uint256):
    if amount > 0:
        moved: bool = extcall IERC20(token).transfer(to, amount, default_return_value=True)
        errors.require(moved, "TransferMismatch()")


@internal
@pure
def share(amount: uint128, bps: uint16) -> uint128:
    return convert(convert(amount, uint256) * convert(bps, uint256) // 10_000, uint128)
