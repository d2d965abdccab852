"""Amendments of the practice constitution."""

from governance.constitution.text import hash_of_text
from portal.practice.deploying import BLUEPRINT
from tests.support.market import PROPOSAL, data_uri
from tests.support.settings_calls import STRANGER

FIRST = BLUEPRINT.constitution
PAYEE = STRANGER.lower()


def with_fee_cap(percent, text=FIRST):
    return text.replace('fee = { max = "5%" }', f'fee = {{ max = "{percent}%" }}')


def naming(*addresses, text=FIRST):
    return text + "".join(f'"Fund {number}" = "{each}"\n' for number, each in enumerate(addresses, 1))


def propose_amendment(market, text, reason=PROPOSAL):
    """Returns the proposal's id."""
    return market.send_amendment(text, data_uri(reason), market.proposer)


def queue_amendment(market, text):
    """Publish the text, and adopt and queue it by hand. Returns the change's id."""
    market.send(market.executor.call("publishConstitution", text), market.proposer)
    in_force = market.read(market.executor.call("constitution"))
    return market.queue(market.executor.call("amend", in_force, hash_of_text(text)))


def amend(market, text):
    """The whole way, by hand, which moves the clock on by the timelock."""
    change = queue_amendment(market, text)
    market.approve_amendment(change)
    market.execute(change)
    return change


def put_in_force(market, text):
    """At once, as the executor, with no change or wait."""
    market.send(market.executor.call("publishConstitution", text), market.proposer)
    in_force = market.read(market.executor.call("constitution"))
    market.force(market.executor.call("amend", in_force, hash_of_text(text)))
