"""Brings up the practice network: its chain, its contracts and its judge."""

import logging
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace

from django.conf import settings
from django.db import connection

from governance.chain.network import load_network
from governance.chain.units import DAY
from governance.models import ContractSet
from portal.practice import anvil, clock, sample
from portal.practice.deploying import deploy_network
from portal.practice.judge.server import PracticeJudge
from portal.practice.node import BlockJournal, DurableNode
from portal.runtime.supervisor.children import Children, Environment, progress, service

logger = logging.getLogger(__name__)

# A chain's clock only goes forward, so the sample history needs a genesis this far in the past.
HISTORY_SECONDS = 30 * DAY
# The history asks only the practice judge, as fast as it answers, and hires no house model.
FOR_THE_HISTORY = {
    **dict.fromkeys(("JEV_URL", "TYPESAFE_API_KEY", "OPENROUTER_API_KEY", "CHAT_URL"), ""),
    "JEV_REQUESTS_PER_MINUTE": "1000000",
    "HOUSE_TASKS": "true",
}


def start_sample_workers(children: Children, environment: Environment, url: str) -> None:
    """The sample workers joined in the sample history, so a network without one has none."""
    if sample.marker().exists():
        children.start(
            "The sample workers",
            service("sample_workers", url),
            environment.for_child(),
        )


@contextmanager
def practice_judge(environment: Environment) -> Iterator[None]:
    """Points the children at the practice judge, and away from any other chain."""
    if settings.RPC_URL:
        logger.warning("RPC_URL is ignored: the practice network runs its own chain.")
    with PracticeJudge() as judge:
        environment.exported |= {"PRACTICE_JUDGE_URL": judge.url, "RPC_URL": ""}
        yield


@contextmanager
def practice_chain(
    children: Children, environment: Environment, portal_url: str, *, empty: bool
) -> Iterator[None]:
    with closing(BlockJournal(settings.DATA_DIR / "chain.sqlite3")) as journal:
        # Nothing has seen a chain whose first start was never finished, so it is simply begun again.
        is_new = not journal.fact("founded")
        if is_new:
            if journal.fact("has_sample"):
                sample.discard_unfinished()
            journal.clear()
            if not empty and ContractSet.objects.exists():
                logger.warning("The database holds another chain's history, so no sample history is made.")
                empty = True
            connection.close()
            journal.note(genesis_time=int(time.time()) - (0 if empty else HISTORY_SECONDS))
        # Wallets remember a chain's RPC URL, so the port is kept while it is free.
        node = DurableNode(journal, anvil.free_port(preferred=journal.fact("port") or 0))
        journal.note(port=node.port)

        chain = children.start("The practice chain", node.command(), environment.for_child())
        children.wait_until(lambda: anvil.is_listening(node.port))
        if is_new:
            _deploy(node, portal_url)
            if not empty:
                _make_history(node, children, environment)
            node.save()
            journal.note(founded=1)
        else:
            _resume(node, portal_url)

        with node.saving() as saver:
            children.watch(saver)
            try:
                yield
            finally:
                # The last save must come after the last transaction.
                children.stop(but=[chain])


def _deploy(node: DurableNode, portal_url: str) -> None:
    progress("Deploying the contracts")
    deploy_network(node.url, portal_url).save(settings.DATA_DIR / "network.json")


def _make_history(node: DurableNode, children: Children, environment: Environment) -> None:
    progress("Making the sample history")
    node.journal.note(has_sample=1)
    command = service("sample_history")
    children.run("The sample history", command, environment.for_child() | FOR_THE_HISTORY)
    clock.skip_to(node.rpc, int(time.time()))


def _resume(node: DurableNode, portal_url: str) -> None:
    network = load_network("practice")
    progress(f"Restoring {node.journal.height():,} blocks of the practice chain")
    if not node.restore():
        logger.warning(
            "The practice chain came back with other block hashes. Only signed transactions are kept, "
            "and not what was set through the node's own methods, such as anvil_setBalance."
        )
    # URIs already on the chain name the addresses that the portal had before.
    origins = tuple(dict.fromkeys([portal_url, *network.trusted_origins]))
    moved = replace(network, rpc=node.url, brain=portal_url, trusted_origins=origins)
    moved.save(settings.DATA_DIR / "network.json")
