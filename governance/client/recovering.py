"""A program as a worker, with `recovery.path` deciding what to do when it fails."""

import math
from dataclasses import dataclass
from pathlib import Path

from decisions.advice.points.layer import DecisionLayer
from decisions.advice.points.ledger import PointSubject
from decisions.advice.points.recovery import (
    AttemptFailed,
    FailureKind,
    WorkAttempt,
    WorkEnding,
    WorkOutcome,
    WorkPlan,
    carry_out,
)
from decisions.advice.verdicts.judging import reason_to_hold
from governance.client.delivery import Undeliverable
from governance.client.producing import Assignment, NotProduced, Program, prompt_for


def _reason(outcome: WorkOutcome) -> str:
    """A verdict's reason may quote the work, and a notice may be sent anywhere."""
    return "A run verdict held the work back." if outcome.failure is FailureKind.HELD else outcome.detail


@dataclass(frozen=True)
class Recovering:
    """A `Producer` that asks `recovery.path` what to do when its program fails.

    When it leaves a task for a person, it puts a file about it in `flags`.
    """

    program: Program
    layer: DecisionLayer
    worker: str
    flags: Path
    other_program: Program | None = None
    stall_seconds: float = math.inf
    holds_weak_work: bool = False

    def __call__(self, assignment: Assignment) -> str:
        brief, flag = assignment.brief, self.flags / f"{assignment.board}-{assignment.task_id}.txt"
        work = WorkPlan(
            PointSubject(self.worker, assignment.board, assignment.task_id),
            brief.title,
            attempt=lambda attempt: self._attempt(assignment, attempt),
            # A worker that is being stopped has not stalled, and there is nothing to recover from.
            seconds_left=lambda: 0 if self.program.stop.is_set() else assignment.seconds_left(),
            # If another try fails, the last one is delivered, and nothing waits for a person.
            ask_human=lambda outcome: None if assignment.refused else self._raise_flag(flag, outcome),
            hold=(lambda text: reason_to_hold(brief, text)) if self.holds_weak_work else None,
            has_other_provider=self.other_program is not None,
            stall_seconds=self.stall_seconds,
        )
        outcome = carry_out(self.layer, work)
        if outcome.text is not None:
            flag.unlink(missing_ok=True)
            return outcome.text
        if outcome.ending is WorkEnding.STOPPED:
            raise Undeliverable(f"{_reason(outcome)} Jev advised giving the task up.")
        if outcome.ending is WorkEnding.ASKED_HUMAN:
            raise NotProduced("failed", f"{_reason(outcome)} Restart the worker to try again. See {flag}.")
        raise NotProduced("stalled", _reason(outcome) or "There was no time left to do it.")

    def _attempt(self, assignment: Assignment, attempt: WorkAttempt) -> str:
        program = self.other_program if attempt.other_provider and self.other_program else self.program
        try:
            return program.run(assignment, attempt.prompt(prompt_for(assignment)), attempt.seconds)
        except NotProduced as error:
            failure = FailureKind.STALL if error.kind == "stalled" else FailureKind.TOOL_FAILURE
            raise AttemptFailed(failure, str(error)) from None

    def _raise_flag(self, flag: Path, outcome: WorkOutcome) -> None:
        self.flags.mkdir(mode=0o700, parents=True, exist_ok=True)
        flag.write_text(
            "\n\n".join(filter(None, [outcome.detail, outcome.held_text])) + "\n", encoding="utf-8"
        )
