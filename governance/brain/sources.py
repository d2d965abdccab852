"""Where the brain gets its judges and its house tasks. A practice network may plug in its own."""

from django.conf import settings
from django.utils.module_loading import import_string

from decisions.chat.client import default_provider
from decisions.jev.endpoints import Endpoint, configured_endpoint
from governance.chain.network import Contracts, Network
from governance.house.supply import draw_brief


class JudgeUnavailable(Exception):
    """The judge for this subject cannot be asked now. The message says why, and is fit for the public."""


class Sources:
    """The judges and house briefs that the operator has configured. A practice network subclasses it."""

    def judge(self, subject: str) -> Endpoint | None:
        """Who is asked about this subject. None if no judge is set up. May raise `JudgeUnavailable`."""
        return configured_endpoint()

    def second_grader(self, contracts: Contracts, subject: str = "") -> str:
        """`off`, `shadow` or `act`, for this subject or else for a task that has yet to be posted."""
        if default_provider() is None:
            return "off"
        if settings.SECOND_GRADER == "auto":
            return "act" if contracts.features.second_grader else "off"
        return str(settings.SECOND_GRADER)

    def house_brief(self) -> bytes:
        return draw_brief()


def sources_for(network: Network) -> Sources:
    sources: Sources = import_string(settings.PRACTICE_SOURCES)() if network.practice else Sources()
    return sources
