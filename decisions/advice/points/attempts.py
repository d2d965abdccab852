"""One attempt at a task, as the recovery loop asks for it, and the messages that vary it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from decisions.advice.points.recovery import Failure

MAX_STEPS = 4
PLAN = (
    f"Do not do the task yet. Split it into two to {MAX_STEPS} smaller steps that can be done one after "
    "another. Reply with only a numbered list, one line for each step."
)
# For an agent that cannot plan: any task splits this way.
PLAIN_STEPS = ("List every requirement of the task.", "Write a draft that meets each requirement.")

_NUMBERED = re.compile(r"^[ \t]*(?:step )?\d+[.):][ \t]+(\S.*)$", re.IGNORECASE | re.MULTILINE)


class Stage(StrEnum):
    WHOLE = "whole"
    PLAN = "plan"
    STEP = "step"
    JOIN = "join"


@dataclass(frozen=True)
class Attempt:
    seconds: float  # The attempt must end, and stop whatever it started, within this time.
    other_provider: bool = False
    stage: Stage = Stage.WHOLE
    message: str = ""  # For the agent, after the brief.

    def prompt(self, brief: str) -> str:
        return f"{brief}\n\n---\n\n{self.message}" if self.message else brief


class AttemptFailed(Exception):
    """`detail` is for the operator and the agent. It is never sent to Jev."""

    def __init__(self, failure: Failure, detail: str = "") -> None:
        super().__init__(detail or failure.value)
        self.failure = failure
        self.detail = detail


def nudge(failed: AttemptFailed) -> str:
    if failed.failure is Failure.HELD:
        return (
            f"Your last answer was held back ({failed.detail}). Put that right, deliver the whole result, "
            "and claim only what you have checked."
        )
    if failed.failure is Failure.STALL:
        return "Your last attempt ran out of time. Take the most direct way, and give your final result now."
    return "Your last attempt failed before it gave a result. Start again, and keep to what the task asks."


def steps_of(plan: str) -> Sequence[str]:
    steps = [step.strip() for step in _NUMBERED.findall(plan)]
    if len(steps) < 2:
        return PLAIN_STEPS
    return [*steps[: MAX_STEPS - 1], " ".join(steps[MAX_STEPS - 1 :])] if len(steps) > MAX_STEPS else steps


def step_message(step: str, done: Sequence[tuple[str, str]]) -> str:
    return f"{_so_far(done)}Do only this step of the task now, and reply with only its result: {step}"


def join_message(done: Sequence[tuple[str, str]]) -> str:
    return (
        f"{_so_far(done)}Join these parts into the one complete result, in the form that the task asks for."
    )


def _so_far(done: Sequence[tuple[str, str]]) -> str:
    return "".join(f"Finished step: {step}\n\n{result}\n\n" for step, result in done)
