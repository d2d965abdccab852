"""Django itself: apps, the database and the cache."""

from django.core.exceptions import ImproperlyConfigured

from portal.settings.environment import DATA_DIR as DATA_DIR
from portal.settings.environment import TOOLS_DIR as TOOLS_DIR
from portal.settings.environment import env

DEBUG = env.switch("DEBUG", default=False)

# `up` writes the file. Commands that sign nothing run without a key, and Django refuses to sign without one.
SECRET_KEY_FILE = DATA_DIR / "secret-key"
SECRET_KEY = env.str("SECRET_KEY", "") or (SECRET_KEY_FILE.read_text() if SECRET_KEY_FILE.exists() else "")

INSTALLED_APPS = [
    "portal",
    "governance",
    "decisions",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django.forms",
    "django_htmx",
    "template_partials",
]

AUTH_USER_MODEL = "portal.User"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
USE_I18N = False
USE_TZ = True
TIME_ZONE = "UTC"

if _url := env.str("DATABASE_URL", "").strip():
    if not _url.startswith(("postgres://", "postgresql://", "sqlite://")):
        raise ImproperlyConfigured("DATABASE_URL must begin with postgres://, postgresql:// or sqlite://.")
    _database = env.db_url_config(_url)
else:
    _database = {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_DIR / "portal.sqlite3"}
if _database["ENGINE"].endswith("sqlite3"):
    # Without IMMEDIATE, a reader that starts to write fails at once with "locked" instead of waiting.
    _database["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
    }
DATABASES = {"default": {**_database, "CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}}

# Pacing and rate limits count in Redis. Django's cache stays in each process, so no page needs Redis.
CACHE_URL = env.str("CACHE_URL", "")
