"""The environment, and the folders that everything else is found from."""

import re
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

import environ
from django.core.exceptions import ImproperlyConfigured
from platformdirs import user_cache_path, user_data_path

from portal.checkout import IS_CHECKOUT, ROOT

DECIMAL = r"[0-9]{1,9}(?:\.[0-9]{1,6})?"
_YES, _NO = ("true", "yes", "on", "1"), ("false", "no", "off", "0")


class Environment(environ.Env):  # type: ignore[misc]
    """In the readers added here, a blank value is an unset one, and a typo is refused by name."""

    def choice(self, name: str, choices: Sequence[str], default: str) -> str:
        typed: str = self.str(name, "").strip().lower() or default
        if typed not in choices:
            raise ImproperlyConfigured(f"{name} is {typed!r}; it must be one of {', '.join(choices)}.")
        return typed

    def switch(self, name: str, *, default: bool) -> bool:
        return self.choice(name, _YES + _NO, str(default).lower()) in _YES

    def count(self, name: str, default: int, *, least: int = 1) -> int:
        typed = self.str(name, "").strip() or str(default)
        if not typed.isdecimal() or int(typed) < least:
            raise ImproperlyConfigured(
                f"{name} is {typed!r}; it must be a whole number from {least} up, in digits only."
            )
        return int(typed)

    def decimal(self, name: str, default: str, unit: str) -> Decimal:
        typed = self.str(name, "").strip() or default
        if not re.fullmatch(DECIMAL, typed):
            raise ImproperlyConfigured(f"{name} is {typed!r}; it must be {unit}, as in 5 or 0.25.")
        return Decimal(typed)

    def get_value(self, var: str, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().get_value(var, *args, **kwargs)
        except ValueError:
            # The library's own error quotes the value, which may be a secret, and does not name the variable.
            raise ImproperlyConfigured(
                f"{var} cannot be read. See docs/configuration.md for its form."
            ) from None


env = Environment()

# A wheel carries templates/ and static/ inside the portal package.
ASSETS_DIR = ROOT if IS_CHECKOUT else ROOT / "portal"
NETWORK = env.str("PORTAL_NETWORK", "") or "practice"

_data_home = ROOT / ".data" if IS_CHECKOUT else user_data_path("brainchain-portal")
DATA_DIR = Path(env.str("PORTAL_DATA", "") or _data_home / Path(NETWORK).stem)
# Downloads and builds that every data folder of this user shares: anvil and the sandbox.
TOOLS_DIR = Path(env.str("PORTAL_TOOLS", "") or user_cache_path("brainchain-portal"))
