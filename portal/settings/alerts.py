"""Where alerts go."""

import re

from portal.settings.environment import env

# Apprise URLs may hold commas, so a comma separates two of them only before the next scheme.
ALERT_URLS = [
    url for url in re.split(r"[\s,]*\s[\s,]*|,(?=\w+://)", env.str("ALERT_URLS", "").strip(" ,")) if url
]
HEARTBEAT_URL = env.str("HEARTBEAT_URL", "").strip()
