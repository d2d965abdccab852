import json

import pytest

from decisions.sandbox import limits
from decisions.sandbox.defects import brief_defect, has_tests

SKIPPED = "from solution import f\nimport pytest\n@pytest.mark.skip\ndef test_a(): f()"


@pytest.mark.parametrize(
    ("label", "body", "cause"),
    [
        ("python checks", "assert (", "do not compile"),
        ("python checks", "return 1", "do not compile"),
        ("python checks", "try:\n    assert f()\nexcept Exception:\n    print('no')", "pass with no work"),
        ("python checks", "from solution import f\nimport numpy\nassert f()", "numpy"),
        ("python checks", "def test_a(): assert f()\ndef test_b(tmp_path): assert f()", "tmp_path"),
        ("python checks", "assert f()\ndef main():\n    assert g()", "main() and never call it"),
        ("python checks", SKIPPED, "skip a test"),
        ("python checks", "while True: pass", "run out of time"),
        ("python checks", " ", "empty"),
        ("js checks", "if (", "do not compile"),
        ("js checks", "assert(2 * 2 === 4);", "pass with no work"),
        ("js checks", "require('chai');\nf();", "before they touch"),
        *[
            (label, "assert f()", "ignored")
            for label in ("python tests", "checks", "rust checks", "Python-Checks")
        ],
        ("", "python checks\nassert f()", "ignored"),
        ("json-schema", "{}", "ignored"),
        ("answer key", '{"sha256": "0x12", "match": "exact"}', "malformed"),
        ("sealed tests", "assert f()", "malformed"),
        ("json schema", "{type: object}", "not valid"),
        ("json schema", '{"type": "string", "type": "number"}', "twice"),
        ("json schema", '{"type": "thing"}', "not valid"),
        ("json schema", '{"pattern": "(?P<name>a)"}', "not valid"),
        ("json schema", '{"$ref": "#/$defs/missing"}', "not valid"),
        ("json schema", '{"type": "object", "required": ["a"], "additionalProperties": false}', "forbids"),
    ],
)
def test_a_brief_that_cannot_tell_right_from_wrong_is_named(label, body, cause, brief_with, monkeypatch):
    if cause == "run out of time":
        monkeypatch.setattr(limits, "SECONDS", 0.5)
    assert has_tests(brief_with(label, body))
    assert cause in brief_defect(brief_with(label, body))


@pytest.mark.parametrize("other", ["```json schema\n{}\n```", "```js checks\nf()\n```"])
def test_tests_that_exclude_each_other_are_a_defect(other, brief_with):
    assert "both" in brief_defect(brief_with("python checks", "assert f()", other))


@pytest.mark.parametrize(
    ("label", "body", "more"),
    [
        (None, "", "Use a ```python``` block. It checks nothing."),
        ("python", "checks = []", ""),
        ("python test_shapes.py", "assert f()", ""),
        ("python checks", "from shapes import f\nassert f()", "Write shapes.py."),
        (
            "json schema",
            json.dumps({"$schema": "http://json-schema.org/draft-07/schema#", "items": [{"$ref": "#"}]}),
            "",
        ),
    ],
)
def test_a_sound_brief_has_no_defect(label, body, more, brief_with):
    assert brief_defect(brief_with(label, body, more)) is None
