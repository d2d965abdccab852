"""Where the brain gets its judges and its house tasks. A practice network may plug in its own."""

from django.conf import settings
from django.utils.module_loading import import_string

from decisions.generative import SecondGrade, second_grade
from decisions.jev.endpoints import Endpoint, configured_endpoint
from decisions.questions.question import Question
from governance.chain.network import Network
from governance.house.supply import draw_brief


class JudgeUnavailable(Exception):
    """The judge for this subject cannot be asked now. The message says why, and is fit for the public."""


class Sources:
    """The judges and house briefs that the operator has configured. A practice network subclasses it."""

    def judge(self, subject: str) -> Endpoint | None:
        """Who is asked about this subject. None if no judge is set up. May raise `JudgeUnavailable`."""
        return configured_endpoint()

    def second_grade(self, subject: str, question: Question) -> SecondGrade:
        return second_grade(question)

    def house_brief(self) -> bytes:
        return draw_brief()


def sources_for(network: Network) -> Sources:
    sources: Sources = import_string(settings.PRACTICE_SOURCES)() if network.practice else Sources()
    return sources
