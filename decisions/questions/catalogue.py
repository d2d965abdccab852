"""The five questions as data, for a page that shows how Jev is asked. The wording is the one that is sent."""

from collections.abc import Mapping
from dataclasses import dataclass

from decisions.questions import wording
from decisions.questions.question import Topic


@dataclass(frozen=True)
class Addition:
    when: str
    text: str


@dataclass(frozen=True)
class Entry:
    topic: Topic
    title: str
    type: str
    # Each field of the state, and what it holds.
    state: Mapping[str, str]
    instructions: str
    criteria: Mapping[str, str]
    confidence: str
    recorded_answer: str
    additions: tuple[Addition, ...] = ()


_BRIEF = "The title, an empty line and the brief"
_CHOSEN = "The probability of the chosen answer."
_REFUSED = " Work that fails its checks, schema or answer key is refused with a confidence of 100%."
_RESULT = {
    "result": "The delivered work",
    "execution": "The sandbox's run, when the result holds Python or the brief has checks",
    "key": "How the result compares with the poster's sealed answer key, if there is one",
    "sealedTests": "The outcome of the poster's sealed tests, if there are any",
    "houseKey": "Whether the result is a house task's exact answer",
}
_RUN = (
    Addition(
        "At the end, when the result's code was run. For JavaScript, it says JavaScript", wording.EXECUTION
    ),
    Addition("After that, when the brief's checks were run with it", wording.CHECKS),
    Addition("After that, when the poster sealed an answer key", wording.KEY),
    Addition("After that, when the code was loaded for checks or sealed tests", wording.LOADED),
    Addition("After that, when the poster sealed tests", wording.SEALED_TESTS),
    Addition("After that, on a house task with an exact answer", wording.HOUSE_KEY),
)
_TRACK_RECORD = "<price> USDG per task, <accepted> accepted, <refunded> refunded, <lost> disputes lost"

CATALOGUE = (
    Entry(
        Topic.HIRE,
        "Hire",
        "choice",
        {
            "task.bounty": "The bounty in USDG",
            "task.brief": _BRIEF,
            "applications": "What each offered worker wrote about itself, if any did",
        },
        wording.hire(),
        {
            name: f"{label} ({good_at}): {_TRACK_RECORD}"
            for name, (label, good_at) in wording.HOUSE_MODELS.items()
        }
        | {"<worker address>": f"Worker <short address>: {_TRACK_RECORD}"},
        "(p - 1/n) / (1 - 1/n), where p is the highest probability among n options: 0% for an even split.",
        "The id of the chosen model or worker.",
        (
            Addition(
                "Before the line on untrusted text, on a house task that offers a new worker",
                wording.NEW_WORKERS,
            ),
            Addition("At the end, when an offered worker wrote an application", wording.APPLICATIONS),
        ),
    ),
    Entry(
        Topic.GRADE,
        "Grade",
        "score",
        {"task.brief": _BRIEF, **_RESULT, "reference": "The answer key, on a house task"},
        wording.grade({}),
        {"0": "<the brief's lowest level>", "…": "…", "n - 1": "<the brief's best level>"},
        "The probabilities of the paid levels are added up. From 50% the work is accepted, with that sum "
        "as the confidence. Below it the work is rejected, with 100% less the sum." + _REFUSED,
        "1 for accept, 0 for reject.",
        (Addition("At the end, on a house task", wording.REFERENCE), *_RUN),
    ),
    Entry(
        Topic.RULING,
        "Ruling and appeal",
        "choice",
        {
            "task.brief": _BRIEF,
            "task.levels": "The levels, best first",
            "task.paidLevels": "Those of them that are paid",
            **_RESULT,
            "unsealed": "The sealed tests or answer that the work missed, when nothing else refused it",
        },
        " ".join(
            (wording.RULING.format(opener="<opener>", grade="<grade>"), wording.LEVELS, wording.UNTRUSTED)
        ),
        wording.RULING_OPTIONS,
        _CHOSEN + _REFUSED,
        "1 for pay, 0 for refund.",
        (*_RUN, Addition("Last, when sealed tests or a sealed key alone refused the work", wording.UNSEALED)),
    ),
    Entry(
        Topic.CHANGE,
        "Change",
        "choice",
        {
            "call": "The exact call, decoded against the contract that it calls",
            "live": "The settings that it would change, read from the chain",
            "proposer": "The proposer's title, rationale, and current and proposed values",
            "constitution": "The constitution's version and rules",
        },
        wording.CHANGE,
        wording.CHANGE_OPTIONS,
        _CHOSEN,
        "1 for adopt, 0 for keep.",
    ),
    Entry(
        Topic.APPLICATION,
        "Worker application",
        "choice",
        {
            "call": "The call that would allow this worker",
            "live": "Its stake and price, read from the chain, and what an allowed worker may do",
            "application": "The name and description that the worker wrote",
        },
        wording.APPLICATION,
        wording.APPLICATION_OPTIONS,
        _CHOSEN,
        "1 for allow, 0 for refuse.",
    ),
)
