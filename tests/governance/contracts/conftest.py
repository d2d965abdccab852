import pytest

from tests.support.evm import ExactMarket


@pytest.fixture(scope="session")
def exact_market():
    return ExactMarket()


@pytest.fixture
def market(exact_market):
    """In place of anvil, whose clock runs, so that a test can stand on an exact second."""
    with exact_market.env.anchor():
        yield exact_market
