import sys

import pytest

from portal import cli


def run(monkeypatch, *arguments):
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
