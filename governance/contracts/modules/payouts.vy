# pragma version 0.4.3
# pragma evm-version cancun
"""
@notice Pays out a contract's token. A payment that the token refuses, as it does for a frozen address, is kept
        for its owner, so that it holds up nobody else. It can only ever go to that owner.
"""

from . import errors
from . import tokens

event PayoutKept:
    id: indexed(uint256)
    account: indexed(address)
    amount: uint256

event Claimed:
    account: indexed(address)
    amount: uint256

token: public(immutable(address))
owed: public(HashMap[address, uint256])


@deploy
def __init__(paid_in: address):
    errors.require(paid_in != empty(address), "ZeroAddress()")
    token = paid_in


@external
@nonreentrant
def claim(account: address):
    """
    @notice Anyone may send it, since a contract such as the treasury cannot claim for itself.
    """
    amount: uint256 = self.owed[account]
    errors.require(amount > 0, "NothingOwed()")
    self.owed[account] = 0
    tokens.pay(token, account, amount)
    log Claimed(account=account, amount=amount)


@internal
def take(amount: uint128):
    tokens.take(token, msg.sender, convert(amount, uint256))


@internal
def pay(id: uint256, to: address, amount: uint256):
    """
    @dev A sender cannot force a refusal by starving the call of gas: the 64th that is left over would not pay
         for keeping the amount.
    """
    if amount == 0:
        return
    succeeded: bool = False
    reply: Bytes[32] = b""
    transfer: Bytes[68] = abi_encode(to, amount, method_id=method_id("transfer(address,uint256)"))
    succeeded, reply = raw_call(token, transfer, max_outsize=32, revert_on_failure=False)
    if not succeeded or (len(reply) > 0 and convert(reply, uint256) == 0):
        self.owed[to] += amount
        log PayoutKept(id=id, account=to, amount=amount)
