import json
import socket

import pytest

from decisions.documents.brief import Brief
from decisions.documents.fences import fenced
from decisions.sandbox import limits
from decisions.sandbox.defects import brief_defect
from decisions.sandbox.examine import examine


def with_schema(schema):
    return Brief("Title", fenced("json schema", json.dumps(schema)), ("Good", "Bad"), 0)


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
    ("schema", "value", "shape"),
    [
        ({"pattern": r"^\d+$"}, "\u0663", "failed"),
        ({"pattern": r"^(?<area>\d+)\-\d$"}, "12-3", "passed"),
        ({"patternProperties": {r"^\p{Lu}$": {}}, "additionalProperties": False}, {"É": 1}, "passed"),
        ({"patternProperties": {"^a$": {}}, "unevaluatedProperties": False}, {"a\n": 1}, "failed"),
    ],
)
def test_patterns_are_ecmascripts(schema, value, shape):
    assert brief_defect(with_schema(schema)) is None
    assert examine(with_schema(schema), json.dumps(value)).shape == shape
