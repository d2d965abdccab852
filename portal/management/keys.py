"""Opening the keystore that a command was given."""

from argparse import ArgumentParser

from django.conf import settings

from governance.chain.signing import KeystoreError, Signer
from portal.management.base import BadInput
from portal.management.passwords import stored_password, typed_password


def add_keystore_options(parser: ArgumentParser, *, required: bool = True) -> None:
    parser.add_argument("--keystore", required=required, metavar="FILE", help="an encrypted JSON keystore")
    parser.add_argument(
        "--password-file", metavar="FILE", help="holds its password (default: KEYSTORE_PASSWORD, or ask)"
    )


def _password(file: str | None) -> str:
    if file:
        return stored_password(file)
    if settings.KEYSTORE_PASSWORD is not None:
        return str(settings.KEYSTORE_PASSWORD)
    return typed_password("Keystore password: ")


def open_keystore(keystore: str, password_file: str | None) -> Signer:
    try:
        return Signer.from_keystore(keystore, _password(password_file))
    except KeystoreError as error:
        raise BadInput(str(error)) from None
