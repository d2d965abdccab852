from textwrap import dedent

import pytest

from decisions.documents.brief import Brief
from decisions.documents.fences import fenced
from decisions.sandbox.examine import find


@pytest.fixture
def brief_with():
    def make(label=None, body="", more=""):
        block = fenced(label, dedent(body)) if body else ""
        return Brief("Title", f"Do it.\n\n{block}\n\n{more}", ("Good", "Bad"), 0)

    return make


@pytest.fixture
def graded(brief_with):
    """The findings on blocks of code, under checks."""

    def grade(checks, *blocks, language="python"):
        text = "\n\n".join(fenced(language, dedent(block)) for block in blocks)
        return find(brief_with(f"{language} checks", checks), text)

    return grade
