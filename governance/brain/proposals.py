"""A proposal's life: it is decided, its call is queued if Jev adopted it, and its bond is settled.

A worker's application is a proposal too. A motion is the operator's own, and has no bond.
"""

from django.db import transaction
from django.db.models import QuerySet

from decisions.calls import Cause
from decisions.documents.proposal import ProposalText
from decisions.keccak import keccak_hex
from decisions.questions.question import Question
from governance import provenance
from governance.alerts import Severity, raise_alert
from governance.brain import calls, keys, quotas, shared_limits
from governance.brain.asking import ask_for, get_answer, stop
from governance.brain.context import StepContext
from governance.brain.transactions import Condition, expect, holds_answer, record_answer, send
from governance.chain.features import LONGEST_HOLD
from governance.chain.network import Contracts
from governance.chain.pauses import is_paused, lapses_at
from governance.chain.units import DAY, percent
from governance.models import Ask, Change, Decision, Job, Motion, Proposal
from governance.models.decisions import Kind, Stage
from governance.models.fields import LAST_TIME
from governance.models.proposals import Bond
from governance.models.provenance import Origin
from governance.scheduling.jobs import AGAIN, Done, Next, Retry, Wait

FIREWALL_TRIES = 3
_TURN = Retry("turn", "An earlier proposal counts towards the same limit, and goes first.", longest=2)


def proposal_step(context: StepContext, key: str) -> Next:
    proposal = Proposal.objects.filter(id=int(key)).first()
    if proposal is None:
        return Done()
    bonds, decision = proposal.contracts.bonds, proposal.decisions.order_by("id").last()
    target, data = proposal.target, bytes(proposal.data)
    if decision and decision.is_void:
        decision = None
    if decision and (origin := provenance.origins([decision.id]).get(decision.id)):
        if proposal.state != Bond.OPEN:
            return Done()
        if origin != Origin.FORGED or context.now > proposal.deadline:
            return Wait(provenance.why_held([decision.id]), until=context.now + DAY)
        # Only the latest decision settles a bond, so our own answer takes the forgery's place.
        decision = None
    if proposal.state != Bond.OPEN:
        return _queue(context, decision, target, data) if decision else Done()
    if wait := context.unconfirmed(proposal.first_event, proposal.created_at):
        return wait

    if decision is None and context.now > proposal.deadline:
        return send(context, bonds.call("expire", proposal.number), [_still_open(proposal)])
    if decision is None:
        return _decide(context, proposal)
    # The bond does not wait for the queue, nor the queue for the bond. Once the bond is settled, this job
    # runs again, and sees the queueing through.
    queueing = _queue(context, decision, target, data)
    if held := _bond_is_held(context, decision):
        return held if isinstance(queueing, Done) else queueing
    return send(context, bonds.call("settle", proposal.number, decision.number), [_still_open(proposal)])


def _bond_is_held(context: StepContext, decision: Decision) -> Wait | None:
    """Our own release settles nothing within an hour of its decision, or in a pause."""
    features, settings = decision.contracts.features, context.settings(decision.set_number)
    if features.settlement_delay and context.now <= (
        last := decision.recorded_at + features.settlement_delay
    ):
        return Wait(until=last + 1)
    freed_at = decision.recorded_at + LONGEST_HOLD
    if features.pause_stops_clocks and is_paused(settings, context.now) and context.now < freed_at:
        return Wait("The board is paused, so nothing settles.", until=lapses_at(settings) or freed_at)
    return None


def question_key(proposal: Proposal) -> tuple[str, Stage, str, int]:
    """What identifies the proposal's `Ask`: its subject, stage, the hash of its text, and its round.

    The round counts the proposals of this same call. A proposal's id would not do, since a reorg can shift
    it.
    """
    stage = Stage.APPLICATION if proposal.is_application else Stage.CHANGE
    round = Proposal.objects.filter(subject=proposal.subject, id__lte=proposal.id).count()
    return proposal.subject, stage, keccak_hex(f"{proposal.proposer}{proposal.uri}".encode()), round


def _decide(context: StepContext, proposal: Proposal) -> Next:
    ask = ask_for(proposal.set_number, *question_key(proposal))
    if not ask.stopped and (reason := calls.why_overtaken(context.network, proposal)):
        stop(ask, f"{reason} The bond returns.")
    if ask.stopped and proposal.contracts.features.dismissing:
        dismiss = proposal.contracts.bonds.call("dismiss", proposal.number)
        return keys.unable_to_decide(context, proposal.set_number) or send(
            context, dismiss, [_still_open(proposal)], not_after=proposal.deadline
        )
    if not ask.record_id:
        if ask.stopped:
            return Wait(ask.stopped, until=proposal.deadline + 1)
        if shared_limits.is_behind_undecided(proposal, context.now) or shared_limits.is_behind_adopted(
            proposal.contracts, proposal.data
        ):
            return _TURN
        if over_quota := quotas.charge_proposer(ask, proposal.proposer, context.now):
            return over_quota
        if wait := get_answer(context, ask, _question(context, proposal), proposal.subject):
            # The text is never replaced, since Jev would refuse an empty one and the bond would burn.
            if ask.attempts.filter(cause=Cause.FIREWALL).count() >= FIREWALL_TRIES:
                stop(ask, "The judge's firewall refuses this text. The bond returns; other words may pass.")
                return AGAIN
            return wait
    return _record(
        context, ask, _still_open(proposal), since=proposal.first_event, not_after=proposal.deadline
    )


def _question(context: StepContext, proposal: Proposal) -> Question:
    network, contracts = context.network, proposal.contracts
    if proposal.is_application:
        return calls.question_on_application(network, contracts, proposal.proposer, proposal.application)
    data = bytes(proposal.data)
    return calls.question_on_change(network, contracts, proposal.target, data, proposal.text, context.now)


def _still_open(proposal: Proposal) -> Condition:
    fields = {"subject": proposal.subject, "proposer": proposal.proposer, "createdAt": proposal.created_at}
    return expect(proposal.contracts.bonds.call("get", proposal.number), fields | {"state": Bond.OPEN.value})


def _record(context: StepContext, ask: Ask, condition: Condition, *, since: int, not_after: int) -> Next:
    on_call, unamended = _decisions_on(ask.subject), calls.under_same_constitution(context.network, ask)
    if unamended is None:
        stop(ask, calls.AMENDED)
        return AGAIN
    number = record_answer(context, ask, on_call, [condition, *unamended], since=since, not_after=not_after)
    if isinstance(number, Next):
        return number
    return Retry("mirror", "Waiting for the mirror to show the decision.", longest=1)


def _decisions_on(subject: str) -> QuerySet[Decision]:
    return Decision.objects.filter(kind=Kind.CHANGE, subject=subject).order_by("id")


def _queue(context: StepContext, decision: Decision, target: str, data: bytes) -> Next:
    """Queue the call if the decision adopted it. Only our own brain's decisions are queued."""
    ask = Ask.objects.filter(record=decision.payload_hash).first()
    if not decision.is_adopted or not ask or ask.stopped or _was_queued(decision):
        return Done()
    if decision.is_void or provenance.why_held([decision.id]):
        return Done()
    if shared_limits.is_behind_adopted(decision.contracts, data, decision):
        return _TURN
    # Once the mirror shows its change, the call counts against itself.
    if (reason := _why_not_to_queue(context, decision, target, data)) and not decision.changes.exists():
        with transaction.atomic():
            stop(ask, reason)
            title = f"Decision {decision.number} adopted a change that is not queued"
            raise_alert(
                f"not-queued:{ask.record_id}", Severity.WARNING, title, reason, decision.permanent_url
            )
        return Done()
    if wait := keys.unable_to_decide(context, decision.set_number):
        return wait
    queue = decision.contracts.executor.call("queue", decision.number, target, data)
    unused = expect(decision.contracts.executor.call("decisionUsed", decision.number), False)
    return send(context, queue, [holds_answer(context, ask, decision.number), unused])


def _was_queued(decision: Decision) -> bool:
    """Whether its answer has had its change. A forgery or a voiding has one answer recorded twice."""
    changes = list(Change.objects.filter(decision__payload_hash=decision.payload_hash))
    unknown = provenance.origins(each.decision_id for each in changes)
    return any(
        each.decision_id == decision.id
        or each.executed_at
        or (each.decision_id not in unknown and (each.vetoed_at or not each.is_void))
        for each in changes
    )


def _why_not_to_queue(context: StepContext, decision: Decision, target: str, data: bytes) -> str:
    threshold = context.settings(decision.set_number).get("changeThresholdBps", 0)
    if decision.confidence_bps < threshold:
        return f"The change threshold rose to {percent(threshold)} before it could be queued."
    if _decisions_on(decision.subject).filter(id__gt=decision.id).exists():
        return "The same call was decided again before it could be queued."
    return calls.why_not_to_queue(
        context.network, calls.case_of(context.network, decision.contracts, target, data), decision
    )


def move(set_number: int, target: str, data: bytes, text: ProposalText) -> Motion:
    """Store a motion, the operator's own change with no bond, and schedule the job that puts it to Jev."""
    with transaction.atomic():
        motion = Motion.objects.create(
            contract_set_id=set_number, target=target, data=data, uri=text.to_uri()
        )
        Job.objects.schedule({motion.about: 0})
    return motion


def motion_step(context: StepContext, key: str) -> Next:
    motion = Motion.objects.get(id=int(key))
    contracts, data = context.network.numbered(motion.contract_set_id), bytes(motion.data)
    ask = ask_of_motion(contracts, motion)
    if decision := _decisions_on(ask.subject).filter(payload_hash=ask.record_id or "").last():
        return _queue(context, decision, motion.target, data)
    # The bond of an open proposal would be settled by this decision, on text that is not its own.
    if not ask.stopped and (bonded := Proposal.objects.open().filter(subject=ask.subject).first()):
        stop(ask, f"The same call is open as proposal {bonded.number}.")
    if ask.stopped:
        return Done()
    if not ask.record_id:
        if shared_limits.is_behind_adopted(contracts, data):
            return _TURN
        text = ProposalText.from_uri(motion.uri)
        question = calls.question_on_change(
            context.network, contracts, motion.target, data, text, context.now
        )
        if wait := get_answer(context, ask, question, ask.subject):
            return wait
    none_open = expect(contracts.bonds.call("openProposal", ask.subject), 0)
    return _record(context, ask, none_open, since=0, not_after=LAST_TIME)


def ask_of_motion(contracts: Contracts, motion: Motion) -> Ask:
    """The motion's `Ask`.

    Each motion has a question of its own, even if an earlier one had the same call and text.
    """
    subject = contracts.change_subject(motion.target, bytes(motion.data))
    question = {
        "contract_set_id": motion.contract_set_id,
        "subject": subject,
        "stage": Stage.CHANGE,
        "judged": keccak_hex(motion.uri.encode()),
        "round": Ask.objects.filter(subject=subject, motion__isnull=False).count() + 1,
    }
    return Ask.objects.get_or_create(motion=motion, defaults=question)[0]
