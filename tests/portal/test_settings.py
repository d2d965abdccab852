import os
import subprocess
import sys

import pytest

from portal.checkout import ROOT


def run(*arguments, **variables):
    command = [sys.executable, *arguments]
    env = os.environ | {"DJANGO_SETTINGS_MODULE": "portal.settings"} | variables
    return subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    ("name", "typed"),
    [
        ("LOG_LEVEL", "loud"),
        ("DATABASE_URL", "mysql://user:hunter2@127.0.0.1/portal"),
        ("HOUSE_TASKS", "flase"),
        ("QUEUE_BRAIN_THREADS", "0"),
        ("FOLLOW_INTERVAL", "-1"),
        ("PORTAL_URL", "https://portal.example:84430"),
        ("RPC_URL", "node.example/v2/hunter2"),
        ("DATABASE_URL", "postgres://user:hunter2@127.0.0.1:port/portal"),
    ],
)
def test_a_mistyped_setting_is_refused_by_name(name, typed):
    ended = run("manage.py", "--help", **{name: typed})
    assert ended.returncode == 2
    assert name in ended.stderr
    assert "Traceback" not in ended.stderr
    assert "hunter2" not in ended.stderr


def test_a_blank_setting_has_its_default_and_letter_case_does_not_matter():
    show = "import portal.settings as s; print(s.PROXY_COUNT, s.HOUSE_TASKS, s.HOUSE_HOLD_WEAK_WORK)"
    ended = run("-c", show, PROXY_COUNT="", HOUSE_TASKS=" ", HOUSE_HOLD_WEAK_WORK="Yes")
    assert ended.stdout == "0 True True\n"


def test_a_secret_is_taken_as_written_and_a_url_is_trimmed():
    typed = {
        "BRAIN_KEYSTORE_PASSWORD": "$HOME and a space \r",
        "TYPESAFE_API_KEY": "$2b$key\r",
        "RPC_URL": "https://node.example/v2/key\r",
        "PORTAL_URL": " https://portal.example/\r",
    }
    ended = run(
        "-c", f"import portal.settings as s; print([getattr(s, name) for name in {list(typed)}])", **typed
    )
    read = ["$HOME and a space ", "$2b$key", "https://node.example/v2/key", "https://portal.example"]
    assert ended.stdout == f"{read}\n"
