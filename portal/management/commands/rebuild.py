from typing import Any

from django.core.management.base import CommandParser

from governance.chain.network import NetworkError, current_network
from governance.mirror import writing
from governance.models import Cursor, Event
from portal.management.base import BadInput, PortalCommand


class Command(PortalCommand):
    help = "Derive the mirror again. Asks, records, results and alerts are kept, and nothing is asked again."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--from-chain", action="store_true", help="also forget the events, for `follow` to read again"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            network = current_network()
        except NetworkError as error:
            raise BadInput(str(error)) from None
        if not Cursor.objects.exists():
            raise BadInput("Nothing has been mirrored yet.")
        while True:
            try:
                (writing.forget if options["from_chain"] else writing.rebuild)(network, Cursor.load())
            except writing.Overtaken:
                continue
            break
        if options["from_chain"]:
            self.say(
                "The mirror is emptied. `follow` reads the chain again, and pages are behind until then."
            )
        else:
            self.say(f"The mirror is rebuilt from {Event.objects.count():,} stored events.")
