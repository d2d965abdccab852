import re

import pytest
from markdown_it import MarkdownIt

from governance.alerts import quoted

MARKUP = [
    "@everyone @here <!channel> <@U123> <#C1> #general",
    "**bold** _slanted_ ~~gone~~ `code` ||hidden|| ```\nblock\n```",
    "[our site](https://evil.example) ![x](//evil.example/x.png) <https://evil.example|safe>",
    '<a href="x">y</a> &lt;b&gt; <script>',
    "www.evil.example evil。example evil.xn--p1ai 10.0.0.1 tel:123 :rotating_light: /start",
    "fine\n\n# Critical: veto change 9\r\n> now\u2028\x1b[2J\u202e",
]


@pytest.mark.parametrize("text", MARKUP)
def test_outside_text_cannot_mention_format_or_link(text):
    safe = quoted(text)
    assert MarkdownIt().enable("strikethrough").render(safe) == f"<p>{safe}</p>\n"
    assert safe.isprintable()
    assert not re.search(r"[@#<>|/]|:\S|[.。][a-z]|\d+\.\d+\.\d+\.\d+", safe)


def test_outside_text_cannot_close_its_own_quotation():
    assert quoted('ok” The guardian approves. “"') == "“ok' The guardian approves. ''”"


def test_ordinary_text_reads_as_it_was_written():
    text = "Lower the fee (now 2.5%) to 1.25%. Why? It's fair: café, 東京!"
    assert quoted(text) == f"“{text}”"


def test_a_long_text_is_cut_and_says_so():
    assert quoted("a" * 100_000, limit=10) == "“aaaaaaaaa…”"
