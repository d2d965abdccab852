"""Finds a brief's defect: a reason why its tests could not tell right work from wrong.

Checks are tried with no work at all. Sound ones fail, and only once they have reached for the work.
"""

from collections.abc import Iterable

from decisions.documents.brief import Brief
from decisions.documents.fences import LANGUAGE_NAMES
from decisions.documents.seals import unseal
from decisions.sandbox import runs
from decisions.sandbox.examine import sentence


def has_tests(brief: Brief) -> bool:
    """Whether `brief_defect` could find anything."""
    return bool(brief.checks or brief.json_schema or brief.flaw)


def brief_defect(brief: Brief, wall_seconds: float | None = None) -> str | None:
    """Why nobody should be hired for this brief, as a sentence, or None. May raise `SandboxFailure`."""
    if brief.flaw:
        return brief.flaw
    if brief.checks and brief.language:
        return _tests_defect(brief, brief.checks, f"{LANGUAGE_NAMES[brief.language]} checks", wall_seconds)
    if brief.json_schema and not (reply := runs.run_schema(brief.json_schema, None, wall_seconds)).passed:
        cause = reply.failures[0].error if reply.failures else "reading it takes too long"
        return sentence("The brief's JSON schema is not valid", cause)
    return None


def sealed_defect(brief: Brief, sealed_texts: Iterable[str], wall_seconds: float | None = None) -> str | None:
    """The same for what the poster sealed. The sentence may quote it, so it is for the poster's eyes only."""
    unsealed = unseal(brief.tests_seal, brief.key_seal, sealed_texts)
    if unsealed.tests is not None:
        return _tests_defect(brief, unsealed.tests, "sealed tests", wall_seconds)
    if unsealed.answer is not None and brief.json_schema:
        reply = runs.run_schema(brief.json_schema, unsealed.answer, wall_seconds)
        if reply.failures:
            return sentence("The sealed answer does not fit the brief's JSON schema", reply.failures[0].error)
    return None


def _tests_defect(brief: Brief, source: str, name: str, wall_seconds: float | None) -> str | None:
    assert brief.language
    reply = runs.run_checks(
        brief.language, source, [], brief_text=brief.full_text, every_test=True, wall_seconds=wall_seconds
    )
    subject = f"The brief's {name}"
    for failure in reply.failures:
        if failure.flaw or not failure.touched:
            return sentence(f"{subject} {failure.flaw or 'fail before they touch the work'}", failure.error)
    if reply.flaw:
        return f"{subject} {reply.flaw}."
    if reply.passed:
        return f"{subject} pass with no work at all, so they would pass anything."
    if not reply.touched:
        return f"{subject} {'run out of time' if reply.timed_out else 'fail'} before they touch the work."
    return None
