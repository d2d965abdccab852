# pragma version 0.4.3
"""
@notice A token that misbehaves on request, in the ways that real ones do. It needs no approvals.
"""

SILENT: constant(uint256) = 1
REFUSING: constant(uint256) = 2
FEE: constant(uint256) = 3

balanceOf: public(HashMap[address, uint256])
habit: uint256
frozen: address
callback: address
callback_data: Bytes[256]


@deploy
def __init__():
    self.balanceOf[msg.sender] = 10**30


@external
def misbehave(habit: uint256, frozen: address, callback: address, callback_data: Bytes[256]):
    self.habit = habit
    self.frozen = frozen
    self.callback = callback
    self.callback_data = callback_data


@external
@raw_return
def approve(spender: address, amount: uint256) -> Bytes[32]:
    return self._reply()


@external
@raw_return
def transfer(to: address, amount: uint256) -> Bytes[32]:
    return self._move(msg.sender, to, amount)


@external
@raw_return
def transferFrom(owner: address, to: address, amount: uint256) -> Bytes[32]:
    return self._move(owner, to, amount)


@internal
def _move(sender: address, to: address, amount: uint256) -> Bytes[32]:
    assert self.frozen not in [sender, to], "frozen"
    callback: address = self.callback
    if callback != empty(address):
        self.callback = empty(address)
        raw_call(callback, self.callback_data)
    if self.habit != REFUSING:
        self.balanceOf[sender] -= amount
        self.balanceOf[to] += amount - convert(self.habit == FEE, uint256)
    return self._reply()


@internal
@view
def _reply() -> Bytes[32]:
    if self.habit == SILENT:
        return b""
    return abi_encode(self.habit != REFUSING)
