# pragma version 0.4.3
# pragma evm-version cancun
"""
@notice How a contract applies a decision from the log: only once, only the latest of its kind for its
        subject, only if it was recorded no earlier than the event that it judges, and never if it is void.
"""

from . import errors

struct Decision:
    kind: uint8
    subject: bytes32
    inputHash: bytes32
    answer: bytes32
    confidenceBps: uint16
    recordedAt: uint64

interface DecisionLog:
    def get(id: uint256) -> Decision: view
    def latestOf(subject: bytes32, kind: uint8) -> uint256: view
    def count() -> uint256: view
    def isVoid(id: uint256) -> bool: view
    def brain() -> address: view
    def owner() -> address: view

HIRE: constant(uint8) = 1
GRADE: constant(uint8) = 2
RULING: constant(uint8) = 3
CHANGE: constant(uint8) = 4
YES: constant(bytes32) = 0x0000000000000000000000000000000000000000000000000000000000000001

decisions: public(immutable(DecisionLog))
decisionUsed: public(HashMap[uint256, bool])


@deploy
def __init__(decision_log: address):
    errors.require(decision_log != empty(address), "ZeroAddress()")
    decisions = DecisionLog(decision_log)


@internal
def use(id: uint256, kind: uint8, subject: bytes32, since: uint64) -> Decision:
    errors.require(not self.decisionUsed[id], "DecisionUsed()")
    decision: Decision = staticcall decisions.get(id)
    errors.require(decision.kind == kind and decision.subject == subject, "BadDecision()")
    latest: uint256 = staticcall decisions.latestOf(subject, kind)
    errors.require(id == latest and decision.recordedAt >= since, "StaleDecision()")
    errors.require(not self.is_void(id), "VoidDecision()")
    self.decisionUsed[id] = True
    return decision


@internal
@view
def is_void(id: uint256) -> bool:
    return id != 0 and staticcall decisions.isVoid(id)


@internal
@view
def only_brain():
    errors.require(msg.sender == staticcall decisions.brain(), "NotBrain()")
