"""Logs go to standard error, as plain lines or as JSON."""

import re

from portal.settings.alerts import ALERT_URLS
from portal.settings.environment import env

_as_json = env.choice("LOG_FORMAT", ("plain", "json"), "plain") == "json"
_level = env.choice("LOG_LEVEL", ("debug", "info", "warning", "error", "critical"), "info")
_services = ("RPC", "DATABASE", "BROKER", "CACHE", "HEARTBEAT", "JEV", "CHAT")
_secret_urls = [env.str(f"{name}_URL", "").strip() for name in _services]
_endings = ("_API_KEY", "_PASSWORD", "SECRET_KEY", "PORTAL_TOKEN")
_secrets = [value.strip() for name, value in env.ENVIRON.items() if name.endswith(_endings)]
# An Apprise URL may hold its token in any part. A part with a dot in it is a host's name.
_secrets += [
    *ALERT_URLS,
    *(part for url in ALERT_URLS for part in re.split(r"[/:@?&=]", url) if "." not in part),
]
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
            "secret_urls": _secret_urls,
            "secrets": _secrets,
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
