import json
import os
import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings

from portal.management.base import BadInput, PortalCommand
from portal.management.keys import add_password_option, keystore_password, typed_password


class Command(PortalCommand):
    help = "Make an encrypted keystore with a new key, and print its address."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("action", choices=["new"])
        parser.add_argument("file", metavar="FILE", help="the keystore to make")
        add_password_option(parser)
        self.add_json_option(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        # It takes half a second to import, which `--help` need not wait for.
        from eth_account import Account

        file = Path(options["file"])
        if file.exists():
            raise BadInput(f"{file} already exists, and a keystore is never overwritten.")
        if not (password := keystore_password(options["password_file"])):
            raise BadInput(
                "Give the keystore a password: with --password-file, KEYSTORE_PASSWORD or the prompt."
            )
        was_typed = not options["password_file"] and settings.KEYSTORE_PASSWORD is None and sys.stdin.isatty()
        if was_typed and typed_password("The same again: ") != password:
            raise BadInput("The two passwords differ, so no keystore was made.")
        account = Account.create()
        keystore = json.dumps(account.encrypt(password))
        try:
            with os.fdopen(os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as opened:
                opened.write(keystore)
                opened.flush()
                os.fsync(opened.fileno())
        except OSError as error:
            raise BadInput(f"Cannot write {file}: {error.strerror}.") from None
        self.report({"address": account.address, "keystore": str(file)}, account.address)
