"""Where a proposal, an application or an operator's motion stands, and what becomes of its bond."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from decisions.documents.proposal import ProposalText
from governance.archive.circumstances import CallCase
from governance.archive.reviews import Reviewed, review_cases, review_proposals
from governance.brain.proposals import question_key
from governance.chain.network import current_network
from governance.chain.units import brain, moment, percent
from governance.constitution.decoding import decode_call
from governance.models import Ask, Decision, Job, Motion, Proposal
from governance.models.proposals import Bond
from portal.presenters.changes import ChangePresenter, present_changes
from portal.presenters.decisions import DecisionPresenter, present_decisions
from portal.presenters.summaries import NOT_READ, Summary, TimelineEntry, is_reading_history


@dataclass(frozen=True)
class Resolution:
    """A decision on a call, and the change that it led to."""

    decided: DecisionPresenter
    queued: ChangePresenter | None

    @property
    def summary(self) -> Summary:
        decided = self.decided.summary
        if self.decided.is_void:
            return decided
        if self.queued:
            change = self.queued.summary
            then = "" if self.queued.status.is_pending else "then "
            headline = f"{decided.headline}, {then}{change.headline.lower()}"
            return Summary(
                headline, decided.sentence, change.tone, f"{change.sentence} {change.note}".strip()
            )
        if self.decided.decision.is_adopted and not self.decided.not_queued:
            return replace(decided, note="It has not been queued behind the timelock so far.")
        return decided

    @property
    def motion(self) -> Motion | None:
        """The operator's motion that was decided, if it was one."""
        decision = self.decided.decision
        asks = Ask.objects.filter(record=decision.payload_hash, subject=decision.subject)
        return None if decision.proposal_id else Motion.objects.filter(id__in=asks.values("motion")).first()

    @property
    def timeline(self) -> list[TimelineEntry]:
        decision, summary = self.decided.decision, self.decided.summary
        detail = f"By decision {decision.number}."
        decided = TimelineEntry(
            summary.headline, decision.recorded_at, detail, summary.tone, decision.get_absolute_url()
        )
        if self.queued is None:
            return [decided]
        queued, *rest = self.queued.timeline
        return [decided, replace(queued, url=self.queued.change.get_absolute_url()), *rest]


@dataclass(frozen=True)
class BondState:
    """What has become of a bond, or will."""

    label: str
    sentence: str


_BOND_NOT_READ = BondState(NOT_READ.headline, "")


@dataclass(frozen=True)
class ProposalPresenter:
    """A proposal or an application at the chain time `now`."""

    proposal: Proposal
    reviewed: Reviewed
    resolution: Resolution | None
    bond: BondState
    now: int

    @property
    def title(self) -> str:
        """What the call does, and never what its proposer calls it."""
        return self.reviewed.review.title

    @property
    def summary(self) -> Summary:
        if self.resolution:
            return self.resolution.summary
        return NOT_READ if self.bond is _BOND_NOT_READ else _undecided(self.proposal, self.now)

    @property
    def ask(self) -> Ask | None:
        """Our brain's question about it, answered or not."""
        subject, stage, judged, round = question_key(self.proposal)
        return Ask.objects.filter(subject=subject, stage=stage, judged=judged, round=round).first()

    @property
    def waiting_for(self) -> str:
        """Why our brain has not gone on with it, if it has said."""
        return Job.objects.note_on(self.proposal.about)

    @property
    def timeline(self) -> list[TimelineEntry]:
        proposal, deadline = self.proposal, self.proposal.deadline
        label, detail = (
            "Applied" if proposal.is_application else "Proposed",
            f"With a bond of {brain(proposal.bond)}.",
        )
        entries = [TimelineEntry(label, proposal.created_at, detail, "info")]
        if self.resolution:
            entries += self.resolution.timeline
        else:
            entries.append(TimelineEntry("Deadline for a decision", deadline, future=self.now <= deadline))
        if proposal.closed_at is not None:
            tone = "bad" if proposal.state == Bond.BURNED else "good"
            entries.append(TimelineEntry(f"Bond {self.bond.label.lower()}", proposal.closed_at, tone=tone))
        return sorted(entries, key=lambda entry: entry.at)


def resolutions_of(decisions: Sequence[Decision], now: int) -> list[Resolution]:
    """In the order given."""
    decided = present_decisions(decisions)
    reviews = {each.decision.id: each.reviewed for each in decided}
    changes = present_changes([each.change for each in decided if each.change], now, reviews)
    queued = {each.change.decision_id: each for each in changes}
    return [Resolution(each, queued.get(each.decision.id)) for each in decided]


def present_proposal(proposal: Proposal, now: int) -> ProposalPresenter:
    return present_proposals([proposal], now)[0]


def present_proposals(proposals: Sequence[Proposal], now: int) -> list[ProposalPresenter]:
    """In the order given."""
    by_id = {each.id: each for each in proposals}
    decisions = list(Decision.objects.filter(proposal__in=by_id).order_by("id"))
    for decision in decisions:
        decision.proposal = by_id[decision.proposal_id or 0]
    resolutions = resolutions_of(decisions, now)
    latest = {each.decided.decision.proposal_id: each for each in resolutions}
    # A later decision settles the bond, but takes nothing back that an earlier one queued.
    queued = {each.decided.decision.proposal_id: each for each in resolutions if each.queued}
    reviews = {key: resolution.decided.reviewed for key, resolution in (latest | queued).items()}
    afresh = iter(review_proposals([each for each in proposals if not reviews.get(each.id)], now))
    rows, reading = [], is_reading_history()
    for proposal in proposals:
        reviewed = reviews.get(proposal.id) or next(afresh)
        resolution = queued.get(proposal.id) or latest.get(proposal.id)
        bond = _bond_state(proposal, latest.get(proposal.id), now)
        if reading and proposal.state == Bond.OPEN and now > proposal.deadline:
            bond = _BOND_NOT_READ
        rows.append(ProposalPresenter(proposal, reviewed, resolution, bond, now))
    return rows


def _undecided(proposal: Proposal, now: int) -> Summary:
    if proposal.dismissed:
        return Summary("Not asked", "It could not be put to the judge, so nothing changes.")
    if proposal.state != Bond.OPEN or now > proposal.deadline:
        return Summary("Expired", "No decision was recorded before its deadline, so nothing changes.")
    needs = f"It is {'allowed' if proposal.is_application else 'adopted'} if the judge is at least"
    return Summary("Waiting for a decision", f"{needs} {percent(proposal.threshold_bps)} sure.", "info")


def _bond_state(proposal: Proposal, resolution: Resolution | None, now: int) -> BondState:
    bond = f"The bond of {brain(proposal.bond)}"
    if proposal.state == Bond.RETURNED:
        return BondState("Returned", f"{bond} was returned.")
    if proposal.state == Bond.BURNED:
        return BondState("Burned", f"{bond} was burned.")
    decision = resolution.decided.decision if resolution and not resolution.decided.is_void else None
    if decision and not decision.is_adopted:
        return BondState("To be burned", f"{bond} will be burned when it is settled.")
    if decision and now < decision.settles_at:
        return BondState("To be returned", f"{bond} is due back from {moment(decision.settles_at)}.")
    if decision or now > proposal.deadline:
        return BondState("To be returned", f"{bond} is due back, and anyone can have it sent.")
    return BondState("Held", f"{bond} is held. It is burned on a no or a weak yes, and otherwise returned.")


@dataclass(frozen=True)
class MotionPresenter:
    """A proposal by the operator. It has no bond, so the chain first hears of it when it is decided."""

    motion: Motion
    reviewed: Reviewed
    ask: Ask | None
    resolution: Resolution | None

    @property
    def title(self) -> str:
        return self.reviewed.review.title

    @property
    def summary(self) -> Summary:
        if self.resolution:
            return self.resolution.summary
        if self.ask and self.ask.stopped:
            return Summary("Dropped", "The brain went no further with it.", note=self.ask.stopped)
        return Summary("Waiting for a decision", "The operator proposed it, with no bond.", "info")

    @property
    def claim(self) -> ProposalText:
        return ProposalText.from_uri(self.motion.uri)

    @property
    def waiting_for(self) -> str:
        """Why our brain has not gone on with it, if it has said."""
        return "" if self.resolution and self.resolution.queued else Job.objects.note_on(self.motion.about)


def present_motions(motions: Sequence[Motion], now: int) -> list[MotionPresenter]:
    """In the order given."""
    sets = [current_network().numbered(motion.contract_set_id) for motion in motions]
    calls = [
        decode_call(each, motion.target, bytes(motion.data))
        for each, motion in zip(sets, motions, strict=True)
    ]
    subjects = [each.change_subject(call.target, call.data) for each, call in zip(sets, calls, strict=True)]
    found = Ask.objects.filter(subject__in=subjects, motion__in=motions)
    asks = {ask.motion_id: ask for ask in found}
    answers = {number: ask.record_id for number, ask in asks.items() if ask.record_id}
    decisions = Decision.objects.filter(payload_hash__in=answers.values()).order_by("id")
    # A decision that only names the record, and does not carry its answer, has no `ask`.
    carrying = [each for each in resolutions_of(list(decisions), now) if each.decided.ask]
    resolutions = {each.decided.decision.payload_hash: each for each in carrying}
    cases = []
    for motion, call in zip(motions, calls, strict=True):
        resolution = resolutions.get(answers.get(motion.id, ""))
        decided = (resolution.decided.decision, resolution.decided.change) if resolution else ()
        cases.append(CallCase(motion.contract_set_id, call, *decided))
    reviews = review_cases(cases, now)
    return [
        MotionPresenter(motion, reviewed, asks.get(motion.id), resolutions.get(answers.get(motion.id, "")))
        for motion, reviewed in zip(motions, reviews, strict=True)
    ]
