import re
import subprocess
import sys
from random import Random

import pytest

from decisions.documents.brief import Brief
from decisions.sandbox.defects import brief_defect
from decisions.sandbox.examine import find
from governance.house.generators import KINDS, generate
from portal.checkout import ROOT
from portal.practice.solver import solve


def refused(task, text):
    sealed = [task.sealed] if task.sealed else []
    return find(task.brief, text, sealed, exact_key=task.reference if task.exact else None).evidence.refused


@pytest.mark.parametrize("kind", KINDS)
def test_an_independent_solver_agrees_with_the_key_and_a_careless_one_mostly_does_not(kind):
    tasks = [generate(kind, Random(seed)) for seed in range(4 if kind == "check-code" else 100)]
    assert not any(refused(task, solve(task.brief.full_text)) for task in tasks)
    assert sum(refused(task, solve(task.brief.full_text, slip=True)) for task in tasks) > 0.7 * len(tasks)


@pytest.mark.parametrize("kind", KINDS)
def test_a_task_can_be_posted_and_won_and_keeps_its_key_out_of_the_brief(kind):
    task = generate(kind)
    assert Brief.parse(task.brief.encode()) == task.brief
    assert brief_defect(task.brief) is None
    assert task.reference not in task.brief.text
    assert len(task.reference) > 70


@pytest.mark.parametrize("kind", KINDS)
def test_every_task_is_fresh_unless_it_is_seeded(kind):
    assert len({generate(kind).reference for _ in range(50)}) == 50
    assert generate(kind, Random(1)) == generate(kind, Random(1))


def test_code_that_only_fits_a_house_tasks_examples_fails_its_sealed_tests():
    task = generate("check-code")
    examples = dict(re.findall(r'check_code\("(.*)"\) == "(.*)"', task.brief.checks))
    found = find(task.brief, f"```python\ncheck_code = {examples}.get\n```", [task.sealed])
    assert (found.evidence.checks, found.evidence.sealed) == ("passed", "failed")


def run_solver(text):
    command = [sys.executable, "-m", "portal.practice.solver"]
    return subprocess.run(command, input=text, capture_output=True, text=True, cwd=ROOT)


def test_the_solver_program_answers_a_brief_on_standard_input():
    task = generate("ledger")
    assert not refused(task, run_solver(task.brief.full_text).stdout)


@pytest.mark.parametrize("text", ["Write a poem\n\nAbout rain.", "Ledger\n\ncategory,kind,amount"])
def test_the_solver_program_fails_on_what_it_cannot_solve(text):
    run = run_solver(text)
    assert (run.returncode, run.stdout) == (1, "")
    assert "brief" in run.stderr
