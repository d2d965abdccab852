"""Who gave a decision's answer, and who would answer next. Any server can call itself Jev."""

from dataclasses import dataclass
from enum import StrEnum

from django.conf import settings

from decisions.chat.client import default_provider
from decisions.jev.endpoints import Provider, configured_endpoint
from decisions.questions.confidence import EVEN
from decisions.records.derivation import bar_of
from decisions.records.reader import ParsedRecord
from governance.brain.sources import JudgeUnavailable, sources_for
from governance.chain.network import Contracts, current_network
from governance.models import Task
from portal.presenters.practice_judge import KEY_NEEDED, request_needs_key


class Source(StrEnum):
    """Where an answer came from."""

    JEV = "jev"
    PRACTICE = "practice"
    ENDPOINT = "endpoint"
    CODE = "code"
    ANOTHER_BRAIN = "another-brain"
    UNKNOWN = "unknown"
    FORGED = "forged"


_NAMES = {
    Source.JEV: "Jev",
    Source.PRACTICE: "The practice judge",
    Source.CODE: "Code",
    Source.FORGED: "Whoever forged it",
}
_LABELS = {
    Source.JEV: "Jev",
    Source.PRACTICE: Provider.PRACTICE.label,
    Source.ENDPOINT: Provider.CUSTOM.label,
    Source.CODE: "Code, no judge",
    Source.ANOTHER_BRAIN: "Another brain's judge",
    Source.UNKNOWN: "Judge unknown",
    Source.FORGED: "Not from our brain",
}
_READERS = {
    Source.JEV: "Jev",
    Source.PRACTICE: "the practice judge",
    Source.ENDPOINT: "a judge that the operator chose",
    Source.ANOTHER_BRAIN: "the judges of this network's own brain, which may be several",
    Source.UNKNOWN: "the judge, once the operator has set one up",
}
_CAVEATS = {
    Source.PRACTICE: "The practice judge is not Jev. It goes only by the facts in the request.",
    Source.ENDPOINT: "This answer came from an endpoint that the operator chose. "
    "Whatever its model is called, it may not be Jev.",
    Source.ANOTHER_BRAIN: "This portal did not ask for this answer, "
    "and the chain cannot show that Jev gave it.",
    Source.FORGED: "Someone else signed this with the brain's key, which may be stolen. "
    "No judge gave it, whatever its record says.",
}


@dataclass(frozen=True)
class Judge:
    """Who answered a question, and what a reader should know before trusting the answer."""

    source: Source
    # As the record gives it, so outside text.
    model: str = ""
    # Whether other judges had a say.
    on_panel: bool = False
    # What a yes needed because a judge was missing.
    raised_bar_bps: int | None = None
    # The practice judge had no fact to go by.
    needs_key: bool = False
    failed_tests: tuple[str, ...] = ()
    # Those were all sealed, so a dispute is the judge's to decide.
    sealed_alone: bool = False
    # Whether the whole record has a second grader's reason.
    gave_reason: bool = False

    @property
    def name(self) -> str:
        """As the subject of a sentence."""
        return "The panel of judges" if self.on_panel else _NAMES.get(self.source, "The judge")

    @property
    def label(self) -> str:
        return _LABELS[self.source] + (". A key is needed to judge such work" if self.needs_key else "")

    @property
    def caveat(self) -> str:
        return f"{_CAVEATS.get(self.source, '')} {KEY_NEEDED if self.needs_key else ''}".strip()


def judge_of(record: ParsedRecord | None, provider: str | None) -> Judge:
    """`provider` is who answered our own brain, and None for a record that it did not ask for."""
    if record is None:
        return Judge(Source.UNKNOWN)
    source, request = _source(record, provider), record.fields.get("request")
    unsure = source is Source.PRACTICE and isinstance(request, dict) and request_needs_key(request)
    return Judge(
        source,
        record.model,
        on_panel=bool(record.others),
        raised_bar_bps=bar if (bar := bar_of(record)) > EVEN else None,
        needs_key=unsure and not record.failed_tests,
        failed_tests=record.failed_tests,
        sealed_alone=record.refused_by_sealed_alone,
        gave_reason=any(each and each.reason for each in (record.second, record.shadow)),
    )


def _source(record: ParsedRecord, provider: str | None) -> Source:
    if record.by_code:
        return Source.CODE
    if record.by_practice_judge or provider == Provider.PRACTICE:
        return Source.PRACTICE
    if provider is None:
        return Source.ANOTHER_BRAIN
    return Source.JEV if Provider(provider).is_jev else Source.ENDPOINT


def next_judge(task: Task | None = None) -> Judge:
    """A task of the sample history stays with the practice judge, whatever key is set."""
    network, endpoint = current_network(), configured_endpoint()
    if not network.operated:
        return Judge(Source.ANOTHER_BRAIN)
    if task:
        try:
            endpoint = sources_for(network).judge(task.subject)
        except JudgeUnavailable:
            return Judge(Source.PRACTICE)
    if endpoint is None:
        return Judge(Source.UNKNOWN)
    if endpoint.provider is Provider.PRACTICE:
        return Judge(Source.PRACTICE)
    return Judge(Source.JEV if endpoint.provider.is_jev else Source.ENDPOINT)


def second_grader_of(contracts: Contracts, task: Task | None = None) -> str:
    """The model that would read the task's work beside the judge, and who is sent it. Empty if none would."""
    network, provider = current_network(), default_provider()
    mode = sources_for(network).second_grader(contracts, task.subject if task else "")
    if not (network.operated and provider) or mode == "off":
        return ""
    through = "OpenRouter" if provider.name == "openrouter" else "a server that the operator chose"
    return f"{settings.CHAT_JUDGE_MODEL}, through {through}"


def who_reads(contracts: Contracts, task: Task | None = None) -> str:
    """Who is sent the brief and the work, even while the work is withheld, in a sentence."""
    judge = _READERS[next_judge(task).source]
    second = second_grader_of(contracts, task)
    return f"The work is read by {judge}{f', and by a second grader, {second}' if second else ''}."


def is_practice_judge_next(task: Task | None = None) -> bool:
    return next_judge(task).source is Source.PRACTICE
