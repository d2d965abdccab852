from argparse import ArgumentParser
from typing import Any

from governance.chain.network import NetworkError
from governance.chain.rpc import NodeError
from portal.management.base import BadInput, NegativeResult, PortalCommand
from portal.practice.anvil import AnvilError
from portal.runtime.supervisor import product
from portal.runtime.supervisor.children import ServiceStopped


class Command(PortalCommand):
    help = "Start everything, print `Ready: <url>`, and stop it all on Ctrl-C or SIGTERM."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--port", type=int, default=8000, metavar="N", help="default: 8000; 0 takes any free port"
        )
        parser.add_argument("--host", default="127.0.0.1", help="where to listen (default: 127.0.0.1)")
        parser.add_argument(
            "--empty", action="store_true", help="leave out the sample history and the practice workers"
        )

    def handle(self, *args: Any, host: str, port: int, empty: bool, **options: Any) -> None:
        if not 0 <= port <= 65535:
            raise BadInput(f"A port is a number from 0 to 65535, and {port} is not.")
        try:
            product.run(host, port, empty=empty, on_ready=lambda url: self.say(f"Ready: {url}"))
        except (AnvilError, ServiceStopped, NetworkError, NodeError) as error:
            raise NegativeResult(str(error)) from None
