# pragma version 0.4.3
# pragma evm-version cancun
"""
@title DecisionExecutor
@notice Owns the board and the registry, holds the house treasury, and runs adopted changes after a timelock.

        Brain     queues a change that was adopted at the threshold, and posts house tasks within the daily caps.
        Anyone    runs a change, from its eta until 14 days after.
        Guardian  vetoes a change until it has run, alone or with its whole function, and approves an amendment.
        Admin     is the decision log's owner. It reopens a function, and replaces the guardian here and on the board.

        A change calls only this contract, the board or the registry, and never setGuardian or setOwner.
        An amendment is a change like any other, but runs only if the guardian of the day has also approved it.
        The deployer is the first guardian, until bindBoard gives the seat to the board's guardian.
"""

from ethereum.ercs import IERC20

from .modules import constitution as charter
from .modules import errors
from .modules import judged
from .modules import limits
from .modules import tokens

initializes: judged
initializes: charter
exports: (judged.__interface__, charter.__interface__)

interface Board:
    def post(bounty: uint128, deadline: uint64, briefHash: bytes32, briefURI: String[limits.BRIEF_URI]) -> uint256: nonpayable
    def setGuardian(guardian: address): nonpayable
    def guardian() -> address: view
    def token() -> address: view
    def decisions() -> address: view
    def models() -> address: view

interface Owned:
    def owner() -> address: view

struct Change:
    target: address
    data: Bytes[limits.QUEUED_CALL]
    eta: uint64
    executed: bool
    vetoed: bool

event Queued:
    changeId: indexed(uint256)
    decisionId: indexed(uint256)
    target: indexed(address)
    data: Bytes[limits.QUEUED_CALL]
    eta: uint64

event Executed:
    changeId: indexed(uint256)

event Vetoed:
    changeId: indexed(uint256)
    target: indexed(address)
    selector: indexed(bytes4)

event ChangeVetoed:
    changeId: indexed(uint256)

event AmendmentApproved:
    changeId: indexed(uint256)
    guardian: indexed(address)

event VetoCleared:
    target: indexed(address)
    selector: indexed(bytes4)

event HouseTaskPosted:
    taskId: indexed(uint256)
    bounty: uint128

event ParametersSet:
    changeThresholdBps: uint16
    timelock: uint64
    houseTasksPerDay: uint32
    maxHouseBounty: uint128
    houseSpendPerDay: uint128

event Transferred:
    to: indexed(address)
    amount: uint256

event GuardianSet:
    guardian: indexed(address)

event BoardBound:
    board: indexed(address)
    models: indexed(address)

GRACE_PERIOD: public(constant(uint64)) = 14 * 86_400
MIN_TIMELOCK: constant(uint64) = 3_600
MAX_TIMELOCK: constant(uint64) = 30 * 86_400
SET_GUARDIAN: constant(bytes4) = method_id("setGuardian(address)", output_type=bytes4)
SET_OWNER: constant(bytes4) = method_id("setOwner(address)", output_type=bytes4)

token: public(immutable(address))
board: public(address)
models: public(address)
guardian: public(address)

changeThresholdBps: public(uint16)
timelock: public(uint64)
houseTasksPerDay: public(uint32)
maxHouseBounty: public(uint128)
houseSpendPerDay: public(uint128)
houseTasksOnDay: public(HashMap[uint256, uint32])
houseSpentOnDay: public(HashMap[uint256, uint128])

changeCount: public(uint256)
vetoed: public(HashMap[address, HashMap[bytes4, bool]])
approvedBy: public(HashMap[uint256, address])
changes: HashMap[uint256, Change]
decision_of: HashMap[uint256, uint256]


@deploy
def __init__(
    treasury_token: address,
    decision_log: address,
    threshold_bps: uint16,
    timelock: uint64,
    tasks_per_day: uint32,
    max_bounty: uint128,
    spend_per_day: uint128,
    first_constitution: String[limits.CONSTITUTION],
):
    errors.require(treasury_token != empty(address), "ZeroAddress()")
    token = treasury_token
    judged.__init__(decision_log)
    charter.__init__(first_constitution)
    self._set_parameters(threshold_bps, timelock, tasks_per_day, max_bounty, spend_per_day)
    self._set_guardian(msg.sender)


@external
def bindBoard(board: address):
    errors.require(msg.sender == self.guardian, "NotGuardian()")
    errors.require(self.board == empty(address) and board.is_contract, "BadBoard()")
    models: address = staticcall Board(board).models()
    errors.require(
        staticcall Owned(board).owner() == self
        and staticcall Owned(models).owner() == self
        and staticcall Board(board).token() == token
        and staticcall Board(board).decisions() == judged.decisions.address,
        "BadBoard()",
    )
    self.board = board
    self.models = models
    log BoardBound(board=board, models=models)
    self._set_guardian(staticcall Board(board).guardian())


@external
@nonreentrant
def queue(decisionId: uint256, target: address, data: Bytes[limits.QUEUED_CALL]) -> uint256:
    judged.only_brain()
    errors.require(target != empty(address) and target in [self, self.board, self.models], "ForbiddenTarget()")
    errors.require(len(data) >= 4, "ForbiddenCall()")
    selector: bytes4 = convert(slice(data, 0, 4), bytes4)
    errors.require(selector not in [SET_GUARDIAN, SET_OWNER], "ForbiddenCall()")
    errors.require(not self.vetoed[target][selector], "VetoedCall()")
    if target == self and selector == charter.AMEND:
        charter.check(data)
    subject: bytes32 = keccak256(abi_encode(chain.id, self, target, data))
    decision: judged.Decision = judged.use(decisionId, judged.CHANGE, subject, 0)
    errors.require(decision.answer == judged.YES, "BadDecision()")
    errors.require(decision.confidenceBps >= self.changeThresholdBps, "BelowThreshold()")

    id: uint256 = self.changeCount + 1
    eta: uint64 = convert(block.timestamp, uint64) + self.timelock
    self.changeCount = id
    self.changes[id].target = target
    self.changes[id].data = data
    self.changes[id].eta = eta
    self.decision_of[id] = decisionId
    log Queued(changeId=id, decisionId=decisionId, target=target, data=data, eta=eta)
    return id


@external
@nonreentrant
def execute(changeId: uint256):
    change: Change = self._pending(changeId)
    selector: bytes4 = convert(slice(change.data, 0, 4), bytes4)
    errors.require(not self.vetoed[change.target][selector], "VetoedCall()")
    errors.require(not judged.is_void(self.decision_of[changeId]), "VoidDecision()")
    now: uint64 = convert(block.timestamp, uint64)
    errors.require(now >= change.eta, "NotReady()")
    errors.require(now <= change.eta + GRACE_PERIOD, "Expired()")
    if change.target == self and selector == charter.AMEND:
        charter.check(change.data)
        errors.require(self.approvedBy[changeId] == self.guardian, "NotApproved()")
    self.changes[changeId].executed = True

    succeeded: bool = False
    reason: Bytes[1_024] = b""
    succeeded, reason = raw_call(change.target, change.data, max_outsize=1_024, revert_on_failure=False)
    if not succeeded:
        raw_revert(abi_encode(reason, method_id=method_id("CallFailed(bytes)")))
    log Executed(changeId=changeId)


@external
def veto(changeId: uint256):
    errors.require(msg.sender == self.guardian, "NotGuardian()")
    change: Change = self._pending(changeId)
    selector: bytes4 = convert(slice(change.data, 0, 4), bytes4)
    self.changes[changeId].vetoed = True
    self.vetoed[change.target][selector] = True
    log Vetoed(changeId=changeId, target=change.target, selector=selector)


@external
def vetoChange(changeId: uint256):
    errors.require(msg.sender == self.guardian, "NotGuardian()")
    self._pending(changeId)
    self.changes[changeId].vetoed = True
    log ChangeVetoed(changeId=changeId)


@external
def approveAmendment(changeId: uint256, replaces: bytes32, hash: bytes32):
    """
    @notice It names both hashes, so that whoever signs it can see what it does.
    """
    errors.require(msg.sender == self.guardian, "NotGuardian()")
    change: Change = self._pending(changeId)
    named: bytes32 = keccak256(concat(charter.AMEND, replaces, hash))
    errors.require(change.target == self and keccak256(change.data) == named, "BadAmendment()")
    charter.check(change.data)
    self.approvedBy[changeId] = msg.sender
    log AmendmentApproved(changeId=changeId, guardian=msg.sender)


@external
def clearVeto(target: address, selector: bytes4):
    self._only_admin()
    self.vetoed[target][selector] = False
    log VetoCleared(target=target, selector=selector)


@external
def setGuardian(guardian: address):
    self._only_admin()
    self._set_guardian(guardian)
    if self.board != empty(address):
        extcall Board(self.board).setGuardian(guardian)


@external
@nonreentrant
def postHouseTask(bounty: uint128, deadline: uint64, briefHash: bytes32, briefURI: String[limits.BRIEF_URI]) -> uint256:
    judged.only_brain()
    errors.require(self.board != empty(address), "BadBoard()")
    day: uint256 = block.timestamp // 86_400
    errors.require(bounty <= self.maxHouseBounty, "OverHouseBounty()")
    errors.require(self.houseTasksOnDay[day] < self.houseTasksPerDay, "HouseCapReached()")
    self.houseTasksOnDay[day] += 1
    self.houseSpentOnDay[day] += bounty
    errors.require(self.houseSpentOnDay[day] <= self.houseSpendPerDay, "HouseSpendReached()")

    approved: bool = extcall IERC20(token).approve(self.board, convert(bounty, uint256), default_return_value=True)
    errors.require(approved, "TransferMismatch()")
    id: uint256 = extcall Board(self.board).post(bounty, deadline, briefHash, briefURI)
    log HouseTaskPosted(taskId=id, bounty=bounty)
    return id


@external
def setParameters(
    changeThresholdBps: uint16,
    timelock: uint64,
    houseTasksPerDay: uint32,
    maxHouseBounty: uint128,
    houseSpendPerDay: uint128,
):
    errors.require(msg.sender == self, "NotSelf()")
    self._set_parameters(changeThresholdBps, timelock, houseTasksPerDay, maxHouseBounty, houseSpendPerDay)


@external
def transfer(to: address, amount: uint256):
    """
    @dev Only `execute` gets here, and it already holds the reentrancy lock.
    """
    errors.require(msg.sender == self, "NotSelf()")
    errors.require(to != empty(address), "ZeroAddress()")
    tokens.pay(token, to, amount)
    log Transferred(to=to, amount=amount)


@external
@view
def getChange(changeId: uint256) -> Change:
    return self._known(changeId)


@external
@view
def changeSubject(target: address, data: Bytes[limits.PROPOSED_CALL]) -> bytes32:
    return keccak256(abi_encode(chain.id, self, target, data))


@internal
@view
def _known(id: uint256) -> Change:
    errors.require(0 < id and id <= self.changeCount, "UnknownChange()")
    return self.changes[id]


@internal
@view
def _pending(id: uint256) -> Change:
    change: Change = self._known(id)
    errors.require(not change.executed and not change.vetoed, "Closed()")
    return change


@internal
@view
def _only_admin():
    errors.require(msg.sender == staticcall judged.decisions.owner(), "NotAdmin()")


@internal
def _set_guardian(guardian: address):
    errors.require(guardian != empty(address), "ZeroAddress()")
    self.guardian = guardian
    log GuardianSet(guardian=guardian)


@internal
def _set_parameters(
    threshold_bps: uint16, timelock: uint64, tasks_per_day: uint32, max_bounty: uint128, spend_per_day: uint128
):
    errors.require(
        5_000 <= threshold_bps
        and threshold_bps <= 10_000
        and MIN_TIMELOCK <= timelock
        and timelock <= MAX_TIMELOCK
        and max_bounty <= spend_per_day,
        "BadConfig()",
    )
    self.changeThresholdBps = threshold_bps
    self.timelock = timelock
    self.houseTasksPerDay = tasks_per_day
    self.maxHouseBounty = max_bounty
    self.houseSpendPerDay = spend_per_day
    log ParametersSet(
        changeThresholdBps=threshold_bps,
        timelock=timelock,
        houseTasksPerDay=tasks_per_day,
        maxHouseBounty=max_bounty,
        houseSpendPerDay=spend_per_day,
    )
