"""What the commands that use the client share: options, asking before signing, and exit codes."""

import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings

from decisions.advice.errors import UnreadableFile
from decisions.text import reveal
from governance.chain.network import NetworkError
from governance.chain.units import UnitError, checksum
from governance.client.portal import InvalidRequest, PortalRefusal, base_url
from governance.client.session import FAILURES, Client
from portal.management.base import BadInput, NegativeResult, PortalCommand
from portal.management.keys import add_keystore_options, open_keystore


class ClientCommand(PortalCommand):
    """A command that needs a portal's URL, and no database."""

    def _execute(self, *args: Any, **options: Any) -> Any:
        try:
            return super()._execute(*args, **options)
        except (InvalidRequest, NetworkError, UnitError, UnreadableFile) as error:
            raise BadInput(str(error)) from None
        except FAILURES as error:
            is_misspelt = isinstance(error, PortalRefusal) and error.status in (400, 404, 413)
            raise (BadInput if is_misspelt else NegativeResult)(str(error)) from None

    @staticmethod
    def add_portal_option(parser: ArgumentParser, *, required: bool = True) -> None:
        parser.add_argument("--portal", required=required, metavar="URL", help="the portal's address")

    def add_signing_options(self, parser: ArgumentParser, *, needs_key: bool = True) -> None:
        self.add_portal_option(parser)
        add_keystore_options(parser, required=needs_key)
        parser.add_argument("--yes", action="store_true", help="sign without asking")
        self.add_json_option(parser)

    @staticmethod
    def client_folder() -> Path:
        return Path(settings.DATA_DIR) / "client"

    def connect(self, options: dict[str, Any]) -> Client:
        """With the key, if the command was given one. A first use shows what it pins."""
        portal, keystore = base_url(options["portal"]), options.get("keystore")
        signer = open_keystore(keystore, options["password_file"]) if keystore else None
        client = Client(portal, signer, folder=self.client_folder())
        network = client.network
        if client.pin.is_new:
            board = checksum(network.active.board.address)
            self.note(f"First use of {portal}: chain {network.chain_id}, task board {board}.")
            self.note(f"Its addresses are pinned in {client.pin.file}.")
        return client

    def note(self, line: str) -> None:
        self.stderr.write(reveal(line), style_func=str)

    def show(self, *lines: str) -> None:
        """Part of a plan, or progress. With --json, standard output is kept for the report."""
        (self.note if self.wants_json else self.say)("\n".join(lines))

    def confirm(self, options: dict[str, Any]) -> None:
        if options["yes"]:
            return
        self.stderr.write("Sign and send? [y/N] ", style_func=str, ending="")
        self.stderr.flush()
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise NegativeResult("Nothing was sent. Answer y, or give --yes.")
