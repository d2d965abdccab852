import math
import os
import shlex
import shutil
import signal
import threading
from argparse import ArgumentParser
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.conf import settings

from decisions.advice.points.layer import DecisionLayer
from decisions.advice.points.ledger import RECOVERY, FolderLedger, Mode, Switches
from governance.chain.rpc import node_for
from governance.chain.units import checksum
from governance.client.loop import WorkerLoop
from governance.client.notices import through_apprise
from governance.client.portal import ClientError, base_url
from governance.client.producing import Program, without_secrets
from governance.client.recovering import Recovering
from governance.client.session import Client
from governance.client.state import StateError
from portal.management.base import BadInput
from portal.management.clients import ClientCommand
from portal.management.keys import add_keystore_options, open_keystore


class Command(ClientCommand):
    help = "Make a program a worker: give it each brief on standard input, and deliver what it prints."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_keystore_options(parser)
        self.add_portal_option(parser)
        parser.add_argument(
            "--input",
            choices=["text", "json"],
            default="text",
            help="json also gives the task's id, levels and deadline (default: text)",
        )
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
        parser.add_argument(
            "--recovery",
            type=str.lower,
            choices=[mode.value for mode in Mode],
            default="off",
            help="whether Jev is asked what to do when the command fails (default: off)",
        )
        parser.add_argument(
            "--other-command", metavar="'COMMAND'", help="a second program that Jev may turn to"
        )
        parser.add_argument(
            "--stall-after",
            type=float,
            default=math.inf,
            metavar="SECONDS",
            help="default: the task's deadline",
        )
        parser.add_argument(
            "--hold-weak-work", action="store_true", help="do not deliver work that gets a bad run verdict"
        )
        parser.add_argument("command", nargs="+", metavar="COMMAND", help="the program to run, after --")

    def handle(self, *args: Any, **options: Any) -> None:
        portal, stop = base_url(options["portal"]), threading.Event()
        folder = Path(options["state"] or settings.DATA_DIR / "work")
        environment = without_secrets(os.environ, options["pass_env"])
        reads_json = options["input"] == "json"
        program = Program(_runnable(options["command"]), environment, stop, reads_json)
        other = options["other_command"] and Program(
            _runnable(_words(options["other_command"])), environment, stop, reads_json
        )
        if not options["stall_after"] > 0:
            raise BadInput("--stall-after must be more than 0 seconds.")
        try:
            notify = through_apprise(options["notify"]) if options["notify"] else None
        except ValueError as error:
            raise BadInput(str(error)) from None
        signer = open_keystore(options["keystore"], options["password_file"])
        layer = _layer(folder, Mode(options["recovery"]))
        produce = Recovering(
            program,
            layer,
            signer.address,
            folder / "flags",
            other_program=other or None,
            stall_seconds=options["stall_after"],
            holds_weak_work=options["hold_weak_work"],
        )
        client = Client(portal, signer, folder=folder if options["state"] else self.client_folder())
        try:
            network = client.network_with_successors()
            node = node_for(network)
            node.require_chain(network.chain_id)
            worker = WorkerLoop(
                network=network,
                node=node,
                portal=portal,
                signer=signer,
                produce=produce,
                folder=folder,
                stop=stop,
                say=self.say,
                notify=notify,
                after_each_step=layer.grade_due,
                latest_network=client.network_with_successors,
            )
        except StateError as error:
            raise BadInput(str(error)) from None
        # Raising is safe in a handler, unlike setting an event whose lock the interrupted code may hold.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.default_int_handler)
        self.say(f"Working as {checksum(signer.address)} on {network.name}. Waiting for hires.")
        # Hires that it already has are read from the chain, whatever the portal says.
        with suppress(ClientError, KeyError):
            if not (standing := client.standing(signer.address, network))["hireable"]:
                self.say(f"This account cannot be hired now. {standing['reason']}")
        try:
            worker.run()
        except KeyboardInterrupt:
            self.say("Stopped.")


def _words(command: str) -> list[str]:
    try:
        return shlex.split(command) or [command]
    except ValueError as error:
        raise BadInput(f"--other-command cannot be read: {error}.") from None


def _runnable(command: list[str]) -> list[str]:
    if not shutil.which(command[0]):
        raise BadInput(f"{command[0]} is not a program that can be run.")
    return command


def _layer(folder: Path, mode: Mode) -> DecisionLayer:
    try:
        return DecisionLayer(Switches({RECOVERY: mode}), FolderLedger(folder))
    except OSError as error:
        raise BadInput(f"{folder} cannot be the state folder: {error.strerror}.") from None
