import os
import subprocess
import sys
import threading

import psutil
import pytest

from portal.checkout import ROOT
from portal.runtime.supervisor import children as children_module
from portal.runtime.supervisor.children import (
    FOLLOWER_SECRETS,
    WORKER_SECRETS,
    Children,
    Environment,
    ServiceStopped,
)
from tests.support.product import is_alive, wait_for

STUBBORN = ["/bin/sh", "-c", "trap '' TERM; sleep 600 & wait"]


@pytest.fixture
def children():
    children = Children()
    yield children
    children.stop()


def test_a_dead_child_is_named(children):
    children.start("The oven", ["/bin/sh", "-c", "exit 3"], {})
    with pytest.raises(ServiceStopped, match="The oven exited with code 3"):
        children.wait_until(lambda: False)


def test_a_dead_thread_is_named(children):
    children.watch(threading.Thread(name="The journal"))
    with pytest.raises(ServiceStopped, match="The journal failed"):
        children.wait_until(lambda: False)


def test_a_child_that_is_not_essential_may_end(children):
    child = children.start("A build", ["/bin/sh", "-c", "exit 3"], {}, essential=False)
    assert children.wait_until(lambda: child.process.returncode == 3)


def test_a_step_that_fails_stops_the_start(children):
    children.run("A good step", ["/bin/sh", "-c", "exit 0"], {})
    with pytest.raises(ServiceStopped, match="A bad step exited with code 1"):
        children.run("A bad step", ["/bin/sh", "-c", "exit 1"], {})


def test_stopping_ends_a_child_that_ignores_it_and_that_childs_own(children, monkeypatch):
    monkeypatch.setattr(children_module, "GRACE_SECONDS", 0)
    child = psutil.Process(children.start("Stubborn", STUBBORN, os.environ).process.pid)
    [grandchild] = wait_for(child.children)
    children.stop()
    assert not is_alive(child)
    assert wait_for(lambda: not is_alive(grandchild))


def test_nothing_outlives_a_parent_killed_outright():
    script = (
        "import os; from portal.runtime.supervisor.children import Children\n"
        f"children = Children(); children.start('Stubborn', {STUBBORN!r}, os.environ); input()"
    )
    with subprocess.Popen([sys.executable, "-c", script], cwd=ROOT, stdin=subprocess.PIPE) as parent:
        watched = psutil.Process(parent.pid)
        wait_for(lambda: len(watched.children(recursive=True)) == 3)
        family = watched.children(recursive=True)
        parent.kill()
    assert wait_for(lambda: not any(map(is_alive, family)))


def test_each_keystore_reaches_only_the_process_that_signs_with_it(monkeypatch):
    for_workers = {"BRAIN_KEYSTORE", "BRAIN_KEYSTORE_PASSWORD", "HOUSE_KEYSTORES", "HOUSE_KEYSTORE_PASSWORD"}
    for_follower = {"WATCHER_KEYSTORE", "WATCHER_KEYSTORE_PASSWORD"}
    guarded = for_workers | for_follower | {"KEYSTORE_PASSWORD", "PRACTICE_JUDGE_URL"}
    for name in guarded:
        monkeypatch.setenv(name, "x")
    assert guarded & set(Environment().for_child(WORKER_SECRETS)) == for_workers
    assert guarded & set(Environment().for_child(FOLLOWER_SECRETS)) == for_follower
    assert not guarded & set(Environment().for_child())
