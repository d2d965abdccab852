"""Where a proposal, an application or an operator's motion stands, and what becomes of its bond."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from governance.archive.reviews import Reviewed, review_calls, review_proposals
from governance.chain.network import current_network
from governance.chain.units import brain, percent
from governance.constitution.decoding import decode_call
from governance.models import Ask, Decision, Motion, Proposal
from governance.models.proposals import Bond
from portal.presenters.changes import ChangeStory, change_stories, change_timeline
from portal.presenters.decisions import DecisionStory, decision_stories
from portal.presenters.summaries import Lede, Moment


@dataclass(frozen=True)
class Course:
    """A decision on a call, and the change that it led to."""

    decided: DecisionStory
    queued: ChangeStory | None

    @property
    def lede(self) -> Lede:
        decided = self.decided.lede
        if self.queued:
            now = self.queued.lede
            headline = f"{decided.headline}, {'then ' * (not self.queued.is_pending)}{now.headline.lower()}"
            return Lede(headline, decided.sentence, now.tone, f"{now.sentence} {now.note}".strip())
        if self.decided.adopted and not self.decided.not_queued:
            return replace(decided, note="It has not been queued behind the timelock so far.")
        return decided

    def timeline(self, now: int) -> list[Moment]:
        decision, lede = self.decided.decision, self.decided.lede
        detail = f"By decision {decision.number}."
        decided = Moment(lede.headline, decision.recorded_at, detail, lede.tone, decision.get_absolute_url())
        if self.queued is None:
            return [decided]
        queued, *rest = change_timeline(self.queued, now)
        return [decided, replace(queued, url=self.queued.change.get_absolute_url()), *rest]


@dataclass(frozen=True)
class BondFate:
    label: str
    sentence: str


@dataclass(frozen=True)
class ProposalStory:
    proposal: Proposal
    reviewed: Reviewed
    course: Course | None
    lede: Lede
    bond: BondFate

    @property
    def title(self) -> str:
        """What the call does, and never what its proposer calls it."""
        return self.reviewed.review.title


def courses_of(decisions: Sequence[Decision], now: int) -> list[Course]:
    """In the order given."""
    decided = decision_stories(decisions)
    judged = {each.decision.id: each.reviewed for each in decided}
    changes = change_stories([each.change for each in decided if each.change], now, judged)
    queued = {each.change.decision_id: each for each in changes}
    return [Course(each, queued.get(each.decision.id)) for each in decided]


def proposal_story(proposal: Proposal, now: int) -> ProposalStory:
    return proposal_stories([proposal], now)[0]


def proposal_stories(proposals: Sequence[Proposal], now: int) -> list[ProposalStory]:
    """In the order given."""
    by_id = {each.id: each for each in proposals}
    decisions = list(Decision.objects.filter(proposal__in=by_id).order_by("id"))
    for decision in decisions:
        decision.proposal = by_id[decision.proposal_id or 0]
    courses = courses_of(decisions, now)
    latest = {each.decided.decision.proposal_id: each for each in courses}
    # A later decision settles the bond, but takes nothing back that an earlier one queued.
    queued = {each.decided.decision.proposal_id: each for each in courses if each.queued}
    judged = {key: course.decided.reviewed for key, course in latest.items()}
    afresh = iter(review_proposals([each for each in proposals if not judged.get(each.id)]))
    stories = []
    for proposal in proposals:
        reviewed = judged.get(proposal.id) or next(afresh)
        course = queued.get(proposal.id) or latest.get(proposal.id)
        lede = course.lede if course else _undecided(proposal, now)
        stories.append(
            ProposalStory(proposal, reviewed, course, lede, _fate(proposal, latest.get(proposal.id), now))
        )
    return stories


def _undecided(proposal: Proposal, now: int) -> Lede:
    if proposal.state != Bond.OPEN or now > proposal.deadline:
        return Lede("Expired", "No decision was recorded before its deadline, so nothing changes.")
    needs = f"It is {'allowed' if proposal.is_application else 'adopted'} if the judge is at least"
    return Lede("Waiting for a decision", f"{needs} {percent(proposal.threshold_bps)} sure.", "info")


def _fate(proposal: Proposal, course: Course | None, now: int) -> BondFate:
    bond = f"The bond of {brain(proposal.bond)}"
    if proposal.state == Bond.RETURNED:
        return BondFate("Returned", f"{bond} was returned.")
    if proposal.state == Bond.BURNED:
        return BondFate("Burned", f"{bond} was burned.")
    if course and not course.decided.adopted:
        return BondFate("To be burned", f"{bond} will be burned when it is settled.")
    if course or now > proposal.deadline:
        return BondFate("To be returned", f"{bond} is due back, and anyone can have it sent.")
    return BondFate("Held", f"{bond} is held. It is burned on a no or a weak yes, and otherwise returned.")


def proposal_timeline(story: ProposalStory, now: int) -> list[Moment]:
    proposal = story.proposal
    label = "Applied" if proposal.is_application else "Proposed"
    moments = [Moment(label, proposal.created_at, f"With a bond of {brain(proposal.bond)}.", "info")]
    if story.course:
        moments += story.course.timeline(now)
    else:
        moments.append(Moment("Deadline for a decision", proposal.deadline, future=now <= proposal.deadline))
    if proposal.closed_at is not None:
        tone = "bad" if proposal.state == Bond.BURNED else "good"
        moments.append(Moment(f"Bond {story.bond.label.lower()}", proposal.closed_at, tone=tone))
    return sorted(moments, key=lambda moment: moment.at)


@dataclass(frozen=True)
class MotionStory:
    motion: Motion
    reviewed: Reviewed
    ask: Ask | None
    course: Course | None

    @property
    def title(self) -> str:
        return self.reviewed.review.title

    @property
    def lede(self) -> Lede:
        if self.course:
            return self.course.lede
        if self.ask and self.ask.stopped:
            return Lede("Dropped", "The brain went no further with it.", note=self.ask.stopped)
        return Lede("Waiting for a decision", "The operator proposed it, with no bond.", "info")


def motion_stories(motions: Sequence[Motion], now: int) -> list[MotionStory]:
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
    carrying = [each for each in courses_of(list(decisions), now) if each.decided.ask]
    courses = {each.decided.decision.payload_hash: each for each in carrying}
    reviews = review_calls(
        [(motion.contract_set_id, call) for motion, call in zip(motions, calls, strict=True)],
        [answers.get(motion.id) for motion in motions],
    )
    return [
        MotionStory(motion, reviewed, asks.get(motion.id), courses.get(answers.get(motion.id, "")))
        for motion, reviewed in zip(motions, reviews, strict=True)
    ]
