"""Which chain this install follows, and where it is reached."""

from portal.settings.environment import NETWORK as NETWORK
from portal.settings.environment import env

RPC_URL = env.str("RPC_URL", "")
PORTAL_URL = (env.str("PORTAL_URL", "") or "http://127.0.0.1:8000").rstrip("/")

# The password of the keystore that a command is given with --keystore.
KEYSTORE_PASSWORD = env.str("KEYSTORE_PASSWORD", None)
BRAIN_KEYSTORE = env.str("BRAIN_KEYSTORE", "")
BRAIN_KEYSTORE_PASSWORD = env.str("BRAIN_KEYSTORE_PASSWORD", "")
