import pytest

from decisions.advice.datasets.versions import import_rows
from decisions.advice.tables.rows import Row


@pytest.fixture
def store(db):
    """Imports rows as a version. They are numbered from 2, as under a header."""

    def store(rows, name="sums"):
        return import_rows([Row(number, row) for number, row in enumerate(rows, 2)], f"{name}.csv").version

    return store


@pytest.fixture
def sums(store):
    return lambda count: store([{"brief": f"{n} + 1", "answer_key": str(n + 1)} for n in range(count)])
