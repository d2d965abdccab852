"""Giving runs their bands: facts first, then at most one request each."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

from decisions.advice.verdicts.facts import failed_fact
from decisions.advice.verdicts.questions import judgments, request_for
from decisions.advice.verdicts.rubric import Verdict, band_of
from decisions.advice.verdicts.runs import Band, InvalidRun, Run, parse_run
from decisions.jev.basis_points import from_bps
from decisions.jev.client import ask
from decisions.jev.endpoints import asks_the_practice_judge
from decisions.jev.outcomes import Failure

CONCURRENT_RUNS = 16
MAX_POSTED_RUNS = 200
# Long enough to sit out a minute's allowance.
PATIENT_SECONDS = 90.0
WAITING_SECONDS = 15.0


def judge_posted(body: object, *, judge_failed: bool = False) -> list[Verdict]:
    """Verdicts for a request's JSON: one run, or a list. Raises `InvalidRun` before any is judged."""
    items = body if isinstance(body, list) else [body]
    if len(items) > MAX_POSTED_RUNS:
        raise InvalidRun(f"There are more runs than the limit of {MAX_POSTED_RUNS}.")
    runs = []
    for number, item in enumerate(items, 1):
        try:
            runs.append(parse_run(item))
        except InvalidRun as error:
            raise InvalidRun(f"Run {number}: {error}") from None
    return judge_runs(runs, judge_failed=judge_failed, budget=WAITING_SECONDS)


def judge_runs(
    runs: Sequence[Run], *, judge_failed: bool = False, budget: float = PATIENT_SECONDS
) -> list[Verdict]:
    """In the order given."""
    with ThreadPoolExecutor(CONCURRENT_RUNS) as pool:
        return list(pool.map(partial(judge_run, judge_failed=judge_failed, budget=budget), runs))


def judge_run(run: Run, *, judge_failed: bool = False, budget: float = WAITING_SECONDS) -> Verdict:
    """With `judge_failed`, a failed run's message is judged too, to show an overclaim. It stays failed."""
    fact = failed_fact(run)
    if fact is None:
        return _judged(run, budget)
    failed = Verdict(run.id, Band.FAIL, None, fact.rule, fact.reason)
    if not (judge_failed and run.final_message.strip()):
        return failed
    judged = _judged(run, budget)
    if judged.judgments is None:
        return replace(failed, explanation=f"{fact.reason}; {judged.explanation}")
    explanation = f"{fact.reason}; claims_done={from_bps(judged.judgments.claims_done):.2f}"
    return replace(failed, explanation=explanation, judgments=judged.judgments, model=judged.model)


def _judged(run: Run, budget: float) -> Verdict:
    if asks_the_practice_judge():
        return _unanswered(run, "The practice judge cannot read a run. It takes a Jev key.")
    outcome = ask(request_for(run), budget=budget, tries=3)
    if isinstance(outcome, Failure):
        return _unanswered(run, outcome.message)
    return band_of(run.id, judgments(outcome.answers), outcome.model)


def _unanswered(run: Run, cause: str) -> Verdict:
    return Verdict(run.id, Band.NEEDS_REVIEW, None, "no_answer", f"no answer: {cause.removesuffix('.')}")
