"""Doing a task until it is delivered, left for a person, stopped or out of time."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

from decisions.advice.points import attempts
from decisions.advice.points.attempts import Attempt, AttemptFailed, Stage
from decisions.advice.points.entries import Subject
from decisions.advice.points.layer import Layer
from decisions.advice.points.recovery import Failure, Recovery, Setback, choose

RETRY_PAUSE_SECONDS = 1


class Ending(StrEnum):
    DONE = "done"
    ASKED_HUMAN = "asked_human"
    STOPPED = "stopped"
    OUT_OF_TIME = "out_of_time"


@dataclass(frozen=True)
class Outcome:
    ending: Ending
    text: str | None = None  # The work to deliver, only when it is done.
    failure: Failure | None = None  # The last one, when it is not done.
    detail: str = ""
    held_text: str | None = None  # The last work that was held back, for a person to look at.


@dataclass(frozen=True)
class Work:
    subject: Subject
    title: str
    # Returns the agent's text. Raises `AttemptFailed`, or `TimeoutError` for a stall.
    attempt: Callable[[Attempt], str]
    # Until the last moment at which the work can still be delivered. A function, since chain time can skip.
    seconds_left: Callable[[], float]
    # Raises the flag and the alert.
    ask_human: Callable[[Outcome], None]
    # Why this text should not be delivered, if it should not.
    hold: Callable[[str], str | None] | None = None
    has_other_provider: bool = False
    stall_seconds: float = 300


def carry_out(layer: Layer, work: Work) -> Outcome:
    return _Loop(layer, work).run()


class _OutOfTime(Exception):
    pass


class _Loop:
    def __init__(self, layer: Layer, work: Work) -> None:
        self.layer = layer
        self.work = work
        self.tried: list[Recovery] = []
        self.failed: AttemptFailed | None = None
        self.held_text: str | None = None

    def run(self) -> Outcome:
        try:
            while (text := self._try()) is None:
                if (recovery := self._choose()) is Recovery.STOP:
                    return self._unfinished(Ending.STOPPED)
                if recovery is Recovery.ASK_HUMAN:
                    outcome = self._unfinished(Ending.ASKED_HUMAN)
                    self.work.ask_human(outcome)
                    return outcome
        except _OutOfTime:
            return self._unfinished(Ending.OUT_OF_TIME)
        return Outcome(Ending.DONE, text)

    @property
    def _switched(self) -> bool:
        return Recovery.RETRY_OTHER_PROVIDER in self.tried

    def _choose(self) -> Recovery:
        assert self.failed
        setback = Setback(
            self.failed.failure,
            self.work.title,
            int(self._time_left()),
            has_other_provider=self.work.has_other_provider and not self._switched,
            tried=tuple(self.tried),
        )
        self.tried.append(choose(self.layer, self.work.subject, setback))
        return self.tried[-1]

    def _try(self) -> str | None:
        try:
            text = self._produce()
            if self.work.hold and (reason := self.work.hold(text)):
                self.held_text = text
                raise AttemptFailed(Failure.HELD, reason)
        except AttemptFailed as failed:
            self.failed = failed
            return None
        self._note_progress()
        return text

    def _produce(self) -> str:
        recovery = self.tried[-1] if self.tried else None
        if recovery is Recovery.NARROW_TASK:
            return self._in_steps()
        if recovery is Recovery.NUDGE_AGENT and self.failed:
            return self._attempt(Stage.WHOLE, attempts.nudge(self.failed))
        if recovery is Recovery.RETRY_SAME:
            time.sleep(min(RETRY_PAUSE_SECONDS, self._time_left() / 10))
        return self._attempt(Stage.WHOLE)

    def _in_steps(self) -> str:
        done: list[tuple[str, str]] = []
        for step in attempts.steps_of(self._attempt(Stage.PLAN, attempts.PLAN)):
            done.append((step, self._attempt(Stage.STEP, attempts.step_message(step, done))))
            self._note_progress()
        return self._attempt(Stage.JOIN, attempts.join_message(done))

    def _attempt(self, stage: Stage, message: str = "") -> str:
        attempt = Attempt(min(self.work.stall_seconds, self._time_left()), self._switched, stage, message)
        try:
            text = self.work.attempt(attempt)
        except TimeoutError as error:
            raise AttemptFailed(Failure.STALL, f"No result after {attempt.seconds:.0f} s.") from error
        if not text.strip():
            raise AttemptFailed(Failure.TOOL_FAILURE, "The result was empty.")
        return text

    def _time_left(self) -> float:
        if (left := self.work.seconds_left()) <= 0:
            raise _OutOfTime
        return left

    def _note_progress(self) -> None:
        self.layer.note_progress(self.work.subject)

    def _unfinished(self, ending: Ending) -> Outcome:
        failure, detail = (self.failed.failure, self.failed.detail) if self.failed else (None, "")
        return Outcome(ending, None, failure, detail, self.held_text)
