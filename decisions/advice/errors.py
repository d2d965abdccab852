"""Why a request for advice is refused. Every message is written to be shown to the user."""

from collections.abc import Mapping
from typing import Any


class AdviceError(ValueError):
    """Input that cannot be used. Commands, pages, the API and MCP all catch this."""


class InvalidField(AdviceError):
    """A value that cannot be used. `field` is its dotted path, such as `config.items`, or empty for all."""

    def __init__(self, field: str, message: str) -> None:
        super().__init__(message)
        self.field = field


class UnreadableFile(AdviceError):
    """A file that is not a table. The message names the cause and, where there is one, the line."""


class UnknownDataset(AdviceError):
    """No dataset or version has that name."""


class StaleWrite(AdviceError):
    """The version, its context or its check has moved on since this write was prepared."""


class CheckRunning(AdviceError):
    """Another process is running this very check."""


def refuse_unknown_keys(field: str, given: Mapping[str, Any], known: list[str]) -> None:
    """Raise for a key that is not allowed.

    A misspelt key would otherwise leave its setting silently at the default.
    """
    for key in given:
        if key not in known:
            raise InvalidField(field, f"{str(key)[:40]!r} is not known here. Use {', '.join(known)}.")
