"""The environment, and the folders that everything else is found from."""

from pathlib import Path

import environ
from platformdirs import user_cache_path, user_data_path

from portal.checkout import IS_CHECKOUT, ROOT

env = environ.Env()

# A wheel carries templates/ and static/ inside the portal package.
ASSETS_DIR = ROOT if IS_CHECKOUT else ROOT / "portal"
NETWORK = env.str("PORTAL_NETWORK", "") or "practice"

_data_home = ROOT / ".data" if IS_CHECKOUT else user_data_path("brainchain-portal")
DATA_DIR = Path(env.str("PORTAL_DATA", "") or _data_home / Path(NETWORK).stem)
# Downloads and builds that every data folder of this user shares: anvil and the sandbox.
TOOLS_DIR = Path(env.str("PORTAL_TOOLS", "") or user_cache_path("brainchain-portal"))
