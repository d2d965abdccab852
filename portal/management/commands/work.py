import os
import shutil
import signal
import threading
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

import httpx
from django.conf import settings

from governance.chain.network import NetworkError
from governance.chain.rpc import NodeError, node_for
from governance.chain.units import checksum
from governance.worker.delivery import Unavailable, find_network
from governance.worker.loop import Worker
from governance.worker.notices import through_apprise
from governance.worker.producing import Program, without_secrets
from governance.worker.state import StateError
from portal.management.base import BadInput, NegativeResult, PortalCommand
from portal.management.keys import add_keystore_options, open_keystore


class Command(PortalCommand):
    help = "Make a program a worker: give it each brief on standard input, and deliver what it prints."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_keystore_options(parser)
        parser.add_argument("--portal", required=True, metavar="URL", help="the portal's address")
        parser.add_argument("--state", metavar="DIR", help="the state folder (default: in the data folder)")
        parser.add_argument(
            "--notify",
            action="append",
            default=[],
            metavar="URL",
            help="an Apprise URL for grades and failures",
        )
        parser.add_argument(
            "--pass-env",
            action="append",
            default=[],
            metavar="NAME",
            help="a secret that the command may see",
        )
        parser.add_argument("command", nargs="+", metavar="COMMAND", help="the program to run, after --")

    def handle(self, *args: Any, **options: Any) -> None:
        portal, command = _base_url(options["portal"]), options["command"]
        if not shutil.which(command[0]):
            raise BadInput(f"{command[0]} is not a program that can be run.")
        try:
            notify = through_apprise(options["notify"]) if options["notify"] else None
        except ValueError as error:
            raise BadInput(str(error)) from None
        signer = open_keystore(options["keystore"], options["password_file"])
        stop = threading.Event()
        try:
            network = find_network(portal)
            node = node_for(network)
            node.require_chain(network.chain_id)
            worker = Worker(
                network=network,
                node=node,
                portal=portal,
                signer=signer,
                produce=Program(command, without_secrets(os.environ, options["pass_env"]), stop),
                folder=Path(options["state"] or settings.DATA_DIR / "work"),
                stop=stop,
                say=self.say,
                notify=notify,
            )
        except (NetworkError, StateError) as error:
            raise BadInput(str(error)) from None
        except (Unavailable, NodeError) as error:
            raise NegativeResult(str(error)) from None
        # Raising is safe in a handler, unlike setting an event whose lock the interrupted code may hold.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.default_int_handler)
        self.say(f"Working as {checksum(signer.address)} on {network.name}. Waiting for hires.")
        try:
            worker.run()
        except KeyboardInterrupt:
            self.say("Stopped.")


def _base_url(text: str) -> str:
    try:
        url = httpx.URL(text.strip())
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise BadInput("--portal must be an address that starts with http:// or https://.")
    return str(url).rstrip("/")
