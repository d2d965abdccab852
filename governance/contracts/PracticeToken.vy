# pragma version 0.4.3
# pragma evm-version cancun
"""
@title PracticeToken
@notice A worthless ERC-20 that stands in for USDG and BRAIN on practice and test networks.

        Anyone  draws from the faucet once in 24 hours.

        The deployer gets the first supply. Nobody has any other power.
"""

from ethereum.ercs import IERC20

implements: IERC20

name: public(String[32])
symbol: public(String[8])
decimals: public(immutable(uint8))
totalSupply: public(uint256)
balanceOf: public(HashMap[address, uint256])
allowance: public(HashMap[address, HashMap[address, uint256]])

draw: immutable(uint256)
next_draw: HashMap[address, uint256]


@deploy
def __init__(token_name: String[32], token_symbol: String[8], token_decimals: uint8, supply: uint256, daily_draw: uint256):
    self.name = token_name
    self.symbol = token_symbol
    decimals = token_decimals
    draw = daily_draw
    self._mint(supply)


@external
def faucet():
    if block.timestamp < self.next_draw[msg.sender]:
        raw_revert(abi_encode(self.next_draw[msg.sender], method_id=method_id("TooSoon(uint256)")))
    self.next_draw[msg.sender] = block.timestamp + 86_400
    self._mint(draw)


@external
def transfer(to: address, amount: uint256) -> bool:
    self._move(msg.sender, to, amount)
    return True


@external
def transferFrom(owner: address, to: address, amount: uint256) -> bool:
    allowed: uint256 = self.allowance[owner][msg.sender]
    assert allowed >= amount, "ERC20: insufficient allowance"
    if allowed != max_value(uint256):
        self.allowance[owner][msg.sender] = allowed - amount
    self._move(owner, to, amount)
    return True


@external
def approve(spender: address, amount: uint256) -> bool:
    self.allowance[msg.sender][spender] = amount
    log IERC20.Approval(owner=msg.sender, spender=spender, value=amount)
    return True


@internal
def _move(sender: address, to: address, amount: uint256):
    assert to != empty(address), "ERC20: transfer to the zero address"
    assert self.balanceOf[sender] >= amount, "ERC20: transfer amount exceeds balance"
    self.balanceOf[sender] -= amount
    self.balanceOf[to] += amount
    log IERC20.Transfer(sender=sender, receiver=to, value=amount)


@internal
def _mint(amount: uint256):
    self.totalSupply += amount
    self.balanceOf[msg.sender] += amount
    log IERC20.Transfer(sender=empty(address), receiver=msg.sender, value=amount)
