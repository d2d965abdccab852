from argparse import ArgumentParser
from typing import Any

from governance.audit.refill import refill
from governance.chain.fetch import FetchError
from governance.models import Cursor
from portal.management.base import BadInput, NegativeResult, PortalCommand


class Command(PortalCommand):
    help = "Fetch the records and public work that this database lacks from another portal of the network."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--portal", required=True, metavar="URL", help="such as a watcher's")
        self.add_json_option(parser)

    def handle(self, *args: Any, portal: str, **options: Any) -> None:
        if not portal.startswith(("http://", "https://")):
            raise BadInput("A portal's URL starts with http:// or https://.")
        if not Cursor.load().has_history:
            raise BadInput("The mirror does not have the chain's history yet. Run `up`, and let it catch up.")
        try:
            counts = refill(portal.rstrip("/"))
        except FetchError as error:
            raise NegativeResult(f"{error} What was filled so far is kept: run this again.") from None
        lines = [f"{kind}: {n['filled']:,} filled, {n['missing']:,} missing" for kind, n in counts.items()]
        self.report(counts, *lines)
        if any(count["missing"] for count in counts.values()):
            raise NegativeResult("That portal lacks the rest, or withholds it.")
