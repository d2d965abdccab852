# pragma version 0.4.3
# pragma evm-version cancun
"""
@title TaskBoard
@notice Escrows a bounty from posting until it is paid or refunded.

        Poster    posts, raises the grade bar or cancels while the task is open, disputes, and appeals a ruling to pay.
        Worker    is the hired model's account. It declines or submits, disputes, and appeals a ruling to refund.
        Brain     applies the hire, the grade, the ruling and the ruling on appeal.
        Anyone    finalizes, strictly after the current step's time is up, and reopens a task after a void decision.
        Owner     is the executor, and sets the terms. It and the guardian pause and unpause.

        A worker is paid only on a yes at the task's own threshold. A weak ruling keeps what stood before it.
        No money moves within an hour of the grade or ruling behind it. A pause stops posting, the brain, the
        clocks and settlement, but holds no task for more than 30 days. No role can move a bounty any other way.
"""

from . import ModelRegistry
from .modules import board_terms as terms
from .modules import errors
from .modules import escrow
from .modules import ids
from .modules import judged
from .modules import limits
from .modules import owned
from .modules import pausing
from .modules import payouts
from .modules import tasks
from .modules import tokens

initializes: owned
initializes: judged
initializes: payouts
initializes: terms[owned := owned]
initializes: pausing[owned := owned, terms := terms]
initializes: escrow[judged := judged, pausing := pausing, payouts := payouts]
exports: (
    owned.__interface__,
    judged.__interface__,
    payouts.__interface__,
    terms.__interface__,
    pausing.__interface__,
    escrow.__interface__,
)

DECLINE_WINDOW: constant(uint64) = 15 * 60
DECLINES_A_TASK: constant(uint8) = 3
DECLINES_A_DAY: constant(uint256) = 10
LEAST_DISPUTE_BOND_BPS: constant(uint16) = 1_000

models: public(immutable(ModelRegistry.__interface__))
count: public(uint256)
declined: public(HashMap[uint256, HashMap[bytes32, bool]])
declinesOnDay: public(HashMap[bytes32, HashMap[uint256, uint256]])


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
    errors.require(empty(address) not in [registry, worker_staking], "ZeroAddress()")
    models = ModelRegistry.__at__(registry)
    owned.__init__()
    judged.__init__(decision_log)
    payouts.__init__(bounty_token)
    terms.__init__(config, appeal_config, fee_bps, fee_router)
    escrow.__init__(worker_staking)


@external
@nonreentrant
def post(bounty: uint128, deadline: uint64, briefHash: bytes32, briefURI: String[limits.BRIEF_URI]) -> uint256:
    id: uint256 = self._post(bounty, deadline, briefHash)
    log tasks.Posted(
        id=id, poster=msg.sender, bounty=bounty, deadline=deadline, briefHash=briefHash, briefURI=briefURI
    )
    return id


@external
@nonreentrant
def postWithBar(
    bounty: uint128, deadline: uint64, briefHash: bytes32, briefURI: String[limits.BRIEF_URI], gradeBps: uint16
) -> uint256:
    """
    @notice A bar that is no higher than the standing one changes nothing.
    """
    id: uint256 = self._post(bounty, deadline, briefHash)
    log tasks.Posted(
        id=id, poster=msg.sender, bounty=bounty, deadline=deadline, briefHash=briefHash, briefURI=briefURI
    )
    if gradeBps > escrow.get[id].gradeThresholdBps:
        self._raise_bar(id, gradeBps)
    return id


@external
@nonreentrant
def raiseGradeBar(id: uint256, bps: uint16):
    self._only_poster_while_open(id)
    self._raise_bar(id, bps)


@external
@nonreentrant
def cancel(id: uint256):
    pausing.only_running()
    self._only_poster_while_open(id)
    log tasks.Cancelled(id=id)
    escrow.settle(id)


@external
@nonreentrant
def hire(id: uint256, decisionId: uint256):
    self._only_brain_in(id, tasks.OPEN)
    errors.require(pausing.clock() < escrow.progressOf[id].stepEnds, "TooLate()")
    decision: judged.Decision = judged.use(decisionId, judged.HIRE, self._subject(id), escrow.get[id].postedAt)
    errors.require(decisionId > escrow.progressOf[id].hireAfter, "StaleDecision()")
    model: bytes32 = decision.answer
    if model == empty(bytes32) or decision.confidenceBps < escrow.get[id].hireThresholdBps:
        log tasks.HireHeld(id=id, decisionId=decisionId)
        return

    errors.require(not self.declined[id][model], "ModelInactive()")
    escrow.get[id].status = tasks.HIRED
    escrow.get[id].model = model
    escrow.progressOf[id].hiredAt = pausing.clock()
    escrow.progressOf[id].hireDecision = decisionId
    self._restart_hold(id)
    if ids.is_account(model):
        account: address = convert(model, address)
        errors.require((staticcall escrow.staking.worker(model))[1] and terms.workerAllowed[account], "ModelInactive()")
        extcall escrow.staking.hold(account)
    else:
        errors.require((staticcall models.get(model)).active, "ModelInactive()")
    log tasks.WorkerHired(id=id, model=model, decisionId=decisionId)


@external
@nonreentrant
def decline(id: uint256):
    """
    @notice House tasks test a worker, so they cannot be declined. The last decline that a task allows refunds it.
    """
    pausing.only_running()
    model: bytes32 = self._only_worker_in_time(id)
    self._only_sound(id)
    errors.require(escrow.get[id].poster != owned.owner, "HouseTask()")
    errors.require(pausing.clock() <= escrow.progressOf[id].hiredAt + DECLINE_WINDOW, "TooLate()")
    day: uint256 = block.timestamp // 86_400
    errors.require(self.declinesOnDay[model][day] < DECLINES_A_DAY, "TooManyDeclines()")
    self.declinesOnDay[model][day] += 1
    self.declined[id][model] = True
    escrow.progressOf[id].declines += 1
    escrow.offer_again(id)
    log tasks.Declined(id=id, model=model, deadline=escrow.get[id].deadline)
    if escrow.progressOf[id].declines == DECLINES_A_TASK:
        escrow.settle(id)


@external
@nonreentrant
def submit(id: uint256, resultHash: bytes32, resultURI: String[limits.RESULT_URI]):
    model: bytes32 = self._only_worker_in_time(id)
    escrow.begin(id, tasks.SUBMITTED, escrow.get[id].gradeWindow)
    escrow.get[id].resultHash = resultHash
    escrow.get[id].submittedAt = tasks.now()
    escrow.get[id].payee = msg.sender
    log tasks.WorkSubmitted(id=id, model=model, resultHash=resultHash, resultURI=resultURI)


@external
@nonreentrant
def grade(id: uint256, decisionId: uint256):
    self._grade(id, decisionId)


@external
@nonreentrant
def gradeSealed(id: uint256, decisionId: uint256):
    """
    @notice For a refusal by a sealed test or key alone. The worker could not see it, so disputes without risk.
    """
    self._grade(id, decisionId)
    if not escrow.get[id].accepted:
        escrow.progressOf[id].sealed = True
        log tasks.SealedRefusal(id=id)


@external
@nonreentrant
def dispute(id: uint256):
    self._only_in(id, tasks.GRADED)
    by_model: bool = msg.sender == escrow.get[id].payee
    errors.require(by_model or msg.sender == escrow.get[id].poster, "NotDisputant()")
    self._only_sound(id)
    self._only_in_time(id)
    escrow.begin(id, tasks.DISPUTED, escrow.get[id].ruleWindow)
    escrow.get[id].disputed = True
    escrow.get[id].disputedByModel = by_model
    escrow.get[id].disputedAt = tasks.now()
    log tasks.GradeDisputed(id=id, opener=msg.sender)
    if escrow.get[id].accepted and not by_model:
        bond: uint128 = self._dispute_bond(id)
        escrow.progressOf[id].disputeBond = bond
        payouts.take(bond)
        log tasks.DisputeBonded(id=id, bond=bond)


@external
@nonreentrant
def rule(id: uint256, decisionId: uint256):
    decision: judged.Decision = self._use(id, tasks.DISPUTED, decisionId, judged.RULING, escrow.get[id].disputedAt)
    escrow.set_ruling(id, decision, escrow.get[id].accepted)
    escrow.appealOf[id].ruledAt = tasks.now()
    escrow.progressOf[id].rulingDecision = decisionId
    escrow.begin(id, tasks.RULED, escrow.appealOf[id].window if self._can_appeal(id) else limits.SETTLEMENT_DELAY)
    log tasks.Ruled(
        id=id, decisionId=decisionId, paid=escrow.appealOf[id].pays, confident=escrow.appealOf[id].confident
    )


@external
@nonreentrant
def appeal(id: uint256):
    self._only_in(id, tasks.RULED)
    errors.require(self._can_appeal(id), "BadStatus()")
    loser: address = escrow.get[id].poster if escrow.appealOf[id].pays else escrow.get[id].payee
    errors.require(msg.sender == loser, "NotAppellant()")
    self._only_sound(id)
    self._only_in_time(id)
    bond: uint128 = self._appeal_bond(id)
    escrow.begin(id, tasks.APPEALED, escrow.get[id].ruleWindow)
    escrow.appealOf[id].appellant = msg.sender
    escrow.appealOf[id].bond = bond
    escrow.appealOf[id].appealedAt = tasks.now()
    payouts.take(bond)
    log tasks.Appealed(id=id, appellant=msg.sender, bond=bond)


@external
@nonreentrant
def ruleAppeal(id: uint256, decisionId: uint256):
    decision: judged.Decision = self._use(id, tasks.APPEALED, decisionId, judged.RULING, escrow.appealOf[id].appealedAt)
    paid_before: bool = escrow.appealOf[id].pays
    confident: bool = decision.confidenceBps >= escrow.get[id].ruleThresholdBps
    if confident:
        escrow.set_ruling(id, decision, paid_before)
    pays: bool = escrow.appealOf[id].pays
    escrow.progressOf[id].appealDecision = decisionId
    escrow.progressOf[id].appealLost = confident and pays == paid_before
    escrow.begin(id, tasks.RULED, limits.SETTLEMENT_DELAY)
    log tasks.AppealRuled(id=id, decisionId=decisionId, paid=pays, confident=confident, overturned=pays != paid_before)


@external
@nonreentrant
def finalize(id: uint256):
    errors.require(escrow.get[id].status not in [0, tasks.PAID, tasks.REFUNDED], "BadStatus()")
    self._only_sound(id)
    if pausing.is_running():
        errors.require(pausing.clock() > escrow.progressOf[id].stepEnds, "TooEarly()")
    else:
        held: uint64 = pausing.paused_seconds() - escrow.progressOf[id].pausedBefore
        errors.require(held >= limits.LONGEST_HOLD, "IsPaused()")
    escrow.settle(id)


@external
@view
def appealBond(id: uint256) -> uint128:
    return self._appeal_bond(id)


@external
@view
def disputeBond(id: uint256) -> uint128:
    """
    @notice What the poster risks by disputing accepted work.
    """
    return self._dispute_bond(id)


@external
@view
def subjectOf(id: uint256) -> bytes32:
    return self._subject(id)


@internal
def _post(bounty: uint128, deadline: uint64, brief_hash: bytes32) -> uint256:
    pausing.only_running()
    config: terms.Config = terms.config
    now: uint64 = tasks.now()
    errors.require(bounty >= config.minBounty, "BadBounty()")
    errors.require(now + config.minDuration <= deadline and deadline <= now + config.maxDuration, "BadDeadline()")

    id: uint256 = self.count + 1
    self.count = id
    escrow.begin(id, tasks.OPEN, deadline - now)
    self._restart_hold(id)
    escrow.get[id].poster = msg.sender
    escrow.get[id].bounty = bounty
    escrow.get[id].deadline = deadline
    escrow.get[id].briefHash = brief_hash
    escrow.get[id].postedAt = now
    escrow.get[id].feeRecipient = terms.feeRouter
    escrow.get[id].feeBps = terms.feeBps
    escrow.get[id].hireThresholdBps = config.hireThresholdBps
    escrow.get[id].gradeThresholdBps = config.gradeThresholdBps
    escrow.get[id].ruleThresholdBps = config.ruleThresholdBps
    escrow.get[id].gradeWindow = config.gradeWindow
    # These steps follow a decision and end in a payment, so none is shorter than the delay.
    escrow.get[id].disputeWindow = max(config.disputeWindow, limits.SETTLEMENT_DELAY)
    escrow.get[id].ruleWindow = max(config.ruleWindow, limits.SETTLEMENT_DELAY)
    if terms.appealConfig.window > 0:
        escrow.appealOf[id].window = max(terms.appealConfig.window, limits.SETTLEMENT_DELAY)
    escrow.appealOf[id].bondBps = terms.appealConfig.bondBps
    payouts.take(bounty)
    return id


@internal
def _raise_bar(id: uint256, bps: uint16):
    errors.require(escrow.get[id].gradeThresholdBps < bps and bps <= 10_000, "BadThreshold()")
    escrow.get[id].gradeThresholdBps = bps
    escrow.get[id].ruleThresholdBps = max(escrow.get[id].ruleThresholdBps, bps)
    escrow.progressOf[id].hireAfter = staticcall judged.decisions.count()
    log tasks.GradeBarRaised(id=id, gradeThresholdBps=bps, ruleThresholdBps=escrow.get[id].ruleThresholdBps)


@internal
def _grade(id: uint256, decision_id: uint256):
    decision: judged.Decision = self._use(id, tasks.SUBMITTED, decision_id, judged.GRADE, escrow.get[id].submittedAt)
    accepted: bool = decision.answer == judged.YES and decision.confidenceBps >= escrow.get[id].gradeThresholdBps
    escrow.begin(id, tasks.GRADED, escrow.get[id].disputeWindow)
    escrow.get[id].accepted = accepted
    escrow.get[id].gradedAt = tasks.now()
    escrow.progressOf[id].gradeDecision = decision_id
    log tasks.WorkGraded(id=id, decisionId=decision_id, accepted=accepted)


@internal
def _use(id: uint256, status: uint8, decision_id: uint256, kind: uint8, since: uint64) -> judged.Decision:
    self._only_brain_in(id, status)
    self._only_sound(id)
    self._only_in_time(id)
    self._restart_hold(id)
    return judged.use(decision_id, kind, self._subject(id), since)


@internal
def _restart_hold(id: uint256):
    # Otherwise 30 days of earlier pauses would let a fresh forgery settle in the pause that was to catch it.
    escrow.progressOf[id].pausedBefore = pausing.paused_seconds()


@internal
def _only_brain_in(id: uint256, status: uint8):
    judged.only_brain()
    pausing.only_running()
    self._only_in(id, status)


@internal
@view
def _only_poster_while_open(id: uint256):
    self._only_in(id, tasks.OPEN)
    errors.require(msg.sender == escrow.get[id].poster, "NotPoster()")


@internal
@view
def _only_worker_in_time(id: uint256) -> bytes32:
    self._only_in(id, tasks.HIRED)
    model: bytes32 = escrow.get[id].model
    worker: address = convert(model, address) if ids.is_account(model) else (staticcall models.get(model)).account
    errors.require(msg.sender == worker, "NotWorker()")
    self._only_in_time(id)
    return model


@internal
@view
def _only_in(id: uint256, status: uint8):
    errors.require(escrow.get[id].status == status, "BadStatus()")


@internal
@view
def _only_in_time(id: uint256):
    errors.require(pausing.clock() <= escrow.progressOf[id].stepEnds, "TooLate()")


@internal
@view
def _only_sound(id: uint256):
    errors.require(escrow.status_before_void(id) == 0, "VoidDecision()")


@internal
@view
def _can_appeal(id: uint256) -> bool:
    return escrow.appealOf[id].window > 0 and self._appeal_bond(id) > 0 and escrow.appealOf[id].bond == 0


@internal
@view
def _appeal_bond(id: uint256) -> uint128:
    return tokens.share(escrow.get[id].bounty, escrow.appealOf[id].bondBps)


@internal
@view
def _dispute_bond(id: uint256) -> uint128:
    return tokens.share(escrow.get[id].bounty, max(escrow.appealOf[id].bondBps, LEAST_DISPUTE_BOND_BPS))


@internal
@view
def _subject(id: uint256) -> bytes32:
    return keccak256(abi_encode(chain.id, self, id))
