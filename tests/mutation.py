"""Finds what the contracts' tests miss, by making one small fault at a time and running them.

    .venv/bin/python -m tests.mutation --sample 60 --since d7bd0eb

Each mutant is named by its file, line and fault. It exits with 1 if any survives.
"""

import argparse
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import boa  # noqa: F401  It is slow to import, so each child inherits it.
import pytest
import web3  # noqa: F401
from vyper.exceptions import VyperException

from governance.contracts import SOURCES, compiled
from governance.contracts.build import artifact, compile_source

TESTS = Path(__file__).parent / "governance" / "contracts"
# These two compare the bytecode with the source, or plant faults of their own.
LEFT_OUT = "not test_interface and not planted"
SWAPS = {" <= ": " < ", " < ": " <= ", " >= ": " > ", " > ": " >= ", " and ": " or ", " or ": " and "}
SWAPS |= {" == ": " != ", " != ": " == ", " + ": " - ", " - ": " + ", " += ": " = ", "if not ": "if "}
# A check, a call or a write to storage that stands on one line.
STATEMENT = re.compile(r"( +)(extcall |\w+\.[\w.]+(\(.*\)$|(\[.*\][\w.]*)? [-+]?= .*[^(]$))")
DOCSTRING = re.compile(r'""".*?"""|#[^\n]*', re.DOTALL)


class Mutant(NamedTuple):
    file: Path
    line: int
    text: str

    def __str__(self):
        return f"{self.file}:{self.line + 1}: {self.text.strip()}"


def faults(line):
    if statement := STATEMENT.match(line):
        yield f"{statement[1]}pass  # was {line.strip()}"
    for old, new in SWAPS.items():
        for found in re.finditer(re.escape(old), line):
            yield line[: found.start()] + new + line[found.end() :]


def mutants(since):
    """With a commit, only in the lines that its contracts did not have."""
    known = set()
    if since:
        command = ["git", "grep", "-h", "", since, "--", "*.vy"]
        known = set(map(str.strip, subprocess.check_output(command, text=True).splitlines()))
    for file in sorted(SOURCES.rglob("*.vy")):
        code = DOCSTRING.sub(lambda found: "\n" * found[0].count("\n"), file.read_text())
        for number, line in enumerate(code.splitlines()):
            if line.strip() not in known:
                yield from (Mutant(file.relative_to(SOURCES), number, text) for text in faults(line))


def build(mutant, folder):
    """Put the mutant in place of its contract or, for a module, of the first contract that it changes."""
    shutil.copytree(SOURCES, folder, dirs_exist_ok=True)
    lines = (folder / mutant.file).read_text().split("\n")
    lines[mutant.line] = mutant.text
    (folder / mutant.file).write_text("\n".join(lines))
    for name in sorted(compiled(), key=lambda name: name != "TaskBoard"):
        source = folder / f"{name}.vy"
        if name == mutant.file.stem or f"modules import {mutant.file.stem}" in source.read_text():
            built = artifact(compile_source(source))
            if built != compiled()[name]:
                compiled()[name] = built
                return True
    return False


def outcome_of(mutant):
    """Tried in a child process, since pytest runs only once in each."""
    with tempfile.TemporaryDirectory() as folder:
        if not (child := os.fork()):
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
            status = pytest.ExitCode.INTERNAL_ERROR
            try:
                if mutant is None or build(mutant, Path(folder)):
                    files = sorted(TESTS.glob("test_*.py"), key=lambda file: "invariants" in file.name)
                    status = pytest.main(["-x", "--tb=no", "-k", LEFT_OUT, *map(str, files)])
                else:
                    status = pytest.ExitCode.NO_TESTS_COLLECTED
            except VyperException:
                status = pytest.ExitCode.NO_TESTS_COLLECTED
            finally:
                os._exit(status)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    return {0: "survived", 1: "caught", pytest.ExitCode.NO_TESTS_COLLECTED: "not built"}[status]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sample", type=int, default=60)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--since", metavar="COMMIT")
    parser.add_argument("--only", metavar="FILE:LINE", nargs="+", help="try these of the sample again")
    options = parser.parse_args()
    if outcome_of(None) != "survived":
        sys.exit("The tests fail without any fault.")
    everything, outcomes = list(mutants(options.since)), Counter()
    random.Random(options.seed).shuffle(everything)
    for mutant in everything[: options.sample]:
        if not options.only or f"{mutant.file}:{mutant.line + 1}" in options.only:
            outcomes[outcome := outcome_of(mutant)] += 1
            print(f"{outcome:9} {mutant}", flush=True)
    print(f"Of {len(everything)} mutants, {outcomes.total()} were tried: {dict(outcomes)}")
    sys.exit(bool(outcomes["survived"]))


if __name__ == "__main__":
    main()
