import io
import json

import pytest
from django.contrib.auth import authenticate
from django.core.management import CommandError, call_command

from portal.operator.tokens import is_staff, make_token, token_for

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def run(capsys):
    def run(*arguments):
        call_command(*arguments, "--json")
        return json.loads(capsys.readouterr().out)

    return run


def test_staff_makes_a_login_gives_it_a_new_password_and_removes_it(run):
    first, second = run("staff")["password"], run("staff")["password"]
    assert authenticate(username="operator", password=first) is None
    assert is_staff(authenticate(username="operator", password=second))
    run("staff", "--remove")
    assert authenticate(username="operator", password=second) is None
    with pytest.raises(CommandError, match="wallet"):
        run("staff", "0x" + "ab" * 20)


def test_a_new_password_ends_the_logins_tokens(run):
    _, secret = make_token("CI", authenticate(username="operator", password=run("staff")["password"]))
    assert run("staff")["tokens_revoked"] == 1
    assert token_for(secret) is None


def test_staff_takes_a_piped_password_and_refuses_none(run, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("a long enough password\n"))
    assert run("staff", "--ask") == {"name": "operator"}
    with pytest.raises(CommandError, match="at least 12"):
        run("staff", "--ask")
    assert authenticate(username="operator", password="a long enough password")


def test_token_makes_lists_and_revokes(run):
    made = run("token", "create", "Nightly checks")
    assert token_for(made["token"])
    assert run("token", "list") == [
        {"id": made["id"], "name": "Nightly checks", "ending": made["token"][-4:]}
    ]
    run("token", "revoke", str(made["id"]))
    assert token_for(made["token"]) is None
    with pytest.raises(CommandError, match="no token"):
        run("token", "revoke", str(made["id"]))
