"""Opening the keystore that a command was given."""

import getpass
import sys
from argparse import ArgumentParser
from pathlib import Path

from django.conf import settings

from governance.chain.signing import KeystoreError, Signer
from portal.management.base import BadInput

LONGEST_PASSWORD = 10_000


def add_keystore_options(parser: ArgumentParser, *, required: bool = True) -> None:
    parser.add_argument("--keystore", required=required, metavar="FILE", help="an encrypted JSON keystore")
    parser.add_argument(
        "--password-file", metavar="FILE", help="holds its password (default: KEYSTORE_PASSWORD, or ask)"
    )


def _password(file: str | None) -> str:
    if file:
        try:
            with Path(file).open(errors="replace") as opened:
                return opened.read(LONGEST_PASSWORD).rstrip("\r\n")
        except OSError as error:
            raise BadInput(f"Cannot read the password file {file}: {error.strerror}.") from None
    if settings.KEYSTORE_PASSWORD is not None:
        return str(settings.KEYSTORE_PASSWORD)
    if sys.stdin.isatty():
        return getpass.getpass("Keystore password: ")
    return sys.stdin.readline(LONGEST_PASSWORD).rstrip("\r\n")


def open_keystore(keystore: str, password_file: str | None) -> Signer:
    try:
        return Signer.from_keystore(keystore, _password(password_file))
    except KeystoreError as error:
        raise BadInput(str(error)) from None
