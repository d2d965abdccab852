# pragma version 0.4.3
# pragma evm-version cancun
"""
@title GuardianGate
@notice Sits in the guardian's seat on the executor and the board, and puts a reason on chain with each act.

        Safe     vetoes, pauses, unpauses, and names the watcher.
        Watcher  is an optional hot key that can only stop things: it vetoes and pauses.
"""

from .modules import errors
from .modules import limits

interface Executor:
    def veto(changeId: uint256): nonpayable

interface Board:
    def setPaused(paused: bool): nonpayable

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
def setPaused(paused: bool, reason: String[limits.REASON]):
    errors.require(msg.sender == safe or (paused and self._is_watcher()), "NotAllowed()")
    extcall board.setPaused(paused)
    log Paused(paused=paused, by=msg.sender, reason=reason)


@external
def setWatcher(watcher: address):
    """
    @notice The zero address means no watcher.
    """
    errors.require(msg.sender == safe, "NotSafe()")
    self.watcher = watcher
    log WatcherSet(watcher=watcher)


@internal
@view
def _is_watcher() -> bool:
    # A simulation with no sender comes from the zero address, and must not pass for a missing watcher.
    return msg.sender == self.watcher and msg.sender != empty(address)
