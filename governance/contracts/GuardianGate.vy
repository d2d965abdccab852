# pragma version 0.4.3
# pragma evm-version cancun
"""
@title GuardianGate
@notice Sits in the guardian's seat on the executor and the board, and puts a reason on chain with each act.

        Safe     vetoes, pauses, unpauses, approves an amendment, and names the watcher.
        Watcher  is an optional hot key that can only stop things: it vetoes and pauses.

        The watcher's pause lapses unless the Safe confirms it by pausing too. The market then runs for as long
        again before the watcher can pause it, unless the Safe has paused, unpaused or named a watcher since.
"""

from .modules import errors
from .modules import limits

interface Executor:
    def veto(changeId: uint256): nonpayable
    def vetoChange(changeId: uint256): nonpayable
    def approveAmendment(changeId: uint256, replaces: bytes32, hash: bytes32): nonpayable

interface Board:
    def setPaused(paused: bool): nonpayable
    def pauseBriefly(): nonpayable
    def paused() -> bool: view

event Vetoed:
    changeId: indexed(uint256)
    by: indexed(address)
    reason: String[limits.REASON]

event Paused:
    paused: bool
    by: indexed(address)
    reason: String[limits.REASON]

event WatcherSet:
    watcher: indexed(address)

safe: public(immutable(address))
executor: public(immutable(Executor))
board: public(immutable(Board))
watcher: public(address)
watcherMayPauseAt: public(uint64)


@deploy
def __init__(guardian_safe: address, first_watcher: address, change_executor: address, task_board: address):
    assert empty(address) not in [guardian_safe, change_executor, task_board], "zero address"
    safe = guardian_safe
    executor = Executor(change_executor)
    board = Board(task_board)
    self.watcher = first_watcher
    log WatcherSet(watcher=first_watcher)


@external
def veto(changeId: uint256, reason: String[limits.REASON]):
    errors.require(msg.sender == safe or self._is_watcher(), "NotAllowed()")
    extcall executor.veto(changeId)
    log Vetoed(changeId=changeId, by=msg.sender, reason=reason)


@external
def vetoChange(changeId: uint256, reason: String[limits.REASON]):
    errors.require(msg.sender == safe or self._is_watcher(), "NotAllowed()")
    extcall executor.vetoChange(changeId)
    log Vetoed(changeId=changeId, by=msg.sender, reason=reason)


@external
def setPaused(paused: bool, reason: String[limits.REASON]):
    if msg.sender == safe:
        self.watcherMayPauseAt = 0
        extcall board.setPaused(paused)
    else:
        errors.require(paused and self._is_watcher(), "NotAllowed()")
        if not staticcall board.paused():
            now: uint64 = convert(block.timestamp, uint64)
            errors.require(now >= self.watcherMayPauseAt, "NotAllowed()")
            self.watcherMayPauseAt = now + 2 * limits.WATCHER_PAUSE
            extcall board.pauseBriefly()
    log Paused(paused=paused, by=msg.sender, reason=reason)


@external
def approveAmendment(changeId: uint256, replaces: bytes32, hash: bytes32):
    errors.require(msg.sender == safe, "NotSafe()")
    extcall executor.approveAmendment(changeId, replaces, hash)


@external
def setWatcher(watcher: address):
    """
    @notice The zero address means no watcher.
    """
    errors.require(msg.sender == safe, "NotSafe()")
    self.watcher = watcher
    self.watcherMayPauseAt = 0
    log WatcherSet(watcher=watcher)


@internal
@view
def _is_watcher() -> bool:
    # A simulation with no sender comes from the zero address, and must not pass for a missing watcher.
    return msg.sender == self.watcher and msg.sender != empty(address)
