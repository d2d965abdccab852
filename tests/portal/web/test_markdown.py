import re

import pytest
from django.utils.html import strip_tags

from portal.web import markdown
from portal.web.markdown import render_markdown


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script><img src=x>",
        "[a](javascript:alert(1))",
        "[a](data:text/html,x)",
        "[a](/sign-out/)",
        "[a](//other.example)",
        "[a](https:///other.example)",
    ],
)
def test_html_and_links_that_name_no_web_host_stay_text(text):
    assert set(re.findall(r"<(\w+)", render_markdown(text))) == {"div", "p"}


@pytest.mark.parametrize(
    ("url", "host"),
    [
        ("https://other.example/x", "other.example"),
        ("https://bank.example@other.example/", "other.example"),
        ("https://bаnk.example/", "xn--bnk-6cd.example"),
    ],
)
def test_a_link_shows_its_real_host(url, host):
    assert strip_tags(render_markdown(f"[bank.example]({url})")).strip() == f"bank.example ({host})"


def test_an_image_becomes_a_link():
    html = render_markdown("![chart](https://other.example/a.png)")
    assert "<img" not in html
    assert strip_tags(html).strip() == "Image: chart (other.example)"


def test_headings_start_at_h3_and_skip_no_level():
    assert re.findall(r"<(/?h\d)", render_markdown("### a\n# b\n#### c")) == [
        *("h3", "/h3", "h3", "/h3", "h4", "/h4")
    ]


def test_a_hidden_character_written_as_an_entity_is_shown():
    assert "&lt;U+202E&gt;" in render_markdown("a&#x202E;b")


@pytest.mark.parametrize(
    "text",
    [
        "[//]: https://a.example (pay me)",
        '[a](https://a.example "pay me")',
        "``` pay me\nx\n```",
        "<!-- pay me -->",
        ">" * 200 + " pay me",
        "|a|\n|-|\n|b|pay me|",
    ],
)
def test_text_that_markdown_would_drop_is_shown(text):
    assert "pay me" in strip_tags(render_markdown(text))


def test_a_table_is_aligned_without_inline_style():
    html = render_markdown("|a|b\\|c|\n|-:|-|\n|1|2|")
    assert '<td class="align-right">' in html
    assert "style=" not in html


def test_text_that_outlasts_the_time_allowed_is_shown_as_typed(monkeypatch):
    monkeypatch.setattr(markdown, "PARSE_SECONDS", -1)
    assert "<pre>**&lt;slow&gt;**</pre>" in render_markdown("**<slow>**")
