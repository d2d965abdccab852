# pragma version 0.4.3
# pragma evm-version cancun
"""
@title TaskBoard
@notice Escrows a bounty from posting until it is paid or refunded.

        Poster    posts, raises the grade bar while the task is open, disputes, and appeals a ruling to pay.
        Worker    is the hired model's account. It submits, disputes, and appeals a ruling to refund.
        Brain     applies the hire, the grade, the ruling and the ruling on appeal.
        Anyone    finalizes, strictly after the current step's time is up.
        Owner     is the executor, and sets the terms. It and the guardian pause and unpause.

        A worker is paid only on a yes at the task's own threshold. A weak ruling keeps what stood before it.
        A pause stops posting and the brain, but not the clocks. No role can move a bounty any other way.
"""

from . import ModelRegistry
from . import WorkerStaking
from .modules import board_terms as terms
from .modules import errors
from .modules import ids
from .modules import judged
from .modules import limits
from .modules import owned
from .modules import tasks
from .modules import tokens

initializes: owned
initializes: judged
initializes: terms[owned := owned]
exports: (owned.__interface__, judged.__interface__, terms.__interface__)

token: public(immutable(address))
models: public(immutable(ModelRegistry.__interface__))
staking: public(immutable(WorkerStaking.__interface__))
count: public(uint256)
get: public(HashMap[uint256, tasks.Task])
appealOf: public(HashMap[uint256, tasks.Appeal])


@deploy
def __init__(
    bounty_token: address,
    decision_log: address,
    registry: address,
    worker_staking: address,
    config: terms.Config,
    appeal_config: terms.AppealConfig,
    fee_bps: uint16,
    fee_router: address,
):
    errors.require(empty(address) not in [bounty_token, registry, worker_staking], "ZeroAddress()")
    token = bounty_token
    models = ModelRegistry.__at__(registry)
    staking = WorkerStaking.__at__(worker_staking)
    owned.__init__()
    judged.__init__(decision_log)
    terms.__init__(config, appeal_config, fee_bps, fee_router)


@external
@nonreentrant
def post(bounty: uint128, deadline: uint64, briefHash: bytes32, briefURI: String[limits.BRIEF_URI]) -> uint256:
    terms.only_unpaused()
    config: terms.Config = terms.config
    now: uint64 = tasks.now()
    errors.require(bounty >= config.minBounty, "BadBounty()")
    errors.require(now + config.minDuration <= deadline and deadline <= now + config.maxDuration, "BadDeadline()")

    id: uint256 = self.count + 1
    self.count = id
    self.get[id].poster = msg.sender
    self.get[id].bounty = bounty
    self.get[id].deadline = deadline
    self.get[id].status = tasks.OPEN
    self.get[id].briefHash = briefHash
    self.get[id].postedAt = now
    self.get[id].feeRecipient = terms.feeRouter
    self.get[id].feeBps = terms.feeBps
    self.get[id].hireThresholdBps = config.hireThresholdBps
    self.get[id].gradeThresholdBps = config.gradeThresholdBps
    self.get[id].ruleThresholdBps = config.ruleThresholdBps
    self.get[id].gradeWindow = config.gradeWindow
    self.get[id].disputeWindow = config.disputeWindow
    self.get[id].ruleWindow = config.ruleWindow
    self.appealOf[id].window = terms.appealConfig.window
    self.appealOf[id].bondBps = terms.appealConfig.bondBps

    tokens.take(token, msg.sender, convert(bounty, uint256))
    log tasks.Posted(
        id=id, poster=msg.sender, bounty=bounty, deadline=deadline, briefHash=briefHash, briefURI=briefURI
    )
    return id


@external
@nonreentrant
def raiseGradeBar(id: uint256, bps: uint16):
    self._only_in(id, tasks.OPEN)
    errors.require(msg.sender == self.get[id].poster, "NotPoster()")
    errors.require(self.get[id].gradeThresholdBps < bps and bps <= 10_000, "BadThreshold()")
    self.get[id].gradeThresholdBps = bps
    self.get[id].ruleThresholdBps = max(self.get[id].ruleThresholdBps, bps)
    log tasks.GradeBarRaised(id=id, gradeThresholdBps=bps, ruleThresholdBps=self.get[id].ruleThresholdBps)


@external
@nonreentrant
def hire(id: uint256, decisionId: uint256):
    self._only_brain_in(id, tasks.OPEN)
    errors.require(tasks.now() < self.get[id].deadline, "TooLate()")
    decision: judged.Decision = judged.use(decisionId, judged.HIRE, self._subject(id), self.get[id].postedAt)
    model: bytes32 = decision.answer
    if model == empty(bytes32) or decision.confidenceBps < self.get[id].hireThresholdBps:
        log tasks.HireHeld(id=id, decisionId=decisionId)
        return

    self.get[id].status = tasks.HIRED
    self.get[id].model = model
    if ids.is_account(model):
        account: address = convert(model, address)
        errors.require((staticcall staking.worker(model))[1] and terms.workerAllowed[account], "ModelInactive()")
        extcall staking.hold(account)
    else:
        errors.require((staticcall models.get(model)).active, "ModelInactive()")
    log tasks.WorkerHired(id=id, model=model, decisionId=decisionId)


@external
@nonreentrant
def submit(id: uint256, resultHash: bytes32, resultURI: String[limits.RESULT_URI]):
    self._only_in(id, tasks.HIRED)
    model: bytes32 = self.get[id].model
    worker: address = convert(model, address) if ids.is_account(model) else (staticcall models.get(model)).account
    errors.require(msg.sender == worker, "NotWorker()")
    self._only_in_time(id)
    self.get[id].status = tasks.SUBMITTED
    self.get[id].resultHash = resultHash
    self.get[id].submittedAt = tasks.now()
    self.get[id].payee = msg.sender
    log tasks.WorkSubmitted(id=id, model=model, resultHash=resultHash, resultURI=resultURI)


@external
@nonreentrant
def grade(id: uint256, decisionId: uint256):
    self._only_brain_in(id, tasks.SUBMITTED)
    self._only_in_time(id)
    decision: judged.Decision = judged.use(decisionId, judged.GRADE, self._subject(id), self.get[id].submittedAt)
    accepted: bool = decision.answer == judged.YES and decision.confidenceBps >= self.get[id].gradeThresholdBps
    self.get[id].status = tasks.GRADED
    self.get[id].accepted = accepted
    self.get[id].gradedAt = tasks.now()
    log tasks.WorkGraded(id=id, decisionId=decisionId, accepted=accepted)


@external
@nonreentrant
def dispute(id: uint256):
    self._only_in(id, tasks.GRADED)
    by_model: bool = msg.sender == self.get[id].payee
    errors.require(by_model or msg.sender == self.get[id].poster, "NotDisputant()")
    self._only_in_time(id)
    self.get[id].status = tasks.DISPUTED
    self.get[id].disputed = True
    self.get[id].disputedByModel = by_model
    self.get[id].disputedAt = tasks.now()
    log tasks.GradeDisputed(id=id, opener=msg.sender)


@external
@nonreentrant
def rule(id: uint256, decisionId: uint256):
    self._only_brain_in(id, tasks.DISPUTED)
    self._only_in_time(id)
    decision: judged.Decision = judged.use(decisionId, judged.RULING, self._subject(id), self.get[id].disputedAt)
    confident: bool = decision.confidenceBps >= self.get[id].ruleThresholdBps
    pays: bool = decision.answer == judged.YES if confident else self.get[id].accepted
    self.get[id].status = tasks.RULED
    self.appealOf[id].ruledAt = tasks.now()
    self.appealOf[id].pays = pays
    self.appealOf[id].confident = confident
    log tasks.Ruled(id=id, decisionId=decisionId, paid=pays, confident=confident)
    if self.appealOf[id].window == 0 or self._bond(id) == 0:
        self._settle_ruling(id)


@external
@nonreentrant
def appeal(id: uint256):
    self._only_in(id, tasks.RULED)
    loser: address = self.get[id].poster if self.appealOf[id].pays else self.get[id].payee
    errors.require(msg.sender == loser, "NotAppellant()")
    self._only_in_time(id)
    bond: uint128 = self._bond(id)
    self.get[id].status = tasks.APPEALED
    self.appealOf[id].appellant = msg.sender
    self.appealOf[id].bond = bond
    self.appealOf[id].appealedAt = tasks.now()
    tokens.take(token, msg.sender, convert(bond, uint256))
    log tasks.Appealed(id=id, appellant=msg.sender, bond=bond)


@external
@nonreentrant
def ruleAppeal(id: uint256, decisionId: uint256):
    self._only_brain_in(id, tasks.APPEALED)
    self._only_in_time(id)
    decision: judged.Decision = judged.use(decisionId, judged.RULING, self._subject(id), self.appealOf[id].appealedAt)
    confident: bool = decision.confidenceBps >= self.get[id].ruleThresholdBps
    pays: bool = decision.answer == judged.YES if confident else self.appealOf[id].pays
    overturned: bool = pays != self.appealOf[id].pays
    if confident:
        self.appealOf[id].pays = pays
        self.appealOf[id].confident = True
    log tasks.AppealRuled(id=id, decisionId=decisionId, paid=pays, confident=confident, overturned=overturned)

    bond_to: address = self.appealOf[id].appellant
    if confident and not overturned:
        bond_to = self.get[id].feeRecipient
        if bond_to == empty(address):
            bond_to = self.get[id].payee if pays else self.get[id].poster
    self._settle_bond(id, bond_to)
    self._settle_ruling(id)


@external
@nonreentrant
def finalize(id: uint256):
    status: uint8 = self.get[id].status
    errors.require(status not in [0, tasks.PAID, tasks.REFUNDED], "BadStatus()")
    errors.require(tasks.now() > self._step_ends(id), "TooEarly()")
    if status == tasks.OPEN:
        self._settle(id, False, tasks.NOT_HIRED)
    elif status == tasks.HIRED:
        self._settle(id, False, tasks.NOT_DELIVERED)
    elif status == tasks.SUBMITTED:
        self._settle(id, False, tasks.NOT_GRADED)
    elif status in [tasks.GRADED, tasks.DISPUTED]:
        self._settle(id, self.get[id].accepted, tasks.REJECTED)
    else:
        if status == tasks.APPEALED:
            self._settle_bond(id, self.appealOf[id].appellant)
        self._settle_ruling(id)


@external
@view
def appealBond(id: uint256) -> uint128:
    return self._bond(id)


@external
@view
def subjectOf(id: uint256) -> bytes32:
    return self._subject(id)


@internal
def _settle_bond(id: uint256, to: address):
    tokens.pay(token, to, convert(self.appealOf[id].bond, uint256))
    log tasks.AppealBondSettled(id=id, to=to, bond=self.appealOf[id].bond)


@internal
def _settle_ruling(id: uint256):
    self._settle(id, self.appealOf[id].pays, tasks.RULED_FOR_POSTER if self.appealOf[id].confident else tasks.REJECTED)


@internal
def _settle(id: uint256, pays: bool, refund_reason: uint8):
    self.get[id].status = tasks.PAID if pays else tasks.REFUNDED
    bounty: uint128 = self.get[id].bounty
    model: bytes32 = self.get[id].model
    if pays:
        fee: uint128 = tokens.share(bounty, self.get[id].feeBps)
        if fee > 0:
            tokens.pay(token, self.get[id].feeRecipient, convert(fee, uint256))
            log tasks.FeeTaken(id=id, recipient=self.get[id].feeRecipient, fee=fee)
        tokens.pay(token, self.get[id].payee, convert(bounty - fee, uint256))
        log tasks.BountyPaid(id=id, model=model, account=self.get[id].payee, bounty=bounty, fee=fee)
    else:
        tokens.pay(token, self.get[id].poster, convert(bounty, uint256))
        log tasks.BountyRefunded(id=id, poster=self.get[id].poster, amount=bounty, reason=refund_reason)

    if model != empty(bytes32) and ids.is_account(model):
        lost_dispute: bool = not pays and self.get[id].disputedByModel and self.appealOf[id].ruledAt != 0
        self._settle_stake(convert(model, address), lost_dispute)


@internal
def _settle_stake(worker: address, slash: bool):
    # The admin can delist this board, or release its holds. Neither may freeze a bounty.
    if staticcall staking.slashers(self) and staticcall staking.held(worker) > 0:
        if slash:
            extcall staking.slash(worker)
        extcall staking.release(worker)


@internal
@view
def _step_ends(id: uint256) -> uint64:
    """
    @dev The last second of the current step. Acting and finalizing both read it, so they never overlap.
    """
    status: uint8 = self.get[id].status
    if status == tasks.SUBMITTED:
        return self.get[id].submittedAt + self.get[id].gradeWindow
    if status == tasks.GRADED:
        return self.get[id].gradedAt + self.get[id].disputeWindow
    if status == tasks.DISPUTED:
        return self.get[id].disputedAt + self.get[id].ruleWindow
    if status == tasks.RULED:
        return self.appealOf[id].ruledAt + self.appealOf[id].window
    if status == tasks.APPEALED:
        return self.appealOf[id].appealedAt + self.get[id].ruleWindow
    return self.get[id].deadline


@internal
@view
def _only_brain_in(id: uint256, status: uint8):
    judged.only_brain()
    terms.only_unpaused()
    self._only_in(id, status)


@internal
@view
def _only_in(id: uint256, status: uint8):
    errors.require(self.get[id].status == status, "BadStatus()")


@internal
@view
def _only_in_time(id: uint256):
    errors.require(tasks.now() <= self._step_ends(id), "TooLate()")


@internal
@view
def _bond(id: uint256) -> uint128:
    return tokens.share(self.get[id].bounty, self.appealOf[id].bondBps)


@internal
@view
def _subject(id: uint256) -> bytes32:
    return keccak256(abi_encode(chain.id, self, id))
