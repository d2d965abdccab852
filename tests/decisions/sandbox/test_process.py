"""Whose failure it is when a run does not end well: the work's, or the sandbox's."""

import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import psutil
import pytest

from decisions.sandbox import build, limits, process, stopwatch
from decisions.sandbox.examine import SandboxFailure, run_python, try_result
from decisions.sandbox.stopwatch import TICK_SECONDS, Reading, used_between

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux accounts for a process's waiting.")

STAND_IN = """
import json, os, signal, sys
for line in sys.stdin:
    print('{{"started": true}}', flush=True)
    if {dies}:
        os.kill(os.getpid(), signal.{signal})
    print('{{"finished": true, "done": true}}', flush=True)
"""


@pytest.fixture
def deny_the_cpu(monkeypatch):
    """Stops the next run's process, for that many seconds by the stopwatch's own readings."""

    def deny(seconds):
        real, first = stopwatch.read, []

        def read(pid):
            if not first:
                os.kill(pid, signal.SIGSTOP)
                first.append(real(pid))
            if (reading := real(pid)).at - first[0].at > seconds:
                os.kill(pid, signal.SIGCONT)
            return reading

        monkeypatch.setattr(stopwatch, "read", read)

    yield deny
    process.stop_idle()


@pytest.fixture
def stand_in(monkeypatch):
    def use(dies, signal="SIGTERM"):
        command = [sys.executable, "-c", STAND_IN.format(dies=dies, signal=signal)]
        monkeypatch.setattr(process, "python_command", lambda *_: command)

    build.ensure_built()
    process.stop_idle()
    yield use
    process.stop_idle()


@on_linux
@pytest.mark.slow
def test_good_code_passes_though_it_waited_for_the_cpu_past_its_limit(deny_the_cpu, monkeypatch):
    monkeypatch.setattr(limits, "SECONDS", 1.5)
    deny_the_cpu(1.6)
    assert run_python("import time; time.sleep(0.2)").outcome == "passed"


@on_linux
def test_a_run_that_is_still_denied_the_cpu_at_the_wall_limit_is_the_sandboxs_failure(
    deny_the_cpu, monkeypatch
):
    monkeypatch.setattr(limits, "WALL_SECONDS", 0.4)
    monkeypatch.setattr(limits, "SECONDS", 0.2)
    deny_the_cpu(600)
    with pytest.raises(SandboxFailure, match="too busy"):
        run_python("while True: pass")


@on_linux
def test_checks_that_time_the_work_do_not_fail_it_on_a_starved_host(deny_the_cpu, graded):
    checks = "import time\nstart = time.perf_counter()\nf()\nassert time.perf_counter() - start < 0.01"
    deny_the_cpu(0.8)
    with pytest.raises(SandboxFailure, match="time the work"):
        graded(checks, "import time\nf = lambda: time.sleep(0.1)")


@pytest.mark.parametrize(
    ("change", "seconds"),
    [
        pytest.param({}, 0, id="waiting for the CPU"),
        pytest.param({"cpu_seconds": 0.125}, 0.125, id="computing"),
        pytest.param({"asleep": True}, 0.5, id="sleeping"),
        pytest.param({"yields": 3}, TICK_SECONDS, id="napping, and awake when looked at"),
        pytest.param({"yields": 3, "faults": 3}, 0, id="being swapped in"),
        pytest.param({"asleep": True, "at": 60}, 1, id="on a paused machine"),
    ],
)
def test_only_what_the_code_chose_to_do_counts_against_it(change, seconds):
    before = Reading(at=0, cpu_seconds=0, asleep=False, yields=0, faults=0)
    assert used_between(before, replace(before, **{"at": 0.5, **change})) == seconds


def test_code_that_ends_a_sound_sandbox_twice_fails(stand_in):
    stand_in(dies="'fatal' in line")
    assert run_python("fatal").outcome == "failed"


def test_a_process_that_ends_once_costs_the_work_nothing(stand_in, tmp_path):
    (once := tmp_path / "once").touch()
    stand_in(dies=f"os.path.exists({str(once)!r}) and not os.remove({str(once)!r})")
    assert run_python("pass").outcome == "passed"


def test_a_run_that_the_host_kills_for_its_memory_is_the_sandboxs_failure(stand_in):
    stand_in(dies="'large' in line", signal="SIGKILL")
    with pytest.raises(SandboxFailure):
        run_python("large")


def test_a_trial_that_runs_out_of_its_own_time_says_nothing_about_the_work(brief_with):
    with pytest.raises(SandboxFailure):
        try_result(
            brief_with("python checks", "f()"), "import time\nf = lambda: time.sleep(5)", wall_seconds=0.2
        )


def sandbox_processes():
    children = [child for child in psutil.Process().children() if child.status() != psutil.STATUS_ZOMBIE]
    return [child for child in children if "decisions.sandbox.server" in child.cmdline()[-1]]


def test_the_sandboxs_process_inherits_no_environment(monkeypatch):
    process.stop_idle()
    monkeypatch.setenv("JEV_API_KEY", "secret")
    run_python("pass")
    [child] = sandbox_processes()
    assert child.environ() == {}


def test_a_process_that_dies_is_the_sandboxs_failure_and_the_next_try_works(monkeypatch):
    process.stop_idle()
    with monkeypatch.context() as patch:
        dying = [sys.executable, "-c", "input(); print('{\"started\": true}')"]
        build.ensure_built()
        patch.setattr(process, "python_command", lambda *_: dying)
        with pytest.raises(SandboxFailure):
            run_python("pass")
    assert run_python("pass").outcome == "passed"


def test_a_build_that_cannot_be_made_is_the_sandboxs_failure(settings, tmp_path):
    (tmp_path / "file").touch()
    settings.TOOLS_DIR = tmp_path / "file" / "tools"
    assert not build.is_built()
    with pytest.raises(SandboxFailure, match="could not be built"):
        run_python("pass")


def test_runs_in_several_threads_keep_their_own_output():
    with ThreadPoolExecutor(3) as pool:
        runs = list(pool.map(run_python, [f"print({n})" for n in range(9)]))
    assert [run.output for run in runs] == [f"{n}\n" for n in range(9)]
