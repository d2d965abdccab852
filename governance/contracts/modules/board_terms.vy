# pragma version 0.4.3
# pragma evm-version cancun
"""
@notice The task board's settings and their bounds. The owner sets them all. A task keeps the terms that were
        in force when it was posted.
"""

from . import errors
from . import owned

uses: owned

struct Config:
    hireThresholdBps: uint16
    gradeThresholdBps: uint16
    ruleThresholdBps: uint16
    minDuration: uint64
    maxDuration: uint64
    gradeWindow: uint64
    disputeWindow: uint64
    ruleWindow: uint64
    minBounty: uint128

struct AppealConfig:
    window: uint64
    bondBps: uint16

event ConfigSet:
    config: Config

event AppealConfigSet:
    config: AppealConfig

event FeeSet:
    feeBps: uint16
    feeRouter: address

event WorkerAllowedSet:
    account: indexed(address)
    allowed: bool

event GuardianSet:
    guardian: indexed(address)

MAX_DURATION: constant(uint64) = 30 * 86_400
MAX_WINDOW: constant(uint64) = 7 * 86_400
MAX_FEE_BPS: constant(uint16) = 1_000

config: public(Config)
appealConfig: public(AppealConfig)
feeBps: public(uint16)
feeRouter: public(address)
workerAllowed: public(HashMap[address, bool])
guardian: public(address)


@deploy
def __init__(config: Config, appeal_config: AppealConfig, fee_bps: uint16, fee_router: address):
    self._set_config(config)
    self._set_appeal_config(appeal_config)
    self._set_fee(fee_bps, fee_router)


@external
def setConfig(config: Config):
    owned.only_owner()
    self._set_config(config)


@external
def setAppealConfig(config: AppealConfig):
    owned.only_owner()
    self._set_appeal_config(config)


@external
def setFee(feeBps: uint16, feeRouter: address):
    owned.only_owner()
    self._set_fee(feeBps, feeRouter)


@external
def setWorkerAllowed(account: address, allowed: bool):
    owned.only_owner()
    errors.require(account != empty(address), "ZeroAddress()")
    self.workerAllowed[account] = allowed
    log WorkerAllowedSet(account=account, allowed=allowed)


@external
def setGuardian(guardian: address):
    owned.only_owner()
    errors.require(guardian != empty(address), "ZeroAddress()")
    self.guardian = guardian
    log GuardianSet(guardian=guardian)


@internal
def _set_config(c: Config):
    errors.require(
        max(c.hireThresholdBps, max(c.gradeThresholdBps, c.ruleThresholdBps)) <= 10_000
        and 0 < c.minDuration
        and c.minDuration < c.maxDuration
        and c.maxDuration <= MAX_DURATION
        and min(c.gradeWindow, min(c.disputeWindow, c.ruleWindow)) > 0
        and max(c.gradeWindow, max(c.disputeWindow, c.ruleWindow)) <= MAX_WINDOW
        and c.minBounty > 0,
        "BadConfig()",
    )
    self.config = c
    log ConfigSet(config=c)


@internal
def _set_appeal_config(c: AppealConfig):
    errors.require(
        c.window <= MAX_WINDOW and c.bondBps <= 10_000 and (c.window == 0 or c.bondBps > 0), "BadConfig()"
    )
    self.appealConfig = c
    log AppealConfigSet(config=c)


@internal
def _set_fee(bps: uint16, router: address):
    errors.require(bps <= MAX_FEE_BPS and (bps == 0 or router != empty(address)), "BadFee()")
    self.feeBps = bps
    self.feeRouter = router
    log FeeSet(feeBps=bps, feeRouter=router)
