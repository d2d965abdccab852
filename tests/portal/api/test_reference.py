import re

import pytest
from drf_spectacular.drainage import GENERATOR_STATS
from drf_spectacular.validation import validate_schema

from portal.api.policies import document


@pytest.mark.slow
def test_the_schema_is_valid_and_nothing_in_it_was_guessed(client):
    document.cache_clear()
    GENERATOR_STATS.reset()
    validate_schema(client.get("/api/v1/schema/").json())
    assert not GENERATOR_STATS, "drf-spectacular warned; see the captured output"


def test_the_reference_shows_every_endpoint_and_each_of_its_links_lands(client, db):
    page = client.get("/api/").content.decode()
    assert all(f"<code>{path}</code>" in page for path in document()["paths"] if "{board}" not in path)
    assert set(re.findall('href="#(.*?)"', page)) <= set(re.findall(' id="(.*?)"', page))
    assert "paidLevels" in page
