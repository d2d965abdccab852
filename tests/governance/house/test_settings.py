import runpy

import pytest
from django.core.exceptions import ImproperlyConfigured

from portal.settings import services


@pytest.fixture
def read(monkeypatch):
    def read(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        return runpy.run_path(services.__file__)

    return read


def test_tiers_and_dollars_are_read_as_people_type_them(read):
    found = read(HOUSE_MODEL_GPT=" a/small ,b/large:free FROM 2.5,", HOUSE_DAILY_USD=" 0.1 ")
    assert found["HOUSE_MODELS"] == {"gpt": [("a/small", None), ("b/large:free", 2_500_000)]}
    assert found["HOUSE_DAILY_NANO_USD"] == 10**8


@pytest.mark.parametrize(
    ("name", "typed"),
    [
        ("HOUSE_MODEL_GPT", "small large"),
        ("HOUSE_MODEL_GPT", "small, large from 1,5"),
        ("HOUSE_MODEL_GPT", "small, small"),
        ("HOUSE_DAILY_USD", "-1"),
        ("HOUSE_DAILY_USD", "NaN"),
    ],
)
def test_a_setting_that_cannot_be_read_is_refused_by_name(read, name, typed):
    with pytest.raises(ImproperlyConfigured, match=name):
        read(**{name: typed})
