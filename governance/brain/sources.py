"""Where the brain gets its judges and its house tasks. A practice network may plug in its own."""

from django.conf import settings
from django.utils.module_loading import import_string

from decisions.advice.datasets.house import take_house_row
from decisions.chat.client import default_provider
from decisions.jev.endpoints import Endpoint, configured_endpoint
from decisions.keccak import keccak_hex
from governance.archive.sealed import HOUSE, store_sealed
from governance.chain.network import Contracts, Network
from governance.house.generators import GeneratedTask, generate
from governance.models import AnswerKey


class JudgeUnavailable(Exception):
    """The judge for this subject cannot be asked now. The message says why, and is fit for the public."""


def _from_a_dataset() -> GeneratedTask | None:
    row = take_house_row()
    # An operator's key may be one wording among many, so Jev compares with it, and code does not.
    return GeneratedTask(row.brief, row.answer_key, exact=False) if row else None


def draw_brief(*, datasets: bool = True) -> bytes:
    """A brief that no task has had, ready to post. Its answer key and sealed tests are stored by then.

    It is not one transaction, since passing over a million used rows would keep the mirror from writing.
    """
    while True:
        drawn = (_from_a_dataset() if datasets else None) or generate()
        raw = drawn.brief.encode()
        key = {"reference": drawn.reference.encode(), "exact": drawn.exact}
        if AnswerKey.objects.get_or_create(brief_hash=keccak_hex(raw), defaults=key)[1]:
            if drawn.sealed:
                store_sealed(HOUSE, keccak_hex(raw), drawn.brief, drawn.sealed)
            return raw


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
