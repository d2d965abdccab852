"""What every page knows of the chain."""

from typing import Any

from django.http import HttpRequest

from governance.chain.network import NetworkError, current_network
from governance.models import Cursor


def cursor_of(request: HttpRequest) -> Cursor:
    """The mirror's cursor, read once for a request."""
    if "mirror.cursor" not in request.META:
        request.META["mirror.cursor"] = Cursor.load()
    cursor: Cursor = request.META["mirror.cursor"]
    return cursor


def chain(request: HttpRequest) -> dict[str, Any]:
    try:
        network = current_network()
    except NetworkError:
        return {}
    cursor = cursor_of(request)
    return {"network": network, "mirror": cursor, "chain_now": cursor.now}
