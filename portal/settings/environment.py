"""Reading environment variables, and the folders that every other setting is found from.

A blank variable is an unset one. One that cannot be read is refused by name, and quoted only where it cannot
be a secret.
"""

import os
import re
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured
from platformdirs import user_cache_path, user_data_path

from portal.checkout import IS_CHECKOUT, ROOT

DECIMAL = r"[0-9]{1,9}(?:\.[0-9]{1,6})?"
_YES, _NO = ("true", "yes", "on", "1"), ("false", "no", "off", "0")


def text(name: str, default: str = "") -> str:
    return os.environ.get(name, "").strip() or default


def password(name: str) -> str:
    """As written, spaces included, less the line ending that a file from Windows leaves on it."""
    return os.environ.get(name, "").rstrip("\r\n")


def items(name: str) -> list[str]:
    """Separated by commas."""
    return [item.strip() for item in text(name).split(",") if item.strip()]


def url(name: str, default: str = "", *, schemes: Sequence[str] = ("http", "https")) -> str:
    typed = text(name, default)
    try:
        parts = urlsplit(typed)
        parts.port  # noqa: B018 - it raises unless the port is a number up to 65535
    except ValueError:
        raise ImproperlyConfigured(f"{name} has a host or a port that cannot be read.") from None
    if typed and (parts.scheme not in schemes or (parts.scheme.startswith("http") and not parts.hostname)):
        raise ImproperlyConfigured(f"{name} must begin with {' or '.join(f'{each}://' for each in schemes)}.")
    return typed


def choice(name: str, choices: Sequence[str], default: str) -> str:
    typed = text(name, default).lower()
    if typed not in choices:
        raise ImproperlyConfigured(f"{name} is {typed!r}; it must be one of {', '.join(choices)}.")
    return typed


def switch(name: str, *, default: bool) -> bool:
    return choice(name, _YES + _NO, str(default)) in _YES


def count(name: str, default: int, *, least: int = 1) -> int:
    typed = text(name, str(default))
    if not typed.isdecimal() or int(typed) < least:
        raise ImproperlyConfigured(
            f"{name} is {typed!r}; it must be a whole number from {least} up, in digits only."
        )
    return int(typed)


def decimal(name: str, default: str, unit: str) -> Decimal:
    typed = text(name, default)
    if not re.fullmatch(DECIMAL, typed):
        raise ImproperlyConfigured(f"{name} is {typed!r}; it must be {unit}, as in 5 or 0.25.")
    return Decimal(typed)


# A wheel carries templates/ and static/ inside the portal package.
ASSETS_DIR = ROOT if IS_CHECKOUT else ROOT / "portal"
NETWORK = text("PORTAL_NETWORK", "practice")

_data_home = ROOT / ".data" if IS_CHECKOUT else user_data_path("brainchain-portal")
DATA_DIR = Path(text("PORTAL_DATA") or _data_home / Path(NETWORK).stem)
# Downloads and builds that every data folder of this user shares: anvil and the sandbox.
TOOLS_DIR = Path(text("PORTAL_TOOLS") or user_cache_path("brainchain-portal"))
