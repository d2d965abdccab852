import html
import re

import pytest
from django.template import Context, Template
from hypothesis import given
from hypothesis import strategies as st

from portal.web.highlighting import highlight
from portal.web.markdown import render_markdown


def text_of(markup):
    return html.unescape(re.sub("<[^>]+>", "", markup))


@given(st.text("def'\"\\#/*`${}[]<>&:,1.e \t\r\n", max_size=40), st.sampled_from(["python", "js", "json"]))
def test_colouring_keeps_every_character(code, language):
    assert text_of(highlight(code, language)) == code


def test_a_fence_is_coloured_by_its_label_and_stays_text():
    page = render_markdown("```python checks\nassert f('<b>') == 12  # why\n```")
    assert '<span class="k">assert</span>' in page
    assert "<b>" not in page
    assert text_of(page).strip() == "python checks\nassert f('<b>') == 12  # why"


def test_json_is_shown_as_json_with_its_values_as_typed():
    text = '{"sum": "12*4.50*1.2 __x__", "price": 4.50, "price": 1e2}'
    page = Template("{% document text %}").render(Context({"text": text})).partition("<details")[0]
    assert text_of(page).strip() == '{\n  "sum": "12*4.50*1.2 __x__",\n  "price": 4.50,\n  "price": 1e2\n}'


@pytest.mark.parametrize("text", ["12*4.50*1.2", "2**3 and 4**5", "(a+b)*c*(d)", "Define __init__ first."])
def test_sums_and_special_names_are_not_read_as_emphasis(text):
    assert text_of(render_markdown(text)).strip() == text
    assert "<strong>so</strong>" in render_markdown(f"{text} **so**")
