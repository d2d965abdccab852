"""Which questions belong to the practice network's sample history, and so go only to the practice judge."""

from pathlib import Path

from django.conf import settings

from governance.chain.network import Network
from governance.models import Task
from governance.models.events import position


def marker() -> Path:
    """Empty while the history is being made, and afterwards the number of its last block."""
    return Path(settings.DATA_DIR) / "sample-history"


def _written(network: Network) -> str | None:
    return marker().read_text() if network.practice and marker().exists() else None


def is_being_made(network: Network) -> bool:
    return _written(network) == ""


def covers(network: Network, subject: str) -> bool:
    """A sample task stays one when a visitor disputes it. Every sample proposal is decided by the end."""
    if not (last_block := _written(network)):
        return last_block is not None
    return Task.objects.filter(subject=subject, first_event__lt=position(int(last_block) + 1)).exists()
