"""Where alerts go."""

import re

from portal.checkout import IS_CHECKOUT
from portal.settings.environment import env

# Apprise URLs may hold commas, so a comma separates two of them only before the next scheme.
ALERT_URLS = [
    url for url in re.split(r"[\s,]*\s[\s,]*|,(?=\w+://)", env.str("ALERT_URLS", "").strip(" ,")) if url
]
HEARTBEAT_URL = env.str("HEARTBEAT_URL", "").strip()

# The key that vetoes a change which breaches a floor. Only `follow` opens it.
WATCHER_KEYSTORE = env.str("WATCHER_KEYSTORE", "")
WATCHER_KEYSTORE_PASSWORD = env.str("WATCHER_KEYSTORE_PASSWORD", "")
# How a command that is offered for pasting begins.
PROGRAM_NAME = "./run" if IS_CHECKOUT else "brainchain-portal"
