# pragma version 0.4.3
# pragma evm-version cancun
"""
@notice The board's pause, and its clock, which is chain time less all the time spent paused.

        The guardian and the owner pause and unpause. A brief pause, which is the watcher's, lapses by itself
        unless one of them confirms it.
"""

from . import board_terms as terms
from . import errors
from . import limits
from . import owned

uses: owned
uses: terms

event PausedSet:
    paused: bool

event PauseLapses:
    at: uint64

# Both are 0 between pauses. After a lapse they stand until some call notices it.
paused_at: uint64
pauseLapsesAt: public(uint64)
earlier_pauses: uint64


@external
def setPaused(paused: bool):
    self._only_guardian()
    self._end_if_lapsed()
    if not paused:
        self._end()
        return
    if self.paused_at == 0:
        self.paused_at = convert(block.timestamp, uint64)
    self.pauseLapsesAt = 0
    log PausedSet(paused=True)


@external
def pauseBriefly():
    """
    @notice It neither shortens nor prolongs a pause that has begun.
    """
    self._only_guardian()
    self._end_if_lapsed()
    if self.paused_at == 0:
        self.paused_at = convert(block.timestamp, uint64)
        self.pauseLapsesAt = self.paused_at + limits.WATCHER_PAUSE
        log PausedSet(paused=True)
        log PauseLapses(at=self.pauseLapsesAt)


@external
def endLapsedPause():
    """
    @notice Only announces the lapse, for those who follow events. The board has been running since.
    """
    errors.require(self._lapsed(), "TooEarly()")
    self._end()


@external
@view
def paused() -> bool:
    return self.paused_at != 0 and not self._lapsed()


@external
@view
def pausedSeconds() -> uint64:
    return self.paused_seconds()


@internal
def is_running() -> bool:
    self._end_if_lapsed()
    return self.paused_at == 0


@internal
def only_running():
    errors.require(self.is_running(), "IsPaused()")


@internal
@view
def clock() -> uint64:
    return convert(block.timestamp, uint64) - self.paused_seconds()


@internal
@view
def paused_seconds() -> uint64:
    if self.paused_at == 0:
        return self.earlier_pauses
    until: uint64 = self.pauseLapsesAt if self._lapsed() else convert(block.timestamp, uint64)
    return self.earlier_pauses + until - self.paused_at


@internal
@view
def _lapsed() -> bool:
    return self.pauseLapsesAt != 0 and convert(block.timestamp, uint64) >= self.pauseLapsesAt


@internal
def _end_if_lapsed():
    if self._lapsed():
        self._end()


@internal
def _end():
    self.earlier_pauses = self.paused_seconds()
    self.paused_at = 0
    self.pauseLapsesAt = 0
    log PausedSet(paused=False)


@internal
@view
def _only_guardian():
    errors.require(msg.sender == terms.guardian or msg.sender == owned.owner, "NotGuardian()")
