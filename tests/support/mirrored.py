"""The mirror as plain data, for comparing one with another."""

from governance.chain.network import current_network
from governance.mirror import writing
from governance.mirror.follower import Follower
from governance.models import Cursor


def derived_rows():
    return {model.__name__: list(model.objects.order_by("pk").values()) for model in writing.DERIVED}


def rows_from_scratch(node):
    """What a new install would mirror from this node. It replaces the present mirror."""
    writing.forget(current_network(), Cursor.load())
    Follower(current_network(), node).catch_up()
    return derived_rows()
