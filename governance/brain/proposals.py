"""Proposals, applications and the operator's own motions: decide, queue, and settle the bond."""

from contextlib import suppress

from django.db import transaction
from django.db.models import QuerySet

from decisions.documents.proposal import ProposalText
from decisions.keccak import keccak_hex
from governance.alerts import Severity, raise_alert
from governance.brain import calls, quotas
from governance.brain.asking import ask_for, get_answer, require_seat, stop
from governance.brain.conditions import Condition, expect
from governance.brain.look import Later, Look
from governance.brain.orders import carry_out
from governance.brain.recording import holds_answer, record
from governance.chain.network import Contracts
from governance.chain.units import percent
from governance.models import Ask, Decision, Job, Motion, Proposal, Settings
from governance.models.decisions import Kind, Stage
from governance.models.fields import LAST_TIME
from governance.models.proposals import Bond


def _decisions_on(subject: str) -> QuerySet[Decision]:
    return Decision.objects.filter(kind=Kind.CHANGE, subject=subject).order_by("id")


def question_key(proposal: Proposal) -> tuple[str, Stage, str, int]:
    """Its subject, stage, hash and round. The round counts this call's proposals: a reorg shifts ids."""
    stage = Stage.APPLICATION if proposal.is_application else Stage.CHANGE
    round = Proposal.objects.filter(subject=proposal.subject, id__lte=proposal.id).count()
    return proposal.subject, stage, keccak_hex(f"{proposal.proposer}{proposal.uri}".encode()), round


def _why_not_to_queue(look: Look, decision: Decision, target: str, data: bytes) -> str:
    threshold = Settings.of(decision.set_number).get("changeThresholdBps", 0)
    if decision.confidence_bps < threshold:
        return f"The change threshold rose to {percent(threshold)} before it could be queued."
    if _decisions_on(decision.subject).filter(id__gt=decision.id).exists():
        return "The same call was decided again before it could be queued."
    return calls.why_not_to_queue(look.network, decision.contracts, target, data)


def _queue(look: Look, decision: Decision, target: str, data: bytes) -> None:
    """Returns once there is nothing to queue. Only our own brain's decisions are queued."""
    ask = Ask.objects.filter(record=decision.payload_hash).first()
    if not decision.is_adopted or not ask or ask.stopped or decision.changes.exists():
        return
    if reason := _why_not_to_queue(look, decision, target, data):
        with transaction.atomic():
            stop(ask, reason)
            title = f"Decision {decision.number} adopted a change that is not queued"
            raise_alert(
                f"not-queued:{ask.record_id}", Severity.WARNING, title, reason, decision.permanent_url
            )
        return
    require_seat(look, decision.set_number)
    queue = decision.contracts.executor.call("queue", decision.number, target, data)
    unused = expect(decision.contracts.executor.call("decisionUsed", decision.number), False)
    carry_out(look, queue, [holds_answer(look, ask, decision.number), unused])


def _still_open(proposal: Proposal) -> Condition:
    fields = {"subject": proposal.subject, "proposer": proposal.proposer, "createdAt": proposal.created_at}
    return expect(proposal.contracts.bonds.call("get", proposal.number), fields | {"state": Bond.OPEN.value})


def _decide(look: Look, proposal: Proposal) -> None:
    contracts, data = proposal.contracts, bytes(proposal.data)
    ask = ask_for(proposal.set_number, *question_key(proposal))
    if not ask.record_id:
        if ask.stopped:
            raise Later(ask.stopped, at=proposal.deadline + 1)
        quotas.charge_proposer(look, ask, proposal.proposer)
        if proposal.is_application:
            question = calls.question_on_application(
                look.network, contracts, proposal.proposer, proposal.application
            )
        else:
            question = calls.question_on_change(
                look.network, contracts, proposal.target, data, proposal.text, look.now
            )
        get_answer(look, ask, question, proposal.subject)
    on_call = _decisions_on(proposal.subject)
    record(
        look, ask, on_call, [_still_open(proposal)], since=proposal.first_event, not_after=proposal.deadline
    )


def look_at_proposal(look: Look, key: str) -> None:
    proposal = Proposal.objects.filter(id=int(key)).first()
    if proposal is None:
        return
    bonds, decision = proposal.contracts.bonds, proposal.decisions.order_by("id").last()
    is_open = proposal.state == Bond.OPEN
    if is_open:
        look.await_confirmations(proposal.first_event, proposal.created_at)
    if decision is None and is_open:
        if look.now > proposal.deadline:
            carry_out(look, bonds.call("expire", proposal.number), [_still_open(proposal)])
        _decide(look, proposal)
        raise Later("Waiting for the mirror to show the decision.", at_most=2)
    if decision is None:
        return
    if is_open:
        # The bond does not wait for the queue, nor the queue for the bond.
        with suppress(Later):
            _queue(look, decision, proposal.target, bytes(proposal.data))
        carry_out(look, bonds.call("settle", proposal.number, decision.number), [_still_open(proposal)])
    _queue(look, decision, proposal.target, bytes(proposal.data))


def move(set_number: int, target: str, data: bytes, text: ProposalText) -> Motion:
    """Put the operator's own change to Jev, with no bond."""
    with transaction.atomic():
        motion = Motion.objects.create(
            contract_set_id=set_number, target=target, data=data, uri=text.to_uri()
        )
        Job.objects.schedule({motion.about: 0})
    return motion


def ask_of_motion(contracts: Contracts, motion: Motion) -> Ask:
    """Each motion has a question of its own, even if an earlier one had the same call and text."""
    subject = contracts.change_subject(motion.target, bytes(motion.data))
    question = {
        "contract_set_id": motion.contract_set_id,
        "subject": subject,
        "stage": Stage.CHANGE,
        "judged": keccak_hex(motion.uri.encode()),
        "round": Ask.objects.filter(subject=subject, motion__isnull=False).count() + 1,
    }
    return Ask.objects.get_or_create(motion=motion, defaults=question)[0]


def look_at_motion(look: Look, key: str) -> None:
    motion = Motion.objects.get(id=int(key))
    contracts, data = look.network.numbered(motion.contract_set_id), bytes(motion.data)
    ask = ask_of_motion(contracts, motion)
    if decision := _decisions_on(ask.subject).filter(payload_hash=ask.record_id or "").last():
        return _queue(look, decision, motion.target, data)
    # The bond of an open proposal would be settled by this decision, on text that is not its own.
    if not ask.stopped and (bonded := Proposal.objects.open().filter(subject=ask.subject).first()):
        stop(ask, f"The same call is open as proposal {bonded.number}.")
    if ask.stopped:
        return None
    if not ask.record_id:
        text = ProposalText.from_uri(motion.uri)
        question = calls.question_on_change(look.network, contracts, motion.target, data, text, look.now)
        get_answer(look, ask, question, ask.subject)
    none_open = expect(contracts.bonds.call("openProposal", ask.subject), 0)
    record(look, ask, _decisions_on(ask.subject), [none_open], since=0, not_after=LAST_TIME)
    raise Later("Waiting for the mirror to show the decision.", at_most=1)
