"""Django itself: apps, the database and logging."""

from environ import Env

from portal.settings import environment as env
from portal.settings.services import SECRET_URLS, SECRET_VALUES

DATA_DIR, TOOLS_DIR = env.DATA_DIR, env.TOOLS_DIR
DEBUG = env.switch("DEBUG", default=False)

# `up` writes the file. Commands that sign nothing run without a key, and Django refuses to sign without one.
SECRET_KEY_FILE = DATA_DIR / "secret-key"
SECRET_KEY = env.password("SECRET_KEY") or (SECRET_KEY_FILE.read_text() if SECRET_KEY_FILE.exists() else "")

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

# Called with the rows that each write to the mirror changed, inside its transaction.
MIRROR_LISTENER = "governance.scheduling.triggers.schedule_jobs"

AUTH_USER_MODEL = "portal.User"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
USE_I18N = False
USE_TZ = True
TIME_ZONE = "UTC"

if _url := env.url("DATABASE_URL", schemes=("postgres", "postgresql", "sqlite")):
    _database = Env.db_url_config(_url)
else:
    _database = {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_DIR / "portal.sqlite3"}
if _database["ENGINE"].endswith("sqlite3"):
    # Without IMMEDIATE, a reader that starts to write fails at once with "locked" instead of waiting.
    _database["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
        # Each length of an `IN` list is another statement. Kept, they took 26 MB in every thread that used
        # lists of 1,000, and saved 0.07 ms a query.
        "cached_statements": 0,
    }
DATABASES = {
    "default": {
        **_database,
        "CONN_MAX_AGE": None,
        "CONN_HEALTH_CHECKS": True,
        # PgBouncer's transaction mode breaks them. `decisions.batches` reads a large table instead.
        "DISABLE_SERVER_SIDE_CURSORS": True,
    }
}

# Pacing and rate limits count in Redis. Django's cache stays in each process, so no page needs Redis.
CACHE_URL = env.url("CACHE_URL", schemes=("redis", "rediss", "unix"))


_as_json = env.choice("LOG_FORMAT", ("plain", "json"), "plain") == "json"
_level = env.choice("LOG_LEVEL", ("debug", "info", "warning", "error", "critical"), "info")
# Below WARNING these log each request with its whole URL, or each job with its arguments.
_talkative = ("apprise", "celery", "httpcore", "httpx", "kombu", "urllib3", "web3")
# The client is told. Django would also log a traceback, with which anyone could fill the disk.
_too_much = ("RequestDataTooBig", "TooManyFieldsSent", "TooManyFilesSent")

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "portal": {
            "()": "portal.logs.JsonFormatter" if _as_json else "portal.logs.PlainFormatter",
            "secret_urls": SECRET_URLS,
            "secrets": SECRET_VALUES,
        }
    },
    "filters": {"health": {"()": "portal.logs.NotWaitingForHealth"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "portal"}},
    "root": {"handlers": ["stderr"], "level": _level.upper()},
    "loggers": {
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR", "filters": ["health"]},
        **{name: {"level": "WARNING"} for name in _talkative},
        **{f"django.security.{name}": {"level": "CRITICAL"} for name in _too_much},
    },
}
