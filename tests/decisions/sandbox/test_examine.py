import json
import socket
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from decisions.documents.brief import Brief
from decisions.documents.evidence import Evidence
from decisions.documents.fences import fenced
from decisions.sandbox import answer_key, build, limits, process
from decisions.sandbox.examine import SandboxFailure, brief_defect, examine, needs_sandbox, run_python
from tests.support.shared import shared_lines


def brief_with(label=None, body=""):
    return Brief("Title", f"Do it.\n\n{fenced(label, body) if label else ''}", ("Good", "Bad"), 0)


def with_schema(schema):
    return brief_with("json schema", json.dumps(schema))


def test_every_published_checks_outcome_is_reproduced():
    deliveries = shared_lines("data/deliveries.jsonl")
    outcomes = {}
    for each in deliveries:
        brief = (
            brief_with("python checks", each["checks"]) if "checks" in each else with_schema(each["schema"])
        )
        evidence = examine(brief, each["result"])
        outcomes[each["id"]] = evidence.checks or evidence.shape
    assert len(outcomes) == 20
    assert outcomes == {each["id"]: each["checks_outcome"] for each in deliveries}


def test_python_blocks_run_in_order_and_untagged_ones_are_ignored():
    text = "```python\nx = 1\n```\n```\nx = 5\n```\nThen:\n```python\nx += 1\n```"
    assert examine(brief_with("python checks", "assert x == 2"), text).checks == "passed"


def test_no_python_fails_the_checks_without_a_run():
    brief = brief_with("python checks", "assert True")
    assert not needs_sandbox(brief, "It works.")
    assert examine(brief, "It works.") == Evidence(checks="failed")


def test_failing_code_is_evidence_but_no_refusal_when_the_brief_has_no_checks():
    evidence = examine(brief_with(), "```python\n1 / 0\n```")
    assert (evidence.execution.outcome, evidence.refused) == ("failed", False)


@pytest.mark.parametrize(
    ("text", "shape"),
    [
        ('{"price": 19.99}', "passed"),
        ('\n```json\n{"price": 1}\n```\n', "passed"),
        ('Here:\n```json\n{"price": 1}\n```', "failed"),
        ('{"price": 19.995}', "failed"),
        ('{"price": NaN}', "failed"),
        ("{}", "failed"),
        pytest.param("[" * 90_000, "failed", id="nested"),
    ],
)
def test_a_schema_validates_the_whole_result(text, shape):
    schema = {
        "$defs": {"price": {"type": "number", "multipleOf": 0.01}},
        "properties": {"price": {"$ref": "#/$defs/price"}},
        "required": ["price"],
    }
    assert examine(with_schema(schema), text).shape == shape


def test_a_remote_reference_is_never_fetched():
    with socket.create_server(("127.0.0.1", 0)) as server:
        brief = with_schema({"items": {"$ref": f"http://127.0.0.1:{server.getsockname()[1]}/schema"}})
        assert "nothing is fetched" in brief_defect(brief)
        assert examine(brief, "[1]").shape == "failed"
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_catastrophic_pattern_is_stopped(monkeypatch):
    monkeypatch.setattr(limits, "SCHEMA_SECONDS", 0.5)
    assert examine(with_schema({"pattern": "^(a+)+$"}), json.dumps("a" * 60 + "b")).shape == "failed"


@pytest.mark.parametrize(
    ("brief", "cause"),
    [
        (brief_with("python checks", "assert ("), "do not compile"),
        (brief_with("python checks", "return 1"), "do not compile"),
        (brief_with("json schema", "{type: object}"), "not valid"),
        (with_schema({"type": "thing"}), "not valid"),
        (with_schema({"pattern": "("}), "not valid"),
        (with_schema({"$ref": "#/$defs/missing"}), "not valid"),
        (Brief("T", "```python checks\npass\n```\n```json schema\n{}\n```", ("A", "B"), 0), "both"),
    ],
)
def test_a_brief_that_cannot_be_won_is_named(brief, cause):
    assert cause in brief_defect(brief)


@pytest.mark.parametrize(
    "brief",
    [
        brief_with(),
        brief_with("python checks", "raise ValueError"),
        with_schema({"$schema": "http://json-schema.org/draft-07/schema#", "items": [{"$ref": "#"}]}),
    ],
)
def test_a_sound_brief_has_no_defect(brief):
    assert brief_defect(brief) is None


@pytest.mark.parametrize(
    ("key", "text", "same"),
    [
        ('{"a": 1, "b": [2.5]}', 'Here it is:\r\n```json\r\n{"b":[2.50],\r\n"a":1.0}\r\n```', True),
        ("one two\nthree", "\ufeff one  two\r\nthree\n", True),
        ('{"a": 1}', '{"a": true}', False),
        ('{"a": 1}', '{"a": 2, "a": 1}', False),
        ('{"a": 1}', '```\n{"a": 1}\n```\nor\n```\n{"a": 2}\n```', False),
        ("[1, 2]", "[2, 1]", False),
        ("[1]", "[1e99999999999999999999]", False),
    ],
)
def test_an_exact_key_forgives_only_formatting(key, text, same):
    assert answer_key.matches(key, text) is same
    assert examine(brief_with(), text, key).refused is not same


def sandbox_processes():
    children = [child for child in psutil.Process().children() if child.status() != psutil.STATUS_ZOMBIE]
    return [child for child in children if "decisions.sandbox.server" in child.cmdline()[-1]]


def test_the_sandboxs_process_inherits_no_environment(monkeypatch):
    process.stop_idle()
    monkeypatch.setenv("JEV_API_KEY", "secret")
    run_python("pass")
    [child] = sandbox_processes()
    assert child.environ() == {}


def test_a_process_that_dies_is_the_sandboxs_failure_and_the_next_try_works(monkeypatch):
    process.stop_idle()
    with monkeypatch.context() as patch:
        dying = [sys.executable, "-c", "input(); print('{\"started\": true}')"]
        build.ensure_built()
        patch.setattr(process, "python_command", lambda *_: dying)
        with pytest.raises(SandboxFailure):
            run_python("pass")
    assert run_python("pass").outcome == "passed"


def test_a_build_that_cannot_be_made_is_the_sandboxs_failure(settings, tmp_path):
    (tmp_path / "file").touch()
    settings.TOOLS_DIR = tmp_path / "file" / "tools"
    assert not build.is_built()
    with pytest.raises(SandboxFailure, match="could not be built"):
        run_python("pass")


def test_runs_in_several_threads_keep_their_own_output():
    with ThreadPoolExecutor(3) as pool:
        runs = list(pool.map(run_python, [f"print({n})" for n in range(9)]))
    assert [run.output for run in runs] == [f"{n}\n" for n in range(9)]
