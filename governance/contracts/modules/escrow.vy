# pragma version 0.4.3
# pragma evm-version cancun
"""
@notice The board's tasks, their clocks, and every way in which a bounty, a bond or a stake leaves one.
"""

from . import errors
from . import ids
from . import judged
from . import pausing
from . import payouts
from . import tasks
from . import tokens

uses: judged
uses: pausing
uses: payouts

interface Staking:
    def worker(id: bytes32) -> (address, bool, uint128): view
    def slashers(board: address) -> bool: view
    def held(account: address) -> uint32: view
    def hold(account: address): nonpayable
    def release(account: address): nonpayable
    def slash(account: address) -> uint256: nonpayable

staking: public(immutable(Staking))
get: public(HashMap[uint256, tasks.Task])
appealOf: public(HashMap[uint256, tasks.Appeal])
progressOf: public(HashMap[uint256, tasks.Progress])


@deploy
def __init__(worker_staking: address):
    staking = Staking(worker_staking)


@external
@nonreentrant
def reopen(id: uint256):
    """
    @notice Takes a task back to before its earliest void decision, and returns the bonds of the steps undone.
    """
    status: uint8 = self.status_before_void(id)
    errors.require(status != 0, "BadStatus()")
    self.progressOf[id].reopened = True
    if status == tasks.OPEN:
        self.offer_again(id)
    else:
        self.begin(id, status, self.get[id].gradeWindow if status == tasks.SUBMITTED else self.get[id].ruleWindow)
        self.progressOf[id].appealDecision = 0
        self.progressOf[id].appealLost = False

    if status == tasks.APPEALED:
        self.set_ruling(id, staticcall judged.decisions.get(self.progressOf[id].rulingDecision), self.get[id].accepted)
    elif status != tasks.OPEN:
        self._settle_appeal_bond(id, self.appealOf[id].appellant)
        terms: tasks.Appeal = empty(tasks.Appeal)
        terms.window = self.appealOf[id].window
        terms.bondBps = self.appealOf[id].bondBps
        self.appealOf[id] = terms
        self.progressOf[id].rulingDecision = 0

    if status == tasks.SUBMITTED:
        self._settle_dispute_bond(id, self.get[id].poster)
        self.get[id].accepted = False
        self.get[id].disputed = False
        self.get[id].disputedByModel = False
        self.get[id].gradedAt = 0
        self.get[id].disputedAt = 0
        self.progressOf[id].gradeDecision = 0
        self.progressOf[id].disputeBond = 0
        self.progressOf[id].sealed = False
    log tasks.Reopened(id=id, status=status, deadline=self.get[id].deadline)


@external
@view
def needsReopening(id: uint256) -> bool:
    return self.status_before_void(id) != 0


@external
@view
def stepEndsAt(id: uint256) -> uint64:
    """
    @notice The last second of the current step. In a pause, it moves on with every second.
    """
    return self.progressOf[id].stepEnds + pausing.paused_seconds()


@internal
@view
def status_before_void(id: uint256) -> uint8:
    """
    @dev 0 unless the task is unsettled and rests on a void decision. Delivered work keeps even a void hire:
         the worker may be honest, and is paid only if a sound grade accepts the work.
    """
    status: uint8 = self.get[id].status
    if status == tasks.PAID or status == tasks.REFUNDED:
        return 0
    if status == tasks.HIRED:
        return tasks.OPEN if judged.is_void(self.progressOf[id].hireDecision) else 0
    if judged.is_void(self.progressOf[id].gradeDecision):
        return tasks.SUBMITTED
    if judged.is_void(self.progressOf[id].rulingDecision):
        return tasks.DISPUTED
    return tasks.APPEALED if judged.is_void(self.progressOf[id].appealDecision) else 0


@internal
def begin(id: uint256, status: uint8, seconds: uint64):
    self.get[id].status = status
    self.progressOf[id].stepEnds = pausing.clock() + seconds


@internal
def set_ruling(id: uint256, decision: judged.Decision, paid_before: bool):
    confident: bool = decision.confidenceBps >= self.get[id].ruleThresholdBps
    self.appealOf[id].confident = confident
    self.appealOf[id].pays = decision.answer == judged.YES if confident else paid_before


@internal
def offer_again(id: uint256):
    """
    @dev The task is open, with the time that it had left when it was hired.
    """
    left: uint64 = self.progressOf[id].stepEnds - self.progressOf[id].hiredAt
    self._settle_stake(self.get[id].model, False)
    self.begin(id, tasks.OPEN, left)
    self.get[id].deadline = tasks.now() + left
    self.get[id].model = empty(bytes32)
    self.progressOf[id].hireAfter = staticcall judged.decisions.count()


@internal
def settle(id: uint256):
    """
    @dev As the task stands. A side loses its bond or stake only to a confident ruling, and not if its appeal
         went unheard, which is the brain's fault.
    """
    status: uint8 = self.get[id].status
    pays: bool = self.appealOf[id].pays if status >= tasks.RULED else self.get[id].accepted
    confident: bool = self.appealOf[id].confident
    penalizes: bool = confident and status != tasks.APPEALED
    poster: address = self.get[id].poster
    payee: address = self.get[id].payee
    bounty: uint128 = self.get[id].bounty
    fee_recipient: address = self.get[id].feeRecipient
    self.get[id].status = tasks.PAID if pays else tasks.REFUNDED

    if not self.progressOf[id].appealLost:
        self._settle_appeal_bond(id, self.appealOf[id].appellant)
    elif fee_recipient != empty(address):
        self._settle_appeal_bond(id, fee_recipient)
    else:
        self._settle_appeal_bond(id, payee if pays else poster)
    self._settle_dispute_bond(id, payee if pays and penalizes else poster)

    if pays:
        fee: uint128 = tokens.share(bounty, self.get[id].feeBps)
        if fee > 0:
            self._pay(id, fee_recipient, fee)
            log tasks.FeeTaken(id=id, recipient=fee_recipient, fee=fee)
        self._pay(id, payee, bounty - fee)
        log tasks.BountyPaid(id=id, model=self.get[id].model, account=payee, bounty=bounty, fee=fee)
    else:
        self._pay(id, poster, bounty)
        reason: uint8 = tasks.RULED_FOR_POSTER if confident else tasks.REJECTED
        if status <= tasks.SUBMITTED:
            reason = status - tasks.OPEN
        log tasks.BountyRefunded(id=id, poster=poster, amount=bounty, reason=reason)

    lost_own_dispute: bool = penalizes and not pays and self.get[id].disputedByModel
    self._settle_stake(self.get[id].model, lost_own_dispute and not self.progressOf[id].sealed)


@internal
def _settle_appeal_bond(id: uint256, to: address):
    bond: uint128 = self.appealOf[id].bond
    if bond > 0:
        self._pay(id, to, bond)
        log tasks.AppealBondSettled(id=id, to=to, bond=bond)


@internal
def _settle_dispute_bond(id: uint256, to: address):
    bond: uint128 = self.progressOf[id].disputeBond
    if bond > 0:
        self._pay(id, to, bond)
        log tasks.DisputeBondSettled(id=id, to=to, bond=bond)


@internal
def _settle_stake(model: bytes32, slash: bool):
    if model == empty(bytes32) or not ids.is_account(model):
        return
    worker: address = convert(model, address)
    # The admin can delist this board, or release its holds. Neither may freeze a bounty.
    if staticcall staking.slashers(self) and staticcall staking.held(worker) > 0:
        if slash:
            extcall staking.slash(worker)
        extcall staking.release(worker)


@internal
def _pay(id: uint256, to: address, amount: uint128):
    payouts.pay(id, to, convert(amount, uint256))
