"""Running a record's public work through the sandbox again, to check what the record says that code found."""

from typing import Any

from decisions.canonical import MAX_RECORD_BYTES, UnreadableRecord, as_object, parse_record
from decisions.documents.brief import Brief
from decisions.documents.evidence import Evidence
from decisions.documents.seals import SealError, unseal
from decisions.records.reader import ParsedRecord
from decisions.records.verdicts import Check, CheckStatus
from decisions.records.verification import Verification
from decisions.sandbox import limits
from decisions.sandbox.examine import SandboxFailure, find
from governance.audit.facts import DecisionFacts
from governance.chain.fetch import FetchError, fetch
from governance.chain.network import Network

NAME = "rerun"
_RUN, _SEALED = "the run's outcome", "the sealed tests"
Findings = dict[str, Any]
"""By name. Only outcomes, since what a run prints or raises can hold addresses, times and random numbers."""


def rerun(verified: Verification, brief: Brief | None = None, sealed_texts: tuple[str, ...] = ()) -> Check:
    """`brief` is the posted one, if that is at hand, and `sealed_texts` the tests that it has published."""
    record = verified.record
    if record is None or not (record.topic and record.topic.judges_work):
        return Check(NAME, CheckStatus.SKIP, "Only the record of a grade or a ruling holds work to run.")
    if record.looks_withheld and any(check.status is CheckStatus.WITHHELD for check in verified.checks):
        return Check(NAME, CheckStatus.WITHHELD, "The work is withheld, so it cannot be run again.")
    title, _, text = record.brief.partition("\n\n")
    brief = brief or Brief(title, text, tuple(record.options.values()), 0)
    try:
        return _compare(record, brief, sealed_texts if "sealedTests" in record.state else ())
    except SandboxFailure as failure:
        return Check(NAME, CheckStatus.UNAVAILABLE, f"{failure} This says nothing about the record.")


def published_tests(facts: DecisionFacts, network: Network) -> tuple[str, ...]:
    """The task's sealed tests, if its portal has published them. The brief's hash vouches for them."""
    brief, task = facts.brief, facts.task
    if not (task and isinstance(brief, Brief) and brief.tests_seal):
        return ()
    portal = network.brain or facts.payload_uri.partition("/records/")[0]
    url = f"{portal}/api/v1/sets/{facts.contracts.board.address}/tasks/{task.number}/"
    try:
        served = parse_record(fetch(url, MAX_RECORD_BYTES, trusted_origins=network.trusted_origins).body)
        text = str(as_object(served.get("seal")).get("text"))
        unseal(brief.tests_seal, None, [text])
    except (FetchError, UnreadableRecord, SealError):
        return ()
    return (text,)


def _compare(record: ParsedRecord, brief: Brief, sealed_texts: tuple[str, ...]) -> Check:
    recorded, evidence = _recorded(record), find(brief, record.result, sealed_texts).evidence
    found, version = _found(evidence), record.fields.get("sandbox")
    if not sealed_texts:
        del recorded[_SEALED]
    differing = [name for name, outcome in recorded.items() if found[name] != outcome]
    if not differing:
        if not any(recorded.values()):
            return Check(NAME, CheckStatus.SKIP, "There is no code to run and no schema to check.")
        sentence = f"Run again, the work gives the same for {_listed([n for n in recorded if recorded[n]])}."
        if "sealedTests" in record.state and not sealed_texts:
            sentence += " The sealed tests are not at hand, so they were not run."
        return Check(NAME, CheckStatus.PASS, sentence)
    differs = f"Run again, the work gives another result for {_listed(differing)}."
    if version != limits.VERSION:
        sentence = (
            f"{differs} The record is not from this sandbox, version {limits.VERSION}, so that is no fault."
        )
        return Check(NAME, CheckStatus.NOTE, sentence)
    if "timed out" in (recorded[_RUN], found[_RUN]):
        sentence = f"{differs} One of the two ran out of time, which can depend on the machine."
        return Check(NAME, CheckStatus.UNAVAILABLE, sentence)
    if any(_found(find(brief, record.result, sealed_texts).evidence) != found for _ in range(2)):
        return Check(NAME, CheckStatus.NOTE, f"{differs} It also differs from one run to the next here.")
    return Check(NAME, CheckStatus.FAIL, differs)


def _recorded(record: ParsedRecord) -> Findings:
    run = as_object(record.state.get("execution"))
    # Failed sealed tests fail the record's `checks` too, so the run has the public outcome, if there was one.
    checks = run.get("checks") if run else record.tests.get("checks")
    return _findings(
        run.get("outcome"), checks, run.get("ran"), record.tests.get("shape"), record.state.get("sealedTests")
    )


def _found(evidence: Evidence) -> Findings:
    run = evidence.execution
    ran = list(run.ran) if run and run.ran is not None else None
    return _findings(run and run.outcome, evidence.checks, ran, evidence.shape, evidence.sealed)


def _findings(outcome: Any, checks: Any, ran: Any, shape: Any, sealed: Any) -> Findings:
    return {
        _RUN: outcome,
        "the checks": checks,
        "the blocks loaded": ran,
        "the schema": shape,
        _SEALED: sealed,
    }


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))
