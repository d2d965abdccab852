"""The product's settings, kept away from the developer's own keys, services and data."""

import atexit
import os
import shutil
import tempfile

for name in list(os.environ):
    if name != "PORTAL_TOOLS" and name.startswith(
        ("JEV_", "CHAT_", "TYPESAFE_", "OPENROUTER_", "PORTAL_", "ALERT_", "BRAIN_", "WATCHER_", "HOUSE_")
    ):
        del os.environ[name]
for name in ("DATABASE_URL", "CACHE_URL", "BROKER_URL", "RPC_URL", "HEARTBEAT_URL"):
    os.environ.pop(name, None)
os.environ["DATABASE_URL"] = os.environ.get("TEST_DATABASE_URL", "")
os.environ["PORTAL_DATA"] = tempfile.mkdtemp(prefix="portal-test-")
atexit.register(shutil.rmtree, os.environ["PORTAL_DATA"], ignore_errors=True)

from portal.settings import *  # noqa: E402, F403
from portal.settings import DATA_DIR, DATABASES  # noqa: E402

# Tests script the chat model for other uses too. Those of the second grader turn it on.
SECOND_GRADER = "off"
SECRET_KEY = "only-for-tests"
ALLOWED_HOSTS = ["testserver", "localhost", "127.0.0.1"]
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # A file, as in the product, so that threads and child processes share it.
    DATABASES["default"]["TEST"] = {"NAME": DATA_DIR / "test.sqlite3"}
    DATABASES["default"]["OPTIONS"]["init_command"] = "PRAGMA journal_mode=WAL; PRAGMA synchronous=OFF"
