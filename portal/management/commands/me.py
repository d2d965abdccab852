from argparse import ArgumentParser
from collections.abc import Iterator
from typing import Any

from governance.chain.units import brain, decimal_text, moment, parse_address
from governance.client.checking import in_tokens
from governance.client.portal import Json
from portal.management.base import BadInput
from portal.management.clients import ClientCommand
from portal.management.keys import add_keystore_options


class Command(ClientCommand):
    help = "Show an account's balances, its standing as a worker, and what needs its action."

    def add_arguments(self, parser: ArgumentParser) -> None:
        self.add_portal_option(parser)
        add_keystore_options(parser, required=False)
        parser.add_argument("--address", metavar="ADDRESS", help="any account, in place of a keystore's")
        self.add_json_option(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        if bool(options["keystore"]) == bool(options["address"]):
            raise BadInput("Give either --keystore or --address.")
        address = options["address"] and parse_address(options["address"])
        client = self.connect(options)
        account = client.account(address or client.signer.address)
        self.report(account, *_lines(account))


def _lines(account: Json) -> Iterator[str]:
    balances = {symbol: int(amount) for symbol, amount in account["balances"].items()}
    gas = decimal_text(balances.pop("gas") // 10**12, 6)
    yield account["address"]
    yield f"Holds {', '.join(in_tokens(*each) for each in balances.items())} and {gas} of gas money."
    for stake in account["stakes"]:
        yield f"Staked: {brain(int(stake['staked']))}, and {brain(int(stake['unstaking']))} set aside."
    standing = account["standing"]
    yield f"{'Can' if standing['hireable'] else 'Cannot'} be hired. {standing['reason']}"
    yield "To do:" if account["toDo"] else "Nothing needs your action."
    for item in account["toDo"]:
        by = f", by {moment(int(item['by']))}" if item["by"] else ""
        yield f"  {item['action']}{by}. {item['about']}"
    if account["waiting"]:
        yield f"Tasks that wait for someone else: {len(account['waiting']):,}{' or more' * account['more']}."
