# pragma version 0.4.3
# pragma evm-version cancun
"""
@title DecisionLog
@notice Every decision of the brain, in order. Other contracts apply them in a second transaction.

        Brain   records decisions. The chain cannot tell whether Jev gave the answer: it trusts this key.
        Owner   is the admin of the whole set. It replaces the brain, voids a replaced brain's decisions, and
                hands over in two steps.

        Ids start at 1, kinds are 1 hire, 2 grade, 3 ruling and 4 change, and a decision never changes.
        A void decision cannot be applied, and nothing settles on it. What has settled stays settled.
"""

from .modules import errors
from .modules import judged
from .modules import limits

event Recorded:
    id: indexed(uint256)
    kind: indexed(uint8)
    subject: indexed(bytes32)
    inputHash: bytes32
    answer: bytes32
    confidenceBps: uint16
    payloadHash: bytes32
    payloadURI: String[limits.RECORD_URI]

event BrainSet:
    brain: indexed(address)

event DecisionsVoided:
    first: uint256
    last: uint256

event OwnershipTransferStarted:
    owner: indexed(address)
    pendingOwner: indexed(address)

event OwnerSet:
    owner: indexed(address)

# The time that one replaced key was the brain.
struct Term:
    last_decision: uint256
    void_from: uint256

MAX_TERMS: constant(uint256) = 2**32

brain: public(address)
owner: public(address)
pendingOwner: public(address)
count: public(uint256)
latestOf: public(HashMap[bytes32, HashMap[uint8, uint256]])
recorded: HashMap[uint256, judged.Decision]
# Numbered from 1.
terms: HashMap[uint256, Term]
term_count: uint256


@deploy
def __init__(brain: address, owner: address):
    errors.require(brain != empty(address) and owner != empty(address), "ZeroAddress()")
    self.brain = brain
    self.owner = owner
    log BrainSet(brain=brain)
    log OwnerSet(owner=owner)


@external
def record(
    kind: uint8,
    subject: bytes32,
    inputHash: bytes32,
    answer: bytes32,
    confidenceBps: uint16,
    payloadHash: bytes32,
    payloadURI: String[limits.RECORD_URI],
) -> uint256:
    errors.require(msg.sender == self.brain, "NotBrain()")
    errors.require(judged.HIRE <= kind and kind <= judged.CHANGE, "BadKind()")
    errors.require(confidenceBps <= 10_000, "BadConfidence()")
    id: uint256 = self.count + 1
    self.count = id
    self.latestOf[subject][kind] = id
    self.recorded[id] = judged.Decision(
        kind=kind,
        subject=subject,
        inputHash=inputHash,
        answer=answer,
        confidenceBps=confidenceBps,
        recordedAt=convert(block.timestamp, uint64),
    )
    log Recorded(
        id=id,
        kind=kind,
        subject=subject,
        inputHash=inputHash,
        answer=answer,
        confidenceBps=confidenceBps,
        payloadHash=payloadHash,
        payloadURI=payloadURI,
    )
    return id


@external
def setBrain(brain: address):
    errors.require(msg.sender == self.owner, "NotOwner()")
    errors.require(brain != empty(address), "ZeroAddress()")
    if brain != self.brain:
        self.term_count += 1
        self.terms[self.term_count].last_decision = self.count
    self.brain = brain
    log BrainSet(brain=brain)


@external
def voidDecisions(first: uint256):
    """
    @notice Voids `first`, and all that the same key decided after it until it was replaced. It cannot be undone.
    """
    errors.require(msg.sender == self.owner, "NotOwner()")
    errors.require(0 < first and first <= self.count, "UnknownDecision()")
    term: uint256 = self._term_of(first)
    errors.require(term <= self.term_count, "StillBrain()")
    if not self._is_void(first):
        self.terms[term].void_from = first
    log DecisionsVoided(first=first, last=self.terms[term].last_decision)


@external
def transferOwnership(pendingOwner: address):
    """
    @notice The zero address withdraws an offer.
    """
    errors.require(msg.sender == self.owner, "NotOwner()")
    self.pendingOwner = pendingOwner
    log OwnershipTransferStarted(owner=msg.sender, pendingOwner=pendingOwner)


@external
def acceptOwnership():
    errors.require(msg.sender == self.pendingOwner, "NotPendingOwner()")
    self.owner = msg.sender
    self.pendingOwner = empty(address)
    log OwnerSet(owner=msg.sender)


@external
@view
def get(id: uint256) -> judged.Decision:
    errors.require(0 < id and id <= self.count, "UnknownDecision()")
    return self.recorded[id]


@external
@view
def isVoid(id: uint256) -> bool:
    return self._is_void(id)


@internal
@view
def _is_void(id: uint256) -> bool:
    void_from: uint256 = self.terms[self._term_of(id)].void_from
    return void_from != 0 and id >= void_from


@internal
@view
def _term_of(id: uint256) -> uint256:
    """
    @dev One more than `term_count` for the present brain. The newest terms are tried first.
    """
    term: uint256 = self.term_count
    for _: uint256 in range(self.term_count, bound=MAX_TERMS):
        if id > self.terms[term].last_decision:
            break
        term -= 1
    return term + 1
