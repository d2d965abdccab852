"""Which chain this install follows, and where it is reached."""

from portal.practice import accounts
from portal.settings.environment import NETWORK as NETWORK
from portal.settings.environment import env

RPC_URL = env.str("RPC_URL", "")
PORTAL_URL = (env.str("PORTAL_URL", "") or "http://127.0.0.1:8000").rstrip("/")

# The password of the keystore that a command is given with --keystore.
KEYSTORE_PASSWORD = env.str("KEYSTORE_PASSWORD", None)
BRAIN_KEYSTORE = env.str("BRAIN_KEYSTORE", "")
BRAIN_KEYSTORE_PASSWORD = env.str("BRAIN_KEYSTORE_PASSWORD", "")
HOUSE_KEYSTORES = env.list("HOUSE_KEYSTORES", default=[])
HOUSE_KEYSTORES_PASSWORD = env.str("HOUSE_KEYSTORES_PASSWORD", "")
# What the brain and the house models sign with on the practice network, and nowhere else.
PRACTICE_KEYS = [account.key for account in (accounts.BRAIN, *accounts.HOUSE_MODELS)]

# Seconds between two looks at the node. Unset, it is 0.05 for a node on this machine and 0.4 for any other.
FOLLOW_INTERVAL = float(env.decimal("FOLLOW_INTERVAL", "0", "seconds"))
