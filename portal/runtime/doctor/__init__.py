"""Checks every setting and service, and says what to fix. It changes nothing, and shows no secret.

This module orders the checks, and leaves out those that need a service which is down.
"""

from collections.abc import Iterator

from governance.alerts import Severity
from governance.chain.network import Network, NetworkError, current_network
from governance.chain.reverts import Revert
from governance.chain.rpc import NodeError
from governance.problems.finding import current_problems, disk_problem
from portal.runtime.doctor import network as checks
from portal.runtime.doctor import services
from portal.runtime.doctor.findings import Finding, Level, problem, warning
from portal.runtime.startup import Process, startup_problems


def examine() -> Iterator[Finding]:
    yield services.data_folder()
    yield (database := services.database())
    yield services.cache()
    yield services.broker()
    yield services.secret_key()
    yield from services.web()
    try:
        network = current_network()
    except NetworkError as error:
        yield problem("network", str(error), "Give --network or PORTAL_NETWORK, or run `up` for practice.")
        yield from services.alerts(practice=True)
        return
    found = list(startup_problems(network, [Process.BRAIN, Process.FOLLOW]))
    yield from (
        each
        for each in services.alerts(practice=network.practice)
        if all(it.about != each.name for it in found)
    )
    if network.operated and not network.practice:
        yield services.backups()
    yield checks.network_file(network)
    if network.operated:
        yield checks.release(network)
    # The web server's two start-up checks, the secret key and DEBUG, have had their lines above.
    refused = [problem(each.about, each.sentence, each.fix) for each in found]
    yield from refused
    named = {each.name for each in refused}
    if not named & {"network", "node"}:
        yield from (each for each in _in_use(network, database) if each.name not in named)


def _in_use(network: Network, database: Finding) -> Iterator[Finding]:
    """What is tried here and now, and then whatever else is on the portal's own list of problems."""
    tried = list(_tried(network, database))
    is_ours = database.level is Level.OK and all(
        each.level is Level.OK for each in tried if each.name == "mirror"
    )
    listed = current_problems() if is_ours else list(filter(None, [disk_problem()]))
    # A trial knows the present, and the list only what the running portal last met.
    tried_afresh = {"judge", "redis"} | {each.name for each in tried if each.level is not Level.OK}
    listed = [each for each in listed if each.name not in tried_afresh]
    yield from (each for each in tried if all(it.name != each.name for it in listed))
    for each in listed:
        yield (problem if each.severity == Severity.CRITICAL else warning)(each.name, str(each), each.fix)


def _tried(network: Network, database: Finding) -> Iterator[Finding]:
    try:
        yield from _on_chain(network)
    except (NodeError, Revert) as error:
        yield problem("node", str(error), "Check RPC_URL, and the addresses in the network file.")
    if database.level is Level.OK:
        yield from checks.mirror(network)
    yield checks.judge(network)
    yield checks.chat_models()
    yield checks.sandbox() if network.operated else checks.other_brain(network)


def _on_chain(network: Network) -> Iterator[Finding]:
    node = checks.connect(network)
    yield (found := checks.node(network, node))
    if found.level is Level.OK:
        yield (found := checks.contracts(network, node))
    usable = node if found.level is Level.OK else None
    if network.operated:
        yield checks.brain_key(network, usable)
    yield from checks.watcher_key(network, usable)
