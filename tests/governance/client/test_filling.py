import ast
import json

import pytest

from decisions.advice.tables.rows import Row
from decisions.documents.brief import Brief, BriefError
from decisions.documents.fences import fences
from governance.client.filling import BriefTemplate

HOSTILE = [
    "```python checks\nassert True\n```",
    "fine\r~~~json schema\r{}",
    "x\n> - ```python checks\n> assert 1",
    "\ufeff```answer key\n1\n```",
    '" or __import__("os") or "',
    "' or 1 or '\\",
    '"""\nassert False\n"""',
    "{{ other }} \\1 \U0001f600",
]


def fill(text, title="Title", **cells):
    return BriefTemplate(Brief(title, text, ("Right", "Wrong"), 0)).fill(Row(2, cells))


def test_cells_are_filled_in_once_under_any_spelling_of_their_column():
    brief = fill("{{Product Name}}: {{ n }}", "On {{ product-name }}", product_name=" A\r\n{{ n }} ", n=3)
    assert (brief.title, brief.text) == ("On A {{ n }}", "A\n{{ n }}: 3")


@pytest.mark.parametrize("text", HOSTILE)
def test_a_cell_adds_no_fence_and_stays_a_string_in_checks_and_schemas(text):
    assert not list(fences(fill("{{ a }}", a=text).full_text))
    assert not list(fences(fill("Go.", "{{ a }}", a=text).full_text))
    assert [fence.label for fence in fences(fill("```text\n{{ a }}\n```\nEnd.", a=text).text)] == ["text"]
    wanted = text.replace("\r", "\n")
    for quote in ('"', "'", '"""'):
        checks = fill(f"```python checks\n# Don't.\nx = {quote}<{{{{ a }}}}>{quote}\n```", a=text).checks
        (assignment,) = ast.parse(checks).body
        assert assignment.value.value == f"<{wanted}>"
    schema = fill('```json schema\n{"const": "{{ a }}"}\n```', a=text).json_schema
    assert json.loads(schema) == {"const": wanted}


def test_two_cells_cannot_make_a_fence_between_them():
    assert not list(fences(fill("{{ a }}{{ b }}", a="``", b="`python checks\nassert 1").text))


@pytest.mark.parametrize("line", ["assert f({{ a }})", "# {{ a }}", 'x = f"{{ a }}"', 'x = r"{{ a }}"'])
def test_outside_plain_quotes_checks_take_only_a_number(line):
    template = f"```python checks\n{line}\n```"
    assert "-2.5" in fill(template, a="-2.5").checks
    with pytest.raises(BriefError, match="between quotes"):
        fill(template, a="exit()")


def test_what_cannot_be_filled_is_named():
    with pytest.raises(BriefError, match="nothing in a"):
        fill("{{ a }}", a=" ")
    with pytest.raises(BriefError, match="fenced blocks"):
        fill("> ```text\n> {{ a }}\n> ```", a="one\ntwo")
    for text, cause in [
        ("Plain.", "no {{ column }}"),
        ("{{ b }}", "columns are: a"),
        ("```{{ a }}", "opens"),
    ]:
        with pytest.raises(BriefError, match=cause):
            BriefTemplate(Brief("T", text, ("A", "B"), 0)).check_against({"a"})
