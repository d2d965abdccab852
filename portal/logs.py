"""Log lines, plain or JSON, that never show a configured key or password, or the secret part of a URL."""

import json
import logging
import time
from collections.abc import Iterable
from datetime import UTC, datetime

from decisions.redaction import hide_secrets
from decisions.text import reveal

_STANDARD_FIELDS = {*vars(logging.makeLogRecord({})), "message", "asctime"}


class PlainFormatter(logging.Formatter):
    def __init__(self, secret_urls: Iterable[str] = (), secrets: Iterable[str] = ()) -> None:
        super().__init__()
        self.secret_urls, self.secrets = tuple(secret_urls), tuple(secrets)

    def hide(self, text: str) -> str:
        return hide_secrets(text, self.secret_urls, self.secrets)

    def text(self, record: logging.LogRecord) -> str:
        trace = f"\n{self.formatException(record.exc_info)}" if record.exc_info else ""
        return self.hide(record.getMessage() + trace)

    def format(self, record: logging.LogRecord) -> str:
        when = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(record.created))
        # Later lines are indented, so that outside text cannot pass for a line of its own.
        lines = "\n    ".join(reveal(line) for line in self.text(record).split("\n"))
        return f"{when} {record.levelname} {record.name}: {lines}"


class JsonFormatter(PlainFormatter):
    def format(self, record: logging.LogRecord) -> str:
        extra = {
            name: self.hide(value) if isinstance(value, str) else value
            for name, value in vars(record).items()
            if name not in _STANDARD_FIELDS and isinstance(value, str | int | float)
        }
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "process": record.process,
            "message": self.text(record),
        }
        return json.dumps(extra | line)


class NotWaitingForHealth(logging.Filter):
    """A log filter that drops `/health`'s 503s, which it gives on purpose while the portal starts."""

    def filter(self, record: logging.LogRecord) -> bool:
        path = getattr(getattr(record, "request", None), "path", "")
        return (path, getattr(record, "status_code", None)) != ("/health", 503)
