import json
import os
import subprocess
import sys
from contextlib import closing

import pytest
from django.core.management import CommandError, call_command
from eth_account import Account

from portal.checkout import ROOT
from tests.support.product import wait_for
from tests.support.receiver import Receiver
from tests.support.results_portal import ResultsPortal


@pytest.mark.slow
def test_work_survives_a_kill_delivers_once_and_notifies(market, tmp_path):
    keystore = Account.encrypt(market.keys[market.enrol()], "open sesame", kdf="pbkdf2", iterations=2)
    (tmp_path / "key.json").write_text(json.dumps(keystore))
    market.hire(task := market.post(), market.worker)
    started = []

    def start():
        script = f"echo run >> {tmp_path}/runs; head -1; echo ${{KEYSTORE_PASSWORD:-hidden}}"
        options = [
            "--keystore",
            tmp_path / "key.json",
            "--portal",
            f"{portal.url}/",
            "--notify",
            receiver.url,
        ]
        command = [sys.executable, ROOT / "manage.py", "work", *options, "--data", tmp_path]
        environment = os.environ | {
            "KEYSTORE_PASSWORD": "open sesame",
            "DJANGO_SETTINGS_MODULE": "portal.settings",
        }
        started.append(subprocess.Popen([*command, "--", "sh", "-c", script], env=environment))
        return started[-1]

    with closing(ResultsPortal(market)) as portal, closing(Receiver()) as receiver:
        try:
            portal.status = 503
            first = start()
            wait_for(lambda: portal.uploads)
            first.kill()
            first.wait()
            portal.status = 200
            second = start()
            wait_for(lambda: market.task(task)["submittedAt"])
            market.grade(task, yes=False)
            assert "dispute the grade until" in receiver.wait_for("was rejected")["message"]
            second.terminate()
            assert second.wait(60) == 0
        finally:
            for process in started:
                process.kill()
                process.wait()
    assert set(portal.uploads) == {(task, "Name a prime\nhidden\n")}
    assert (tmp_path / "runs").read_text() == "run\n"
    assert not list(tmp_path.glob("*.sqlite3"))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--portal", "portal.example", "cat"], "starts with http"),
        (["--portal", "http://127.0.0.1", "no-such-program"], "not a program"),
        (["--portal", "http://127.0.0.1", "--notify", "nothing://secret", "cat"], "URL number 1"),
    ],
)
def test_bad_options_are_refused_before_anything_starts(arguments, cause):
    with pytest.raises(CommandError, match=cause) as caught:
        call_command("work", "--keystore", "unread.json", *arguments)
    assert caught.value.returncode == 2
