"""Examines a result: runs its code, and holds it to the brief's checks, schema, sealed tests and key.

Whatever runs anything may raise `SandboxFailure`, which says nothing about the work.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from decisions.documents import answer_key, json_object, result
from decisions.documents.brief import Brief
from decisions.documents.evidence import Check, Evidence, Execution, FailedTest, KeyMatch, LeftOut
from decisions.documents.fences import LANGUAGE_NAMES, fences
from decisions.documents.seals import Unsealed, unseal
from decisions.sandbox import limits, runs
from decisions.sandbox.limits import SandboxFailure as SandboxFailure
from decisions.sandbox.process import CodeFailure, SandboxReply
from decisions.text import cut, storable


@dataclass(frozen=True)
class Findings:
    """All that was found. Only `failed_tests` holds anything sealed."""

    evidence: Evidence
    # Why the work would be refused, in a sentence for its worker.
    reason: str | None = None
    failed_tests: tuple[FailedTest, ...] = ()


def needs_sandbox(brief: Brief, result_text: str) -> bool:
    """Whether `examine` would run anything. When it would not, it is instant and cannot fail."""
    if brief.json_schema is not None:
        return True
    if brief.language:
        return bool(result.code_blocks(result_text, brief.language))
    return result.python_code(result_text) is not None


def examine(brief: Brief, result_text: str) -> Evidence:
    """The evidence from the brief's public tests."""
    return find(brief, result_text).evidence


def try_result(brief: Brief, result_text: str, wall_seconds: float | None = None) -> str | None:
    """Why the public tests would refuse the work, or None. Past `wall_seconds` it is a `SandboxFailure`."""
    if not (brief.language or brief.json_schema or brief.key_seal):
        return None
    return find(brief, result_text, wall_seconds=wall_seconds).reason


def find(
    brief: Brief,
    result_text: str,
    sealed_texts: Iterable[str] = (),
    *,
    exact_key: str | None = None,
    wall_seconds: float | None = None,
) -> Findings:
    """`sealed_texts` are what the poster uploaded. A seal whose text is not among them is not tested."""
    unsealed = unseal(brief.tests_seal, brief.key_seal, sealed_texts)
    evidence, reason = _run_code(brief, result_text, wall_seconds)
    if brief.json_schema:
        reply = runs.run_schema(brief.json_schema, result.unwrapped(result_text), wall_seconds)
        evidence = replace(evidence, shape=_check(reply.passed))
        if not reply.passed:
            cause = "checking it takes too long" if reply.timed_out else _error(reply)
            reason = reason or sentence("The result does not fit the brief's JSON schema", cause)
    if needs_sandbox(brief, result_text):
        evidence = replace(evidence, sandbox=limits.VERSION)
    if exact_key is not None:
        evidence = replace(evidence, key=_check(answer_key.matches(exact_key, result_text)))
    if brief.key_seal and not reason and not _is_json(result_text):
        reason = (
            "The result is not one JSON value and nothing else, so it cannot match the sealed answer key."
        )
    findings = _with_sealed(Findings(evidence, reason), brief, result_text, unsealed, wall_seconds)
    if findings.evidence.refused and not findings.reason:
        fault = "fails a sealed test" if findings.failed_tests else "does not match the answer key"
        return replace(findings, reason=f"The result {fault}.")
    return findings


def run_python(code: str, wall_seconds: float | None = None) -> Execution:
    """Run the code as one program."""
    return _execution(runs.run_program(code, wall_seconds))


def _run_code(brief: Brief, text: str, wall_seconds: float | None) -> tuple[Evidence, str | None]:
    if not (language := brief.language):
        code = result.python_code(text)
        return Evidence(run_python(code, wall_seconds) if code else None), None
    name, blocks = LANGUAGE_NAMES[language], result.code_blocks(text, language)
    missing = (
        f"The result has no {name} code block. Put the code between a line ```{language} and a line ```."
    )
    if not blocks:
        return Evidence(checks="failed"), missing
    # With sealed tests alone there are no checks, and this only loads the work.
    reply = _run_checks(brief, brief.checks or "", text, wall_seconds=wall_seconds)
    if not any(fences(text)) and "SyntaxError" in "".join(filter(None, reply.blocks or ())):
        return Evidence(checks="failed"), missing
    # Checks that never reach for the work could not have failed, so they vouch for nothing.
    checks = _check(reply.passed) if reply.touched or not reply.passed else None
    numbered = list(enumerate(reply.blocks or (), 1))
    execution = replace(
        _execution(reply),
        language=language,
        checks=checks,
        ran=tuple(number for number, error in numbered if not error),
        left_out=tuple(LeftOut(number, _stored(error, 300)) for number, error in numbered if error)[:20],
    )
    return Evidence(execution, checks), None if reply.passed else _why_it_failed(execution, name)


def _run_checks(
    brief: Brief, checks: str, text: str, *, wall_seconds: float | None, every_test: bool = False
) -> SandboxReply:
    assert brief.language
    return runs.run_checks(
        brief.language,
        checks,
        result.code_blocks(text, brief.language),
        brief_text=brief.full_text,
        result_text=text,
        every_test=every_test,
        wall_seconds=wall_seconds,
    )


def _why_it_failed(run: Execution, language: str) -> str:
    if run.outcome == "timed out":
        return f"The result's {language} did not finish within {limits.SECONDS} seconds."
    if not run.ran:
        return sentence(f"The result's {language} could not be loaded", run.error or "")
    left_out = "".join(f"; block {each.block} was left out ({each.error})" for each in run.left_out[:3])
    return sentence("The result fails the brief's checks", f"{run.error}{left_out}")


def _with_sealed(
    findings: Findings, brief: Brief, text: str, unsealed: Unsealed, wall_seconds: float | None
) -> Findings:
    evidence, failed = findings.evidence, findings.failed_tests
    if unsealed.tests is not None and evidence.execution and evidence.execution.ran:
        # A run of its own, of which nothing is kept but the failures. The work could print the tests' inputs.
        reply = _run_checks(brief, unsealed.tests, text, wall_seconds=wall_seconds, every_test=True)
        failed = _failed_tests(reply)
        evidence = replace(evidence, sealed=_check(reply.passed) if reply.touched or failed else None)
    if unsealed.answer is not None and (seal := brief.key_seal):
        level = answer_key.level(seal, unsealed.answer, text)
        match = KeyMatch(level, seal.match, seal.sha256)
        evidence = replace(evidence, key=_check(level != "none"), key_match=match)
    return Findings(evidence, findings.reason, failed)


def _failed_tests(reply: SandboxReply) -> tuple[FailedTest, ...]:
    failures = list(reply.failures)
    if reply.timed_out or not (reply.finished or failures):
        failures.append(CodeFailure(_error(replace(reply, failures=[]))))
    return tuple(
        FailedTest(_stored(each.test or reply.testing, limits.TEST_CHARACTERS), _stored(each.error))
        for each in failures
    )


def _execution(reply: SandboxReply) -> Execution:
    return Execution(
        "timed out" if reply.timed_out else _check(reply.passed),
        output=_stored(reply.output, limits.OUTPUT_CHARACTERS),
        error=None if reply.passed else _stored(_error(reply)),
    )


def _error(reply: SandboxReply) -> str:
    if reply.timed_out:
        return f"Stopped after {limits.SECONDS} seconds."
    return reply.crash or (reply.failures[0].error if reply.failures else "The run did not reach its end.")


def _is_json(text: str) -> bool:
    try:
        json_object.load(result.unwrapped(text))
    except ValueError:
        return False
    return True


def _stored(text: str, limit: int = limits.ERROR_CHARACTERS) -> str:
    return cut(storable(text), limit)


def sentence(claim: str, cause: str) -> str:
    """The claim, with an error of several lines as its cause."""
    lines = filter(None, (line.strip(" ^~") for line in cause.splitlines()))
    return f"{claim}: {_stored('; '.join(lines)).rstrip('.')}."


def _check(passed: bool) -> Check:
    return "passed" if passed else "failed"
