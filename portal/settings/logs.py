"""Logs go to standard error, as plain lines or as JSON."""

from portal.settings.environment import env

_as_json = env.str("LOG_FORMAT", "").strip().lower() == "json"
_secret_urls = [
    env.str(name, "") for name in ("RPC_URL", "DATABASE_URL", "BROKER_URL", "CACHE_URL", "HEARTBEAT_URL")
]
# Below WARNING these log each request with its whole URL, or each job with its arguments.
_talkative = ("apprise", "celery", "httpcore", "httpx", "kombu", "urllib3", "web3")

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "portal": {
            "()": "portal.logs.JsonFormatter" if _as_json else "portal.logs.PlainFormatter",
            "secret_urls": _secret_urls,
        }
    },
    "filters": {"health": {"()": "portal.logs.NotWaitingForHealth"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "portal"}},
    "root": {"handlers": ["stderr"], "level": env.str("LOG_LEVEL", "").strip().upper() or "INFO"},
    "loggers": {
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR", "filters": ["health"]},
        **{name: {"level": "WARNING"} for name in _talkative},
    },
}
