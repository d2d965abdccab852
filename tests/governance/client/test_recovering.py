import json
import sys

import pytest

from decisions.advice.points.layer import DecisionLayer
from decisions.advice.points.ledger import RECOVERY, FolderLedger, Mode, Switches
from decisions.documents.brief import Brief
from governance.client.delivery import Undeliverable
from governance.client.producing import Assignment, NotProduced, Program
from governance.client.recovering import Recovering

TASK = Assignment("0xb0", 7, Brief("Name a prime", "Any will do.", ("A prime", "Not one"), 0), lambda: 600)
FAILS, WORKS = Program(["/bin/sh", "-c", "exit 3"], {}), Program(["/bin/sh", "-c", "echo 13"], {})


def producer(folder, mode, program=FAILS, **options):
    layer = DecisionLayer(Switches({RECOVERY: mode}), FolderLedger(folder))
    return Recovering(program, layer, "0xa1", folder / "flags", **options)


def actions(folder):
    return [json.loads(line)["action"] for line in (folder / "decisions.jsonl").read_text().splitlines()]


def test_in_act_mode_the_other_command_takes_over(tmp_path, jev):
    jev.answer({"retry_other_provider": 1})
    assert producer(tmp_path, Mode.ACT, other_program=WORKS)(TASK) == "13\n"
    assert actions(tmp_path) == ["retry_other_provider"]


def test_in_shadow_mode_a_failure_raises_a_flag_that_a_later_success_clears(tmp_path, jev):
    jev.answer({"retry_other_provider": 1})
    with pytest.raises(NotProduced, match="exited with status 3"):
        producer(tmp_path, Mode.SHADOW, other_program=WORKS)(TASK)
    assert actions(tmp_path) == ["ask_human"]
    assert (tmp_path / "flags/0xb0-7.txt").exists()
    producer(tmp_path, Mode.SHADOW, WORKS)(TASK)
    assert not (tmp_path / "flags/0xb0-7.txt").exists()


def test_stop_gives_the_task_up_for_good(tmp_path, jev):
    jev.answer({"stop": 1})
    with pytest.raises(Undeliverable):
        producer(tmp_path, Mode.ACT)(TASK)


def test_held_work_goes_into_the_flag_and_not_into_the_notice(tmp_path, jev):
    broken = Program([sys.executable, "-c", "print('```python\\ndef SECRET(:\\n```')"], {})
    with pytest.raises(NotProduced) as raised:
        producer(tmp_path, Mode.OFF, broken, holds_weak_work=True)(TASK)
    assert "SECRET" not in str(raised.value)
    assert "SECRET" in (tmp_path / "flags/0xb0-7.txt").read_text()
    assert not jev.requests
