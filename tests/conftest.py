from pathlib import Path

import pytest

# Every module of tests/fixtures/ offers its fixtures to all tests.
pytest_plugins = [
    f"tests.fixtures.{file.stem}" for file in sorted(Path(__file__).parent.glob("fixtures/[a-z]*.py"))
]


def pytest_addoption(parser):
    parser.addoption(
        "--whole", action="store_true", help="also run the whole-product, browser and slow tests"
    )


def uses_services(item):
    fixtures = set(item.fixturenames)
    database = item.get_closest_marker("django_db") or fixtures & {"db", "transactional_db", "live_server"}
    return database or any("redis" in name for name in {item.name, *fixtures})


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    for item in filter(uses_services, items):
        item.add_marker(pytest.mark.services)
    if config.getoption("--whole"):
        return
    for item in items:
        if any(map(item.get_closest_marker, ("whole", "browser", "slow"))):
            item.add_marker(pytest.mark.skip(reason="takes long: add --whole"))
