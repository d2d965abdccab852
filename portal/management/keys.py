"""Keystores and passwords for commands. A password is never an argument, which other users could read."""

import getpass
import sys
from argparse import ArgumentParser
from pathlib import Path

from django.conf import settings

from governance.chain.signing import KeystoreError, Signer
from portal.management.base import BadInput

LONGEST_PASSWORD = 10_000


def typed_password(prompt: str) -> str:
    """A password from the terminal or, where there is none, the first line of standard input."""
    if not sys.stdin.isatty():
        return sys.stdin.readline(LONGEST_PASSWORD).rstrip("\r\n")
    try:
        return getpass.getpass(prompt)
    except EOFError:
        raise BadInput("No password was given.") from None


def stored_password(file: str) -> str:
    try:
        with Path(file).open(errors="replace") as opened:
            return opened.read(LONGEST_PASSWORD).rstrip("\r\n")
    except OSError as error:
        raise BadInput(f"Cannot read the password file {file}: {error.strerror}.") from None


def add_keystore_options(parser: ArgumentParser, *, required: bool = True) -> None:
    parser.add_argument("--keystore", required=required, metavar="FILE", help="an encrypted JSON keystore")
    add_password_option(parser)


def add_password_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--password-file", metavar="FILE", help="holds its password (default: KEYSTORE_PASSWORD, or ask)"
    )


def keystore_password(file: str | None) -> str:
    if file:
        return stored_password(file)
    if settings.KEYSTORE_PASSWORD is not None:
        return str(settings.KEYSTORE_PASSWORD)
    return typed_password("Keystore password: ")


def open_keystore(keystore: str, password_file: str | None) -> Signer:
    try:
        return Signer.from_keystore(keystore, keystore_password(password_file))
    except KeystoreError as error:
        raise BadInput(str(error)) from None
