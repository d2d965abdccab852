import sys
from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from governance.chain.units import parse_brain, parse_usdg
from governance.client.caps import EACH_ACTION, EACH_DAY, Caps
from governance.client.checking import in_tokens
from governance.client.session import Client
from portal.management.base import BadInput
from portal.management.clients import ClientCommand
from portal.management.keys import add_keystore_options
from portal.mcp.agents import make_agent_server
from portal.mcp.server import make_server
from portal.operator.tokens import token_for
from portal.runtime.database import ensure_database

_PARSERS = {"USDG": parse_usdg, "BRAIN": parse_brain}


class Command(ClientCommand):
    help = (
        "Serve a portal to an MCP client, on standard input and output. With --portal it is anyone's, and a "
        "keystore lets it post and work. Without, it is this install's, and PORTAL_TOKEN lets it edit."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        self.add_portal_option(parser, required=False)
        add_keystore_options(parser, required=False)
        for symbol in _PARSERS:
            for suffix, span, caps in (("", "one action", EACH_ACTION), ("-a-day", "any 24 hours", EACH_DAY)):
                parser.add_argument(
                    f"--max-{symbol.lower()}{suffix}",
                    default=in_tokens(symbol, caps[symbol]),
                    metavar="AMOUNT",
                    help=f"the cap for {span} (default: %(default)s)",
                )

    def handle(self, *args: Any, **options: Any) -> None:
        if options["portal"]:
            self._serve_an_agent(options)
            return
        if options["keystore"]:
            raise BadInput("--keystore needs --portal.")
        ensure_database()
        if settings.PORTAL_TOKEN and not token_for(settings.PORTAL_TOKEN):
            raise BadInput("PORTAL_TOKEN is unknown to this data folder, or has been revoked.")
        make_server(settings.PORTAL_TOKEN).run("stdio")

    def _serve_an_agent(self, options: dict[str, Any]) -> None:
        has_password = (
            options["password_file"] or settings.KEYSTORE_PASSWORD is not None or sys.stdin.isatty()
        )
        if options["keystore"] and not has_password:
            raise BadInput("Standard input carries MCP, so give --password-file or KEYSTORE_PASSWORD.")
        client = self.connect(options)
        make_agent_server(client, _caps(client, options) if options["keystore"] else None).run("stdio")


def _caps(client: Client, options: dict[str, Any]) -> Caps:
    each_action, each_day = (
        {symbol: parse(options[f"max_{symbol.lower()}{suffix}"]) for symbol, parse in _PARSERS.items()}
        for suffix in ("", "_a_day")
    )
    return Caps(client.key_file("spending.json"), each_action, each_day)
