import json

import pytest
import rfc8785
from django.core.management import CommandError, call_command

from decisions.keccak import keccak_hex

BRIEF = {
    "title": "Double",
    "brief": "Write double(n).\n\n```python checks\nassert double(2) == 4\n```",
    "levels": ["Right", "Wrong"],
    "passIndex": 0,
}
RIGHT = b"```python\ndef double(n):\n    return 2 * n\nprint('hi')\n```"


@pytest.fixture
def preview(tmp_path):
    def run(result, *options, brief=BRIEF):
        (tmp_path / "brief").write_text(json.dumps(brief))
        (tmp_path / "result").write_bytes(result)
        call_command("preview", "--brief", tmp_path / "brief", "--result", tmp_path / "result", *options)

    return run


@pytest.mark.parametrize("result", [RIGHT, b"\xef\xbb\xbf" + RIGHT.replace(b"\n", b"\r\n")])
def test_preview_prints_the_request_that_would_be_hashed(preview, capsys, result):
    preview(result, "--json")
    report = json.loads(capsys.readouterr().out)
    state = json.loads(report["request"]["state"])
    assert (report["checks"], report["shape"]) == ("passed", None)
    assert report["inputHash"] == keccak_hex(rfc8785.dumps(report["request"]))
    assert state["result"] == result.decode()
    assert state["execution"] == {
        "language": "python",
        "outcome": "passed",
        "output": "hi\n",
        "checks": "passed",
        "ran": [1],
        "leftOut": [],
    }
    assert (report["reason"], report["defect"]) == (None, None)


def test_preview_gives_the_reason_for_a_refusal_and_a_briefs_defect(preview, capsys):
    with pytest.raises(CommandError, match="no Python code block"):
        preview(b"It is done.", "--json")
    assert "no Python code block" in json.loads(capsys.readouterr().out)["reason"]
    preview(RIGHT, "--json", brief=BRIEF | {"brief": "```python checks\nassert True\n```"})
    assert "pass with no work" in json.loads(capsys.readouterr().out)["defect"]


def test_refused_work_exits_with_1_and_shows_the_failing_check(preview, capsys):
    with pytest.raises(CommandError) as caught:
        preview(RIGHT.replace(b"2 * n", b"n"))
    assert caught.value.returncode == 1
    assert "line 1: assert double(2) == 4" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("result", "brief", "cause"),
    [
        (b"", BRIEF, "empty"),
        (b"\xff\xfe", BRIEF, "not UTF-8"),
        pytest.param(b"x" * 100_001, BRIEF, "100,000 bytes", id="large"),
        (RIGHT, BRIEF | {"passIndex": 2}, "passIndex"),
    ],
)
def test_bad_input_exits_with_2_and_names_the_cause(preview, result, brief, cause):
    with pytest.raises(CommandError, match=cause) as caught:
        preview(result, brief=brief)
    assert caught.value.returncode == 2
