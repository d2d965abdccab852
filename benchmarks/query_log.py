"""The portal's settings, for a product whose processes write each database query to a file."""

import os
import threading
from collections.abc import Callable
from typing import Any

from django.db.backends.signals import connection_created

from portal.settings import *  # noqa: F403

_LOG = os.open(os.environ["BENCH_QUERY_LOG"], os.O_WRONLY | os.O_APPEND | os.O_CREAT)
_NOT_QUERIES = ("BEGIN", "SAVEPOINT", "RELEASE", "ROLLBACK", "PRAGMA", "SET ")


def _log(execute: Callable[..., Any], sql: str, *arguments: Any) -> Any:
    if not sql.startswith(_NOT_QUERIES):
        os.write(_LOG, f"{threading.current_thread().name}\t{sql[:70]!r}\t{sql[-120:]!r}\n".encode())
    return execute(sql, *arguments)


def _watch(connection: Any, **details: object) -> None:
    if _log not in connection.execute_wrappers:
        connection.execute_wrappers.insert(0, _log)


connection_created.connect(_watch)
