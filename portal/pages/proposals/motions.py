"""The operator's own proposals. They have no bond, so the chain first hears of one when it is decided."""

from collections.abc import Sequence
from dataclasses import dataclass

from governance.archive.reviews import Reviewed, review_calls
from governance.chain.network import current_network
from governance.constitution.decoding import decode_call
from governance.models import Ask, Decision, Motion
from portal.pages.proposals.stories import Course, courses_of
from portal.pages.telling import Lede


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
    found = Ask.objects.filter(subject__in=subjects, round__in=[-motion.id for motion in motions])
    asks = {-ask.round: ask for ask in found}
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
