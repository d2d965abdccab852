"""How the loops of `follow` share their interpreter."""

import math
from itertools import count
from types import SimpleNamespace

import pytest

from portal.runtime.follow import loop
from portal.runtime.follow.loop import LONGEST_REST, REST_RATIO, Loop


@pytest.mark.parametrize(
    ("can_wait", "changed_at", "computed", "rests"),
    [
        (True, 100, 0.125, [REST_RATIO * 0.125]),
        (True, 100, 60, [LONGEST_REST]),
        (True, -math.inf, 0.125, []),
        (False, 100, 0.125, []),
    ],
)
def test_only_a_loop_that_can_wait_rests_and_only_while_events_arrive(
    monkeypatch, can_wait, changed_at, computed, rests
):
    def step():
        if next(steps):
            raise SystemExit

    steps, slept = count(), []
    clock = SimpleNamespace(
        monotonic=lambda: 100, thread_time=count(0, computed).__next__, sleep=slept.append
    )
    monkeypatch.setattr(loop, "time", clock)
    monkeypatch.setattr(Loop, "mirror_changed_at", changed_at)
    with pytest.raises(SystemExit):
        Loop("test", step, 0, can_wait=can_wait).run()
    assert slept == rests
