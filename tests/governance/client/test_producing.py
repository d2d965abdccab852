import json
import os

import psutil
import pytest

from decisions.documents.brief import Brief
from governance.client.producing import Assignment, NotProduced, Program, without_secrets
from tests.support.product import wait_for


def produce(script, seconds=60, text="Say $(it)."):
    brief = Brief("Title", text, ("Good", "Bad"), 0)
    return Program(["sh", "-c", script], {"PATH": os.defpath})(Assignment("0x", 1, brief, lambda: seconds))


def test_the_program_is_given_the_brief_and_its_levels():
    levels = "Quality levels, best first:\n1. Good (paid)\n2. Bad (not paid)\n"
    assert produce("cat") == f"Title\n\nSay $(it).\n\n{levels}"


def test_a_program_need_not_read_a_long_brief_or_wait_for_its_children():
    assert produce("sleep 100 & echo done", text="x" * 200_000) == "done\n"


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("echo half; exit 3", "status 3"),
        ("echo", "empty"),
        (r"printf '\377'", "not UTF-8"),
        ("yes", "larger than 100,000 bytes"),
    ],
)
def test_what_cannot_be_delivered_is_a_failure(script, cause):
    with pytest.raises(NotProduced, match=cause) as caught:
        produce(script)
    assert caught.value.kind == "failed"


def test_a_stalled_program_is_stopped_with_its_children(tmp_path):
    with pytest.raises(NotProduced) as caught:
        produce(f"sleep 100 & echo $! > {tmp_path}/pid; wait", seconds=1)
    assert caught.value.kind == "stalled"
    pid = int((tmp_path / "pid").read_text())

    def ended():
        try:
            return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_for(ended)


def test_secrets_are_kept_from_the_program_unless_they_are_named():
    secrets = dict.fromkeys(("KEYSTORE_PASSWORD", "JEV_API_KEY", "RPC_URL", "ALERT_URLS", "MY_TOKEN"), "x")
    secrets |= {"PK": "0x" + "1" * 64, "STORE": "redis://:word@host"}
    plain = {"PATH": "/bin", "PWD": "/", "LANG": "C"}
    assert without_secrets(secrets | plain, ["MY_TOKEN"]) == plain | {"MY_TOKEN": "x"}


def test_a_program_can_be_given_its_task_as_json():
    brief = Brief("A prime", "Name one.", ("Right", "Wrong"), 0)
    assignment = Assignment("0x" + "11" * 20, 7, brief, lambda: 60, deadline=1_900_000_000)
    given = json.loads(Program(["cat"], {"PATH": os.defpath}, reads_json=True)(assignment))
    assert (given["task"], given["levels"], given["deadline"]) == (7, ["Right", "Wrong"], 1_900_000_000)
    assert given["prompt"].startswith("A prime\n\nName one.")
