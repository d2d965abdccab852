# pragma version 0.4.3
# pragma evm-version cancun
"""
@notice What the task board stores and emits about a task.
"""

from . import limits

struct Task:
    poster: address
    bounty: uint128
    deadline: uint64
    status: uint8
    accepted: bool
    disputed: bool
    disputedByModel: bool
    model: bytes32
    briefHash: bytes32
    resultHash: bytes32
    submittedAt: uint64
    gradedAt: uint64
    disputedAt: uint64
    postedAt: uint64
    payee: address
    feeRecipient: address
    feeBps: uint16
    hireThresholdBps: uint16
    gradeThresholdBps: uint16
    ruleThresholdBps: uint16
    gradeWindow: uint64
    disputeWindow: uint64
    ruleWindow: uint64

# `pays` and `confident` describe the ruling that stands, so a confident answer on appeal rewrites them.
struct Appeal:
    window: uint64
    bondBps: uint16
    ruledAt: uint64
    pays: bool
    confident: bool
    appellant: address
    bond: uint128
    appealedAt: uint64

# What BrainChain's two tuples have no room for. `stepEnds` and `hiredAt` are on the board's clock.
struct Progress:
    stepEnds: uint64
    hiredAt: uint64
    # The board's paused seconds when the task was posted or last decided.
    pausedBefore: uint64
    # A hire must be a later decision than this, so that it was made for the task as it now is.
    hireAfter: uint256
    hireDecision: uint256
    gradeDecision: uint256
    rulingDecision: uint256
    appealDecision: uint256
    disputeBond: uint128
    declines: uint8
    sealed: bool
    appealLost: bool
    reopened: bool

# Statuses
OPEN: constant(uint8) = 1
HIRED: constant(uint8) = 2
SUBMITTED: constant(uint8) = 3
GRADED: constant(uint8) = 4
DISPUTED: constant(uint8) = 5
PAID: constant(uint8) = 6
REFUNDED: constant(uint8) = 7
RULED: constant(uint8) = 8
APPEALED: constant(uint8) = 9

# Reasons for a refund. Those before a grade are its status less one: not hired, not delivered and not graded.
REJECTED: constant(uint8) = 3
RULED_FOR_POSTER: constant(uint8) = 4

event Posted:
    id: indexed(uint256)
    poster: indexed(address)
    bounty: uint128
    deadline: uint64
    briefHash: bytes32
    briefURI: String[limits.BRIEF_URI]

event GradeBarRaised:
    id: indexed(uint256)
    gradeThresholdBps: uint16
    ruleThresholdBps: uint16

event WorkerHired:
    id: indexed(uint256)
    model: indexed(bytes32)
    decisionId: indexed(uint256)

event HireHeld:
    id: indexed(uint256)
    decisionId: indexed(uint256)

event Cancelled:
    id: indexed(uint256)

event Declined:
    id: indexed(uint256)
    model: indexed(bytes32)
    deadline: uint64

event Reopened:
    id: indexed(uint256)
    status: uint8
    deadline: uint64

event WorkSubmitted:
    id: indexed(uint256)
    model: indexed(bytes32)
    resultHash: bytes32
    resultURI: String[limits.RESULT_URI]

event WorkGraded:
    id: indexed(uint256)
    decisionId: indexed(uint256)
    accepted: bool

event SealedRefusal:
    id: indexed(uint256)

event GradeDisputed:
    id: indexed(uint256)
    opener: indexed(address)

event DisputeBonded:
    id: indexed(uint256)
    bond: uint128

event DisputeBondSettled:
    id: indexed(uint256)
    to: indexed(address)
    bond: uint128

event Ruled:
    id: indexed(uint256)
    decisionId: indexed(uint256)
    paid: bool
    confident: bool

event Appealed:
    id: indexed(uint256)
    appellant: indexed(address)
    bond: uint128

event AppealRuled:
    id: indexed(uint256)
    decisionId: indexed(uint256)
    paid: bool
    confident: bool
    overturned: bool

event AppealBondSettled:
    id: indexed(uint256)
    to: indexed(address)
    bond: uint128

event FeeTaken:
    id: indexed(uint256)
    recipient: indexed(address)
    fee: uint128

event BountyPaid:
    id: indexed(uint256)
    model: indexed(bytes32)
    account: indexed(address)
    bounty: uint128
    fee: uint128

event BountyRefunded:
    id: indexed(uint256)
    poster: indexed(address)
    amount: uint128
    reason: uint8


@internal
@view
def now() -> uint64:
    return convert(block.timestamp, uint64)
