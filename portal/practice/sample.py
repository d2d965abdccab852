"""What belongs to the sample history, and how the brain treats it: it costs the operator nothing."""

from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.core.management.color import no_style
from django.db import connection

from decisions.jev.endpoints import Endpoint, practice_endpoint
from governance.brain.sources import JudgeUnavailable, Sources, draw_brief
from governance.chain.network import Contracts, Network, current_network
from governance.models import Task
from governance.models.events import position


def marker() -> Path:
    """The file that marks a sample history: empty while it is being made, and then its last block number."""
    return Path(settings.DATA_DIR) / "sample-history"


def _written(network: Network) -> str | None:
    return marker().read_text() if network.practice and marker().exists() else None


def is_being_made(network: Network) -> bool:
    return _written(network) == ""


def covers(network: Network, subject: str) -> bool:
    """Whether the subject belongs to the sample history.

    A sample task still does when a visitor disputes it. Every sample proposal is decided by the end.
    """
    if not (last_block := _written(network)):
        return last_block is not None
    return Task.objects.filter(subject=subject, first_event__lt=position(int(last_block) + 1)).exists()


class SampleSources(Sources):
    """The brain's sources on the practice network, named by the setting `PRACTICE_SOURCES`."""

    def judge(self, subject: str) -> Endpoint | None:
        if not covers(current_network(), subject):
            return super().judge(subject)
        if endpoint := practice_endpoint():
            return endpoint
        raise JudgeUnavailable("The sample history waits for the practice judge, which only `up` starts.")

    def second_grader(self, contracts: Contracts, subject: str = "") -> str:
        is_sample = subject and covers(current_network(), subject)
        return "off" if is_sample else super().second_grader(contracts, subject)

    def house_brief(self) -> bytes:
        return draw_brief(datasets=not is_being_made(current_network()))


def discard_unfinished() -> None:
    """Throw away a history that was interrupted. Nothing was served meanwhile, so every row is its own."""
    tables = [model._meta.db_table for model in apps.get_app_config("governance").get_models()]
    connection.ops.execute_sql_flush(connection.ops.sql_flush(no_style(), tables))
    marker().unlink(missing_ok=True)
