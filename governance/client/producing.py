"""Getting a result's text out of a program."""

import contextlib
import json
import os
import re
import selectors
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Literal

from decisions.documents import result
from decisions.documents.brief import Brief
from governance.chain.units import checksum

DECLINE_STATUS = 77
"""The exit status with which a command declines its task. Test runners use the same one for "skip"."""

_SECRET_NAME = re.compile(
    "KEY|PASSW|PASSPHRASE|SECRET|TOKEN|MNEMONIC|SEED|CREDENTIAL|AUTH|_PASS$|_PWD$|_URLS?$", re.IGNORECASE
)
# A private key, or a URL with a password, under any name.
_SECRET_VALUE = re.compile(r"^(0x)?[0-9a-fA-F]{64}$|://[^/@\s]*:[^/@\s]*@")


@dataclass(frozen=True)
class RefusedWork:
    """A text that failed its trial."""

    text: str
    reason: str


@dataclass(frozen=True)
class Assignment:
    board: str
    task_id: int
    brief: Brief
    seconds_left: Callable[[], float]
    """Until the text must be ready, which leaves time to deliver it before the task's deadline."""
    deadline: int = 0
    """The task's own, in chain time."""
    refused: RefusedWork | None = None
    """The last try, if this is another."""
    cannot_decline: str | None = None
    """Why the task must be done after all, if the last run declined it."""


Producer = Callable[[Assignment], str]
"""Gives the text to deliver, or raises `NotProduced` or `Declined`."""


class NotProduced(Exception):
    """The program gave no usable result. The message never quotes its output."""

    def __init__(self, kind: Literal["failed", "stalled"], message: str) -> None:
        super().__init__(message)
        self.kind = kind


class Declined(Exception):
    """The program does not want the task."""


def instructions(brief: Brief) -> str:
    """What a worker is given: the brief as Jev reads it, and the levels that it is graded on."""
    levels = (
        f"{number + 1}. {level} ({'paid' if number <= brief.pass_index else 'not paid'})"
        for number, level in enumerate(brief.levels)
    )
    return "\n".join([brief.full_text.rstrip(), "", "Quality levels, best first:", *levels, ""])


def prompt_for(assignment: Assignment) -> str:
    """The instructions, and then what was wrong with the last try, if there was one."""
    prompt = instructions(assignment.brief)
    if assignment.cannot_decline:
        prompt += f"\nYou must do this task. {assignment.cannot_decline} Give your best attempt.\n"
    if refused := assignment.refused:
        prompt += (
            f"\nYour last attempt would be refused. {refused.reason}\n"
            f"Mend it, and give the whole work again. Your last attempt was:\n\n{refused.text}"
        )
    return prompt


def as_json(assignment: Assignment, prompt: str) -> str:
    """What `work --input json` gives. `prompt` is what it would give as text."""
    brief = assignment.brief
    task = {"task": assignment.task_id, "set": checksum(assignment.board), "deadline": assignment.deadline}
    document = {
        "title": brief.title,
        "brief": brief.text,
        "levels": brief.levels,
        "passIndex": brief.pass_index,
        "refused": assignment.refused and asdict(assignment.refused),
        "cannotDecline": assignment.cannot_decline,
    }
    return (
        json.dumps({**task, "secondsLeft": int(assignment.seconds_left()), **document, "prompt": prompt})
        + "\n"
    )


def without_secrets(environment: Mapping[str, str], keep: Collection[str] = ()) -> dict[str, str]:
    """A brief is a stranger's text, and may talk a program into printing its environment."""
    return {
        name: value
        for name, value in environment.items()
        if name in keep or not (_SECRET_NAME.search(name) or _SECRET_VALUE.search(value))
    }


@dataclass(frozen=True)
class Program:
    """A `Producer` that gives the brief to a command on standard input, and takes its standard output."""

    command: Sequence[str]
    environment: Mapping[str, str]
    stop: threading.Event = field(default_factory=threading.Event)
    reads_json: bool = False

    def __call__(self, assignment: Assignment) -> str:
        return self.run(assignment, prompt_for(assignment), assignment.seconds_left())

    def run(self, assignment: Assignment, prompt: str, seconds: float) -> str:
        with tempfile.TemporaryFile() as given:
            given.write((as_json(assignment, prompt) if self.reads_json else prompt).encode())
            given.seek(0)
            try:
                child = subprocess.Popen(
                    self.command,
                    stdin=given,
                    stdout=subprocess.PIPE,
                    env=self.environment,
                    start_new_session=True,
                )
            except OSError as error:
                raise NotProduced("failed", f"The command could not start: {error.strerror}.") from None
        with child:
            try:
                output = self._read(child, seconds)
            finally:
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    os.killpg(child.pid, signal.SIGKILL)
        if child.returncode == DECLINE_STATUS and not assignment.cannot_decline:
            raise Declined("The command declined the task.")
        if child.returncode and len(output) <= result.MAX_BYTES:
            raise NotProduced("failed", f"The command exited with status {child.returncode}.")
        try:
            return result.decode(output if output.strip() else b"")
        except result.ResultError as error:
            raise NotProduced("failed", str(error)) from None

    def _read(self, child: subprocess.Popen[bytes], seconds: float) -> bytes:
        """Until the command exits or has printed too much. Something it left running may hold the pipe."""
        assert child.stdout
        deadline, output = time.monotonic() + seconds, bytearray()
        with selectors.DefaultSelector() as selector:
            selector.register(child.stdout, selectors.EVENT_READ)
            while len(output) <= result.MAX_BYTES:
                if self.stop.is_set() or time.monotonic() > deadline:
                    raise NotProduced("stalled", "The command was stopped before it had finished.")
                exited = child.poll() is not None
                ready = selector.select(0 if exited else 0.1)
                if ready and (data := os.read(child.stdout.fileno(), 65536)):
                    output += data
                elif exited:
                    break
                elif ready:
                    with contextlib.suppress(subprocess.TimeoutExpired):
                        child.wait(0.1)
        return bytes(output)
