"""Trying work on a brief's public tests before its one delivery. A trial only advises, so it never raises."""

import logging
import threading
from contextlib import suppress
from dataclasses import dataclass

from decisions.documents.brief import Brief
from decisions.sandbox import limits
from decisions.sandbox.examine import SandboxFailure, try_result

logger = logging.getLogger(__name__)

# A little over the sandbox's own limit, so that work that never ends is told so.
TRIAL_SECONDS = limits.SECONDS + 5

NO_TESTS = "The brief has no public tests to try the work on."
NOT_TRIED = "The work could not be tried on the brief's tests just now. It can be delivered all the same."
PASSED = "The work passes the brief's public tests. The judge still grades it."
SEALED = "What the poster has sealed was not tried, and can still refuse it."
ONE_PROGRAM = (
    "This network's own brain may find otherwise: it runs everything as one program, with the checks "
    "after the blocks that are tagged with their language, so a main guard or a usage example runs too."
)


@dataclass(frozen=True)
class Trial:
    """What came of trying a result."""

    tried: bool
    reason: str | None
    """Why the work would be refused. It may quote the work's errors, so it is for the worker alone."""
    words: str
    """All that the worker should know, in sentences."""

    @property
    def warns(self) -> bool:
        """Whether there is more to say than that the work passed, or that there was nothing to try."""
        return self.words not in (PASSED, NO_TESTS)


def has_public_tests(brief: Brief) -> bool:
    """Whether a trial could find anything. Work must load for sealed tests, and be JSON for a sealed key."""
    return bool(brief.language or brief.json_schema or brief.key_seal)


def not_tried(brief: Brief, *, operated: bool) -> Trial:
    return Trial(False, None, _with_caveats(NOT_TRIED, brief, operated))


def try_work(brief: Brief, text: str, *, operated: bool, seconds: float = TRIAL_SECONDS) -> Trial:
    """Run the brief's public tests on the text, for at most `seconds`.

    `operated` is the network's: if it is false, another brain grades the work, by rules of its own.
    """
    if not has_public_tests(brief):
        return Trial(False, None, NO_TESTS)
    found: list[str | None] = []

    def run() -> None:
        try:
            with suppress(SandboxFailure):
                found.append(try_result(brief, text, seconds))
        except Exception as error:
            # Its message may quote the work.
            logger.error("A trial of work failed with %s.", type(error).__name__)

    # The sandbox limits each run, and a thread limits the whole: its first build, its start and every run.
    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    thread.join(seconds)
    if not found:
        return not_tried(brief, operated=operated)
    if reason := found[0]:
        verdict = f"This work {'would' if operated else 'may'} be refused. {reason}"
    else:
        verdict = PASSED
    return Trial(True, reason, _with_caveats(verdict, brief, operated))


def _with_caveats(verdict: str, brief: Brief, operated: bool) -> str:
    sealed = SEALED if brief.tests_seal or brief.key_seal else ""
    return " ".join(filter(None, (verdict, sealed, ONE_PROGRAM if brief.language and not operated else "")))
