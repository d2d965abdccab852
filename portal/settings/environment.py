"""The environment, and the folders that everything else is found from."""

from pathlib import Path
from typing import Any

import environ
from django.core.exceptions import ImproperlyConfigured
from platformdirs import user_cache_path, user_data_path

from portal.checkout import IS_CHECKOUT, ROOT


class Environment(environ.Env):  # type: ignore[misc]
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
