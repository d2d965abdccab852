# pragma version 0.4.3
# pragma evm-version cancun
"""
@title ProposalBonds
@notice Holds the bond behind a proposed change until the change is decided.

        Anyone  proposes a call, settles a decided proposal, and expires one that was not decided in time.
        Brain   dismisses a proposal that it cannot put to the judge, which returns the bond.
        Owner   is the admin, the decision log's owner. It sets the bond and the time to decide.

        A bond returns when the call is adopted at the threshold frozen with the proposal, or is not decided
        in time. Otherwise it is burned. One proposal of an exact call is open at a time. Neither the target
        nor the veto list is checked, so a call that can never be queued still risks its bond.
        Nothing settles within an hour of its decision, nor in a pause until that decision is 30 days old.
"""

from .modules import constitution
from .modules import errors
from .modules import judged
from .modules import limits
from .modules import payouts
from .modules import tokens

initializes: judged
initializes: payouts
exports: (judged.decisionUsed, payouts.__interface__)

interface Executor:
    def changeThresholdBps() -> uint16: view
    def board() -> address: view
    def constitution() -> bytes32: view
    def publishConstitution(text: String[limits.CONSTITUTION]) -> bytes32: nonpayable

interface Board:
    def paused() -> bool: view

struct Proposal:
    proposer: address
    bond: uint128
    createdAt: uint64
    state: uint8
    subject: bytes32
    deadline: uint64
    thresholdBps: uint16

event Proposed:
    id: indexed(uint256)
    proposer: indexed(address)
    target: indexed(address)
    data: Bytes[limits.PROPOSED_CALL]
    bond: uint128
    uri: String[limits.PROPOSAL_URI]

event Settled:
    id: indexed(uint256)
    decisionId: indexed(uint256)
    adopted: bool

event Expired:
    id: indexed(uint256)

event Dismissed:
    id: indexed(uint256)

event ConfigSet:
    bond: uint128
    decideWithin: uint64

OPEN: constant(uint8) = 1
RETURNED: constant(uint8) = 2
BURNED: constant(uint8) = 3
MAX_DECIDE_WITHIN: constant(uint64) = 365 * 86_400

executor: immutable(Executor)
bond: public(uint128)
decideWithin: public(uint64)
count: public(uint256)
get: public(HashMap[uint256, Proposal])
openProposal: public(HashMap[bytes32, uint256])


@deploy
def __init__(bond_token: address, decision_log: address, change_executor: address, bond: uint128, decide_within: uint64):
    errors.require(change_executor != empty(address), "ZeroAddress()")
    payouts.__init__(bond_token)
    executor = Executor(change_executor)
    judged.__init__(decision_log)
    self._set_config(bond, decide_within)


@external
@nonreentrant
def propose(target: address, data: Bytes[limits.PROPOSED_CALL], uri: String[limits.PROPOSAL_URI]) -> uint256:
    subject: bytes32 = keccak256(abi_encode(chain.id, executor.address, target, data))
    id: uint256 = self._open(subject)
    log Proposed(id=id, proposer=msg.sender, target=target, data=data, bond=self.get[id].bond, uri=uri)
    return id


@external
@nonreentrant
def proposeAmendment(text: String[limits.CONSTITUTION], uri: String[limits.PROPOSAL_URI]) -> uint256:
    """
    @notice Publishes the text, and proposes it in place of the constitution in force.
    """
    replaces: bytes32 = staticcall executor.constitution()
    hash: bytes32 = extcall executor.publishConstitution(text)
    errors.require(hash != replaces, "BadAmendment()")
    data: Bytes[68] = concat(constitution.AMEND, replaces, hash)
    id: uint256 = self._open(keccak256(abi_encode(chain.id, executor.address, executor.address, data)))
    log Proposed(id=id, proposer=msg.sender, target=executor.address, data=data, bond=self.get[id].bond, uri=uri)
    return id


@external
@nonreentrant
def settle(id: uint256, decisionId: uint256):
    proposal: Proposal = self.get[id]
    errors.require(proposal.state == OPEN, "BadState()")
    decision: judged.Decision = judged.use(decisionId, judged.CHANGE, proposal.subject, proposal.createdAt)
    errors.require(decision.recordedAt <= proposal.deadline, "BadDecision()")
    age: uint64 = convert(block.timestamp, uint64) - decision.recordedAt
    errors.require(age > limits.SETTLEMENT_DELAY, "TooEarly()")
    errors.require(age >= limits.LONGEST_HOLD or not staticcall Board(staticcall executor.board()).paused(), "IsPaused()")
    adopted: bool = decision.answer == judged.YES and decision.confidenceBps >= proposal.thresholdBps
    self._close(id, adopted)
    log Settled(id=id, decisionId=decisionId, adopted=adopted)


@external
@nonreentrant
def expire(id: uint256):
    errors.require(self.get[id].state == OPEN, "BadState()")
    errors.require(convert(block.timestamp, uint64) > self.get[id].deadline, "TooEarly()")
    self._return_undecided(id)


@external
@nonreentrant
def dismiss(id: uint256):
    judged.only_brain()
    errors.require(self.get[id].state == OPEN, "BadState()")
    log Dismissed(id=id)
    self._return_undecided(id)


@external
def setConfig(bond: uint128, decideWithin: uint64):
    errors.require(msg.sender == staticcall judged.decisions.owner(), "NotOwner()")
    self._set_config(bond, decideWithin)


@external
@view
def owner() -> address:
    return staticcall judged.decisions.owner()


@internal
def _open(subject: bytes32) -> uint256:
    if self.openProposal[subject] != 0:
        raw_revert(abi_encode(self.openProposal[subject], method_id=method_id("AlreadyProposed(uint256)")))
    id: uint256 = self.count + 1
    now: uint64 = convert(block.timestamp, uint64)
    self.count = id
    self.openProposal[subject] = id
    self.get[id] = Proposal(
        proposer=msg.sender,
        bond=self.bond,
        createdAt=now,
        state=OPEN,
        subject=subject,
        deadline=now + self.decideWithin,
        thresholdBps=staticcall executor.changeThresholdBps(),
    )
    payouts.take(self.bond)
    return id


@internal
def _return_undecided(id: uint256):
    latest: uint256 = staticcall judged.decisions.latestOf(self.get[id].subject, judged.CHANGE)
    if latest != 0 and not judged.is_void(latest):
        recorded_at: uint64 = (staticcall judged.decisions.get(latest)).recordedAt
        errors.require(recorded_at < self.get[id].createdAt or recorded_at > self.get[id].deadline, "Decided()")
    self._close(id, True)
    log Expired(id=id)


@internal
def _close(id: uint256, returned: bool):
    self.get[id].state = RETURNED if returned else BURNED
    self.openProposal[self.get[id].subject] = 0
    payouts.pay(id, self.get[id].proposer if returned else tokens.BURN, convert(self.get[id].bond, uint256))


@internal
def _set_config(bond: uint128, decide_within: uint64):
    errors.require(bond > 0 and 0 < decide_within and decide_within <= MAX_DECIDE_WITHIN, "BadConfig()")
    self.bond = bond
    self.decideWithin = decide_within
    log ConfigSet(bond=bond, decideWithin=decide_within)
