# pragma version 0.4.3
# pragma evm-version cancun
"""
@title WorkerStaking
@notice Holds the stake that makes an outside worker hireable.

        Worker   stakes, sets its price, sets stake aside, and withdraws it.
        Slasher  is a listed board. It holds a worker while a task is unsettled, releases it, and slashes it.
        Owner    is the admin. It lists boards and sets the terms.

        Stake set aside no longer counts towards the minimum, but can still be slashed. It leaves only when
        the cooldown is over and no task is held. Slashed stake is burned.
"""

from .modules import errors
from .modules import ids
from .modules import owned
from .modules import payouts
from .modules import tokens

initializes: owned
initializes: payouts
exports: (owned.owner, owned.setOwner, payouts.__interface__)

struct Worker:
    staked: uint128
    unstaking: uint128
    unlocksAt: uint64
    price: uint128
    registered: bool

event Staked:
    account: indexed(address)
    amount: uint256
    price: uint128

event PriceSet:
    account: indexed(address)
    price: uint128

event UnstakeRequested:
    account: indexed(address)
    amount: uint256
    unlocksAt: uint64

event Withdrawn:
    account: indexed(address)
    amount: uint256

event Slashed:
    account: indexed(address)
    amount: uint256

event Held:
    account: indexed(address)
    tasks: uint32

event ConfigSet:
    minStake: uint128
    cooldown: uint64
    slashBps: uint16

event SlasherSet:
    slasher: indexed(address)
    allowed: bool

MAX_COOLDOWN: constant(uint64) = 365 * 86_400

minStake: public(uint128)
cooldown: public(uint64)
slashBps: public(uint16)
slashers: public(HashMap[address, bool])
held: public(HashMap[address, uint32])
workers: HashMap[address, Worker]


@deploy
def __init__(stake_token: address, min_stake: uint128, cooldown: uint64, slash_bps: uint16):
    payouts.__init__(stake_token)
    owned.__init__()
    self._set_config(min_stake, cooldown, slash_bps)


@external
@nonreentrant
def stake(amount: uint128, price: uint128):
    errors.require(amount > 0, "BadAmount()")
    self.workers[msg.sender].staked += amount
    self.workers[msg.sender].price = price
    self.workers[msg.sender].registered = True
    payouts.take(amount)
    log Staked(account=msg.sender, amount=convert(amount, uint256), price=price)


@external
@nonreentrant
def setPrice(price: uint128):
    errors.require(self.workers[msg.sender].registered, "BadAmount()")
    self.workers[msg.sender].price = price
    log PriceSet(account=msg.sender, price=price)


@external
@nonreentrant
def requestUnstake(amount: uint128):
    errors.require(0 < amount and amount <= self.workers[msg.sender].staked, "BadAmount()")
    unlocks_at: uint64 = convert(block.timestamp, uint64) + self.cooldown
    self.workers[msg.sender].staked -= amount
    self.workers[msg.sender].unstaking += amount
    self.workers[msg.sender].unlocksAt = unlocks_at
    log UnstakeRequested(account=msg.sender, amount=convert(amount, uint256), unlocksAt=unlocks_at)


@external
@nonreentrant
def withdraw():
    amount: uint256 = convert(self.workers[msg.sender].unstaking, uint256)
    errors.require(amount > 0, "BadAmount()")
    cooled: bool = convert(block.timestamp, uint64) >= self.workers[msg.sender].unlocksAt
    errors.require(cooled and self.held[msg.sender] == 0, "Locked()")
    self.workers[msg.sender].unstaking = 0
    tokens.pay(payouts.token, msg.sender, amount)
    log Withdrawn(account=msg.sender, amount=amount)


@external
@nonreentrant
def hold(account: address):
    self._only_slasher()
    self.held[account] += 1
    log Held(account=account, tasks=self.held[account])


@external
@nonreentrant
def release(account: address):
    self._only_slasher()
    errors.require(self.held[account] > 0, "NotHeld()")
    self.held[account] -= 1
    log Held(account=account, tasks=self.held[account])


@external
@nonreentrant
def slash(account: address) -> uint256:
    self._only_slasher()
    from_staked: uint128 = tokens.share(self.workers[account].staked, self.slashBps)
    from_unstaking: uint128 = tokens.share(self.workers[account].unstaking, self.slashBps)
    self.workers[account].staked -= from_staked
    self.workers[account].unstaking -= from_unstaking
    amount: uint256 = convert(from_staked, uint256) + convert(from_unstaking, uint256)
    payouts.pay(0, tokens.BURN, amount)
    log Slashed(account=account, amount=amount)
    return amount


@external
def setSlasher(slasher: address, allowed: bool):
    owned.only_owner()
    errors.require(slasher != empty(address), "ZeroAddress()")
    self.slashers[slasher] = allowed
    log SlasherSet(slasher=slasher, allowed=allowed)


@external
def setConfig(minStake: uint128, cooldown: uint64, slashBps: uint16):
    owned.only_owner()
    self._set_config(minStake, cooldown, slashBps)


@external
@view
def get(account: address) -> Worker:
    return self.workers[account]


@external
@view
def worker(id: bytes32) -> (address, bool, uint128):
    if not ids.is_account(id):
        return empty(address), False, 0
    account: address = convert(id, address)
    active: bool = self.workers[account].registered and self.workers[account].staked >= self.minStake
    return account, active, self.workers[account].price


@internal
@view
def _only_slasher():
    errors.require(self.slashers[msg.sender], "NotSlasher()")


@internal
def _set_config(min_stake: uint128, cooldown: uint64, slash_bps: uint16):
    errors.require(cooldown <= MAX_COOLDOWN and slash_bps <= 10_000, "BadConfig()")
    self.minStake = min_stake
    self.cooldown = cooldown
    self.slashBps = slash_bps
    log ConfigSet(minStake=min_stake, cooldown=cooldown, slashBps=slash_bps)
