"""What the brain asks of the sandbox. Whatever runs anything may raise `SandboxFailure`."""

from functools import partial
from pathlib import Path

from decisions.documents import result
from decisions.documents.brief import Brief
from decisions.documents.evidence import Check, Evidence, Execution, Outcome
from decisions.sandbox import answer_key, limits, process
from decisions.sandbox.build import ensure_built
from decisions.sandbox.limits import SandboxFailure as SandboxFailure
from decisions.text import cut, well_formed

# For each of the sandbox's functions, arguments that only a broken sandbox fails on.
_HARMLESS: dict[str, tuple[str, ...]] = {
    "run": ("import time; time.sleep(0.001); print()", "pass"),
    "lint": ("pass",),
    "defect": ("{}",),
    "accepts": ("{}", "0"),
}


def needs_sandbox(brief: Brief, result_text: str) -> bool:
    """Whether `examine` would run anything. When it would not, it is instant and cannot fail."""
    return brief.json_schema is not None or result.python_code(result_text) is not None


def examine(brief: Brief, result_text: str, exact_key: str | None = None) -> Evidence:
    """Run the result's Python with the brief's checks, and hold the result to the schema and the key."""
    code, checks, schema = result.python_code(result_text), brief.python_checks, brief.json_schema
    execution = run_python(code, checks) if code else None
    return Evidence(
        execution,
        checks=_check(execution is not None and execution.checks == "passed") if checks else None,
        shape=_check(_fits(schema, result.unwrapped(result_text))) if schema else None,
        key=_check(answer_key.matches(exact_key, result_text)) if exact_key is not None else None,
    )


def has_tests(brief: Brief) -> bool:
    """Whether `brief_defect` would run anything."""
    return bool(brief.python_checks or brief.json_schema)


def brief_defect(brief: Brief) -> str | None:
    """Why no work could pass this brief's checks or schema, as a sentence, or None."""
    checks, schema = brief.python_checks, brief.json_schema
    if checks and schema:
        return "The brief has both Python checks and a JSON schema, and no result is both code and JSON."
    if checks:
        reply = _ask("lint", well_formed(checks), seconds=limits.SECONDS, compiled=ensure_built())
        problem = "The brief's Python checks do not compile"
    elif schema:
        reply = _ask("defect", schema, seconds=limits.SCHEMA_SECONDS)
        problem = "The brief's JSON schema is not valid"
    else:
        return None
    cause = "reading it takes too long" if reply.timed_out else reply.crash or reply.value
    return f"{problem}: {cut(well_formed(cause), limits.ERROR_CHARACTERS)}" if cause else None


def run_python(code: str, checks: str | None = None) -> Execution:
    arguments = well_formed(code), checks and well_formed(checks)
    reply = _ask("run", *arguments, seconds=limits.SECONDS, compiled=ensure_built())
    passed, error = reply.value or (False, reply.crash or f"Stopped after {limits.SECONDS} seconds.")
    outcome: Outcome = "timed out" if reply.timed_out else _check(passed)
    return Execution(
        outcome,
        output=cut(reply.output, limits.OUTPUT_CHARACTERS),
        error=None if passed else cut(error, limits.ERROR_CHARACTERS),
        checks=None if checks is None else _check(passed),
    )


def _fits(schema: str, text: str) -> bool:
    return _ask("accepts", schema, text, seconds=limits.SCHEMA_SECONDS).value is True


def _ask(name: str, *arguments: str | None, seconds: float, compiled: Path | None = None) -> process.Reply:
    """What ends the process twice, while the sandbox is sound, has failed. It is not tried for ever."""
    ask = partial(process.ask, name, seconds=seconds, compiled=compiled)
    try:
        return ask(*arguments)
    except process.Died:
        ask(*_HARMLESS[name])
    try:
        return ask(*arguments)
    except process.Died:
        return process.Reply(crash="It crashed the sandbox.")


def _check(passed: bool) -> Check:
    return "passed" if passed else "failed"
