"""The sample workers, each on the loop behind `work`."""

import logging
import threading

from django.conf import settings

from governance.chain.network import Network
from governance.chain.rpc import node_for
from governance.chain.signing import Signer
from governance.client.loop import WorkerLoop
from portal.practice import accounts
from portal.practice.solver import Unsolvable, is_slip, solve

logger = logging.getLogger(__name__)

STEADY, THRIFTY, CARELESS, LEAVING = accounts.SAMPLE_WORKERS
RUNNING = (STEADY, THRIFTY, CARELESS)
CANNOT_DO_IT = (
    "No work is delivered. This sample worker is a script that solves only the generated house tasks."
)


def answer(brief_text: str, *, careless: bool) -> str:
    """A sample worker's result: the solution, or a note that it has none.

    Delivering that note at once frees the worker's place, and starts the poster's refund.
    """
    try:
        return solve(brief_text, slip=careless and is_slip())
    except Unsolvable:
        return CANNOT_DO_IT


def _worker(
    network: Network, account: accounts.PracticeAccount, portal: str, stop: threading.Event
) -> WorkerLoop:
    return WorkerLoop(
        network=network,
        node=node_for(network),
        portal=portal,
        signer=Signer(account.key),
        produce=lambda assignment: answer(assignment.brief.text, careless=account is CARELESS),
        folder=settings.DATA_DIR / "sample-workers",
        stop=stop,
        say=logger.debug,
    )


def run(network: Network, portal: str, stop: threading.Event) -> None:
    """Returns when `stop` is set, which any worker does as it ends."""
    threads = [
        threading.Thread(target=_worker(network, each, portal, stop).run, daemon=True) for each in RUNNING
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
