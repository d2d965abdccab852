"""Passwords, which are never given as arguments: other users can read those."""

import getpass
import sys
from pathlib import Path

from portal.management.base import BadInput

LONGEST_PASSWORD = 10_000


def typed_password(prompt: str) -> str:
    """From the terminal or, where there is none, the first line of standard input."""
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
