import json

import pytest
from django.core.management import CommandError, call_command


def replay(*arguments):
    try:
        call_command("replay", *map(str, arguments))
    except CommandError as error:
        return error.returncode, str(error)
    return 0, ""


def test_the_published_request_is_sent_again_and_an_invented_answer_stands_out(other, jev, capsys):
    grade = other.grade(other.delivered())
    assert replay(grade, "--times", 3)[0] == 0
    assert "It cannot show" in capsys.readouterr().out
    published = json.loads(other.body)["request"]
    assert [{name: request[name] for name in published} for request in jev.requests] == [published] * 3

    jev.answer("0")
    assert replay(grade, "--json")[0] == 1
    assert json.loads(capsys.readouterr().out)["finding"] == "outside"


@pytest.mark.parametrize("withheld", [True, False])
def test_a_withheld_or_altered_record_is_not_sent(other, jev, withheld):
    grade = other.grade(other.delivered(), False)
    other.withhold() if withheld else other.site.put(other.path, other.body.replace(b"13", b"14"))
    code, message = replay(grade)
    assert (code, jev.requests) == (1, [])
    assert ("withheld" if withheld else "not the hash on chain") in message


def test_a_replay_needs_a_key():
    assert replay(1) == (
        2,
        "A replay needs your own key. Set TYPESAFE_API_KEY, OPENROUTER_API_KEY or JEV_URL.",
    )
