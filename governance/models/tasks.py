"""The market's tasks, as the board's events leave them."""

from functools import cached_property
from typing import Self

from django.db import models

from decisions.questions.standing import is_excused
from governance.chain.features import DECLINE_WINDOW, LEAST_DISPUTE_BOND_BPS
from governance.chain.identifiers import worker_address
from governance.chain.pauses import extended, first_running, hold_ends_at
from governance.chain.units import share
from governance.models.events import Event
from governance.models.fields import Uint256Field, address_field, hash_field
from governance.models.indexes import combinations
from governance.models.sets import Numbered, NumberedQuerySet
from governance.models.workers import option_of


class Status(models.IntegerChoices):
    OPEN = 1
    HIRED = 2
    SUBMITTED = 3
    GRADED = 4
    DISPUTED = 5
    PAID = 6
    REFUNDED = 7
    RULED = 8
    APPEALED = 9


class RefundReason(models.IntegerChoices):
    NOT_HIRED = 0
    NOT_DELIVERED = 1
    NOT_GRADED = 2
    REJECTED = 3
    RULED_FOR_THE_POSTER = 4


SETTLED = (Status.PAID, Status.REFUNDED)
UNSETTLED = tuple(status for status in Status if status not in SETTLED)
UNGRADED = (Status.HIRED, Status.SUBMITTED)
# Only a dispute, an appeal or the end of its window moves such a task on.
CONTESTABLE = (Status.GRADED, Status.RULED)
DISPUTED = models.Q(disputed_at__isnull=False)
OVERTURNED = DISPUTED & (
    models.Q(accepted=True, ruling_pays=False) | models.Q(accepted=False, ruling_pays=True)
)


class TaskQuerySet(NumberedQuerySet["Task"]):
    def unsettled(self) -> Self:
        return self.filter(status__in=UNSETTLED)


class Task(Numbered):
    """A market task. Times are chain times, and a step's fields are null or empty until it happens."""

    KIND = "task"
    INDEX_PREFIXES = combinations(status=Status.values, house=(False, True))

    subject = hash_field()
    status = models.SmallIntegerField(choices=Status)
    poster = address_field()
    house = models.BooleanField()
    bounty = Uint256Field()
    deadline = Uint256Field(
        help_text="As the board has it, with no allowance for pauses. See `step_ends_at`."
    )
    brief_hash = hash_field()
    # Null until a brief at an https address has been fetched. Empty if the brief is unreadable.
    title = models.TextField(null=True)  # noqa: DJ001
    posted_at = models.BigIntegerField()

    # The terms frozen at posting. Each is 0 on an old set that never announced it.
    hire_threshold_bps = models.IntegerField()
    grade_threshold_bps = models.IntegerField()
    rule_threshold_bps = models.IntegerField()
    grade_window = models.BigIntegerField()
    dispute_window = models.BigIntegerField()
    rule_window = models.BigIntegerField()
    appeal_window = models.BigIntegerField()
    appeal_bond_bps = models.IntegerField()
    fee_bps = models.IntegerField()
    fee_recipient = address_field()

    # Its posting, or the last event since which it needs a new hire: a raised bar, a decline or a reopening.
    opened_event = models.BigIntegerField(default=0)
    holds = models.IntegerField(default=0)
    held_at = models.BigIntegerField(null=True)
    model = hash_field(blank=True, help_text="Who was hired, and is credited with the task.")
    hired_at = models.BigIntegerField(null=True)

    # The model's account when it delivered. A live board may pay through a service instead.
    deliverer = address_field(blank=True)
    result_hash = hash_field(blank=True)
    submitted_event = models.BigIntegerField(null=True)
    submitted_at = models.BigIntegerField(null=True)

    accepted = models.BooleanField(null=True)
    graded_at = models.BigIntegerField(null=True)
    disputed_by_model = models.BooleanField(null=True)
    disputed_at = models.BigIntegerField(null=True)
    # The ruling, or the one that overturned it on appeal.
    ruling_pays = models.BooleanField(null=True)
    ruling_confident = models.BooleanField(null=True)
    ruled_at = models.BigIntegerField(null=True)
    appellant = address_field(blank=True)
    appeal_bond = Uint256Field(default=0)
    appealed_at = models.BigIntegerField(null=True)

    # Only our own release sets these. A fold replaces the lists and dicts, and never changes them in place.
    cancelled = models.BooleanField(default=False)
    declined_by = models.JSONField(default=list, help_text="Model ids.")
    sealed_refusal = models.BooleanField(default=False, help_text="Refused by a sealed test or key alone.")
    dispute_bond = Uint256Field(default=0)
    dispute_bond_lost = models.BooleanField(default=False)
    appeal_ruled_at = models.BigIntegerField(null=True)
    applied_decisions = models.JSONField(default=dict, help_text="The numbers of those that stand, by stage.")
    decided_at = models.BigIntegerField(null=True, help_text="When it was last hired, graded or ruled on.")
    needs_reopening = models.BooleanField(default=False, help_text="It rests on a void decision.")
    reopenings = models.IntegerField(default=0)
    restarted_at = models.BigIntegerField(null=True, help_text="Its last decline or reopening.")
    pauses = models.JSONField(default=list, help_text="Those since it was posted, until it is settled.")

    fee = Uint256Field(default=0)
    refund_reason = models.SmallIntegerField(choices=RefundReason, null=True)

    # The event that made the work public. Null while it is private.
    revealed_event = models.BigIntegerField(null=True)
    revealed_at = models.BigIntegerField(null=True)
    # The latest event. On a settled task, the one that settled it.
    last_event = models.BigIntegerField()
    changed_at = models.BigIntegerField()

    objects = TaskQuerySet.as_manager()  # type: ignore[misc]  # The stubs take it for an instance variable.

    class Meta:
        indexes = [
            models.Index(fields=["status", "house", "id"], name="task_status"),
            models.Index(fields=["poster", "status", "house", "id"], name="task_poster"),
            models.Index(fields=["model", "status", "house", "id"], name="task_model"),
            models.Index(fields=["model", "poster", "status", "house", "id"], name="task_pair"),
            models.Index(fields=["subject"], name="task_subject"),
            models.Index(fields=["status", "house", "id"], condition=DISPUTED, name="task_disputed"),
            models.Index(fields=["id"], condition=models.Q(title=None), name="task_untitled"),
        ]

    @property
    def option(self) -> str:
        """The hired worker's address or house model's name. Empty before a hire."""
        return option_of(self.model)

    @property
    def is_settled(self) -> bool:
        return self.status in SETTLED

    @property
    def work_is_public(self) -> bool:
        """A house task's work is public once it is graded, and any other's while it stands accepted."""
        if self.house:
            return self.graded_at is not None
        return self.status == Status.PAID or (
            self.status in (Status.GRADED, Status.DISPUTED) and bool(self.accepted)
        )

    @property
    def step_ends_at(self) -> int | None:
        """The last second in which to take the current step, if no more events come.

        The watcher's pause counts as lapsing. In the Safe's, it is the last second before the task can be
        settled as it stands. None once it is settled, and where an old set never announced its windows.
        """
        if not (step := self._step):
            return None
        return extended(*step, self.pauses) or self._hold_ends_at - 1

    @property
    def due_at(self) -> int:
        """While it is open or hired: the deadline, moved on by any pause that stopped the clock."""
        return self.step_ends_at or self.deadline

    @property
    def settles_at(self) -> int | None:
        """From when anyone can finalize it, if no more events come. A pause can put this off."""
        if not (step := self._step):
            return None
        ends_at = extended(*step, self.pauses)
        return (ends_at and first_running(ends_at + 1, self.pauses)) or self._hold_ends_at

    @property
    def decline_ends_at(self) -> int | None:
        """The last second in which its worker can decline it. None if it cannot, or in the Safe's pause."""
        if (
            self.status != Status.HIRED
            or self.house
            or not self.hired_at
            or not self.contracts.features.declining
        ):
            return None
        ends_at = extended(self.hired_at, self.hired_at + DECLINE_WINDOW, self.pauses)
        return ends_at and min(ends_at, self.step_ends_at or ends_at)

    def is_held_by_pause(self, now: int) -> bool:
        """Whether a pause keeps it from being settled, even if its time is up."""
        return first_running(now, self.pauses) != now and now < self._hold_ends_at

    def time_left_in_pause(self, now: int) -> int | None:
        """The seconds of its step that a pause is keeping for it. None while its clock runs."""
        if not (step := self._step) or first_running(now, self.pauses) == now:
            return None
        as_if_lifted = [*self.pauses[:-1], (self.pauses[-1][0], now)]
        return max((extended(*step, as_if_lifted) or 0) - now, 0)

    @property
    def _hold_ends_at(self) -> int:
        return hold_ends_at(self.decided_at or self.posted_at, self.pauses)

    @property
    def _step(self) -> tuple[int, int] | None:
        """When the current step began, and its last second but for pauses."""
        if self.status in (Status.OPEN, Status.HIRED):
            return self.restarted_at or self.posted_at, self.deadline
        if not self.grade_window:
            return None
        started_at, window = {
            Status.SUBMITTED: (self.submitted_at, self.grade_window),
            Status.GRADED: (self.graded_at, self.dispute_window),
            Status.DISPUTED: (self.disputed_at, self.rule_window),
            Status.RULED: (self.appeal_ruled_at or self.ruled_at, self.appeal_window),
            Status.APPEALED: (self.appealed_at, self.rule_window),
        }.get(Status(self.status), (None, 0))
        if started_at is None:
            return None
        if self.status == Status.RULED and not self.can_be_appealed:
            window = self.contracts.features.settlement_delay
        started_at = max(started_at, self.restarted_at or 0)
        return started_at, started_at + window

    @property
    def stands_to_be_paid(self) -> bool:
        """Whether the worker is paid if nothing more is decided."""
        return bool(self.accepted if self.ruling_pays is None else self.ruling_pays)

    @property
    def payout(self) -> int:
        """What the worker gets if it is paid."""
        return self.bounty - share(self.bounty, self.fee_bps)

    @property
    def bond_to_appeal(self) -> int:
        return share(self.bounty, self.appeal_bond_bps)

    @property
    def is_failure(self) -> bool:
        """Whether it was refunded in a way that counts against the worker."""
        ungraded = self.refund_reason == RefundReason.NOT_GRADED
        excused = is_excused(ungraded=ungraded, bar_bps=self.grade_threshold_bps)
        return self.status == Status.REFUNDED and not excused

    @property
    def can_be_appealed(self) -> bool:
        """Whether it stands ruled with an appeal on offer. `step_ends_at` says until when."""
        if self.status != Status.RULED or self.appealed_at is not None:
            return False
        return not self.contracts.features.settlement_delay or bool(
            self.appeal_window and self.bond_to_appeal
        )

    @property
    def posters_bond(self) -> int:
        """What the poster would risk by disputing an acceptance."""
        bond = share(self.bounty, max(self.appeal_bond_bps, LEAST_DISPUTE_BOND_BPS))
        return bond if self.contracts.features.dispute_bonds else 0

    @property
    def bond_to_dispute(self) -> int:
        """What the poster risks by disputing the grade."""
        return self.posters_bond if self.accepted else 0

    @property
    def dispute_risks_stake(self) -> bool:
        """Whether the worker can be slashed for a dispute that it opens."""
        return bool(worker_address(self.model)) and not self.sealed_refusal

    @property
    def slashes_if_unpaid(self) -> bool:
        """Whether the worker loses stake if the task is refunded as it stands."""
        if not (self.disputed_by_model and self.ruled_at and self.dispute_risks_stake):
            return False
        unheard = self.appealed_at is not None and self.appeal_ruled_at is None
        return not self.contracts.features.confident_slashing or bool(self.ruling_confident and not unheard)

    @property
    def lost_dispute(self) -> bool:
        """A ruling refunded the poster, after the worker disputed or the poster disputed an acceptance."""
        ruled_out = self.status == Status.REFUNDED and self.ruled_at is not None
        return ruled_out and bool(self.disputed_by_model or self.accepted)

    @cached_property
    def brief_uri(self) -> str:
        return Event.objects.get(id=self.first_event).text("briefURI")

    @cached_property
    def result_uri(self) -> str:
        """A data URI holds the work itself, so this is shown only where the result is."""
        return Event.objects.get(id=self.submitted_event).text("resultURI") if self.submitted_event else ""
