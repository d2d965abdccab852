import json
import os
import subprocess
import sys
from importlib.metadata import version

import pytest
from django.db import OperationalError

from portal import checkout, cli


def run(monkeypatch, *arguments):
    # Starting Django again would leave the log handler, for later tests, on this test's closed stream.
    monkeypatch.setattr("django.utils.log.configure_logging", lambda *config: None)
    monkeypatch.setattr(sys, "argv", ["manage.py", *arguments])
    cli.main()


def test_help_lists_the_portals_commands_and_none_of_djangos(monkeypatch, capsys):
    run(monkeypatch, "--help")
    shown = capsys.readouterr().out
    assert all(word in shown for word in ("Start everything", "verify", "lint"))
    assert "flush" not in shown


def test_an_unknown_command_is_bad_input_and_gets_a_guess(monkeypatch, capsys):
    with pytest.raises(SystemExit) as stop:
        run(monkeypatch, "Verfy", "7")
    assert stop.value.code == 2
    assert "Did you mean verify?" in capsys.readouterr().err


def failure(monkeypatch, capsys, *arguments):
    with pytest.raises(SystemExit) as stop:
        run(monkeypatch, *arguments)
    return stop.value.code, *capsys.readouterr()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("verify --file missing.json", "Cannot read missing.json"),
        ("verify --no-such-option", "unrecognized arguments"),
        ("token revoke one", "invalid int value"),
        ("verfy 7", "Did you mean verify?"),
        ("verify 7 --data", "expected one argument"),
    ],
)
def test_a_program_that_asks_for_json_gets_bad_input_as_json(monkeypatch, capsys, line, cause):
    code, out, err = failure(monkeypatch, capsys, *line.split(), "--json")
    error = json.loads(out)
    assert (code, error["code"]) == (2, "bad_input")
    assert cause in error["error"]
    assert error["error"] in err
    assert failure(monkeypatch, capsys, *line.split())[:2] == (2, "")


def test_a_report_is_not_followed_by_an_error_object(monkeypatch, capsys, tmp_path):
    (record := tmp_path / "record.json").write_text("{}")
    code, out, _ = failure(monkeypatch, capsys, "verify", "--file", str(record), "--json")
    assert (code, json.loads(out)["verdict"]) == (1, "mismatch")


def test_a_database_that_is_down_is_a_negative_result_that_quotes_no_secret(monkeypatch, capsys, tmp_path):
    def refuse(connection):
        raise OperationalError("hunter2")

    monkeypatch.setattr("portal.runtime.database.MigrationExecutor", refuse)
    code, out, err = failure(monkeypatch, capsys, "backup", str(tmp_path / "new.zip"), "--json")
    assert (code, json.loads(out)["code"]) == (1, "negative_result")
    assert "DATABASE_URL" in err
    assert "hunter2" not in out + err


def test_the_version_is_the_portals_and_not_djangos(monkeypatch, capsys):
    run(monkeypatch, "--version")
    shown = capsys.readouterr().out.strip()
    assert shown != version("django")
    assert f'version = "{shown}"' in (checkout.ROOT / "pyproject.toml").read_text()


def test_a_reader_that_leaves_early_causes_no_traceback(tmp_path):
    (record := tmp_path / "record.json").write_text("{}")
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as pipe:
        command = [sys.executable, checkout.ROOT / "manage.py", "verify", "--file", record]
        ended = subprocess.run(command, stdout=pipe, stderr=subprocess.PIPE)
    assert (ended.returncode, ended.stderr) == (141, b"")
