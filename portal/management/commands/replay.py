from argparse import ArgumentParser
from collections.abc import Iterator
from functools import partial
from typing import Any

from decisions.canonical import UnreadableRecord
from decisions.jev import client
from decisions.jev.endpoints import configured_endpoint, has_real_judge
from decisions.records.reader import read_record
from decisions.records.replay import NotReplayable, Replay, ReplayFinding, replay
from decisions.records.verdicts import CheckStatus
from governance.audit.facts import Missing
from governance.chain.units import percent
from portal.management import decision_options
from portal.management.base import BadInput, NegativeResult, PortalCommand

MOST_TIMES = 50
LIMITS = (
    "A replay can show that the judge, today, says something far from the record. It cannot show that a near"
    " answer is the one that was given, nor that the brain did not ask often and keep the one it liked."
)


class Command(PortalCommand):
    help = f"Send a decision's published request to your own Jev key, and compare the answers. {LIMITS}"

    def add_arguments(self, parser: ArgumentParser) -> None:
        decision_options.add(parser)
        parser.add_argument("--times", type=int, default=5, metavar="N", help="how often to ask (default: 5)")
        parser.add_argument("--release", default="", help="the version of Jev to ask, such as jev-1.14.0")
        self.add_json_option(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        if not 1 <= options["times"] <= MOST_TIMES:
            raise BadInput(f"--times must be from 1 to {MOST_TIMES}.")
        endpoint = configured_endpoint(options["release"])
        if not has_real_judge():
            raise BadInput(
                "A replay needs your own key. Set TYPESAFE_API_KEY, OPENROUTER_API_KEY or JEV_URL."
            )
        copy = decision_options.facts_of(options).copy
        if isinstance(copy, Missing):
            raise NegativeResult(copy.sentence + " It is not replayed." * (copy.status is CheckStatus.FAIL))
        try:
            found = replay(
                read_record(copy.body), partial(client.ask, tries=3, endpoint=endpoint), options["times"]
            )
        except (NotReplayable, UnreadableRecord) as error:
            raise NegativeResult(str(error)) from None
        self.report(_as_json(found), *_lines(found))
        if found.finding in (ReplayFinding.OUTSIDE, ReplayFinding.UNANSWERED):
            raise NegativeResult(found.sentence)


def _lines(found: Replay) -> Iterator[str]:
    width = max((len(spread.option) for spread in found.spreads), default=0)
    for spread in found.spreads:
        now = f"{percent(spread.lowest_bps)} to {percent(spread.highest_bps)}"
        yield f"{spread.option:<{width}}  recorded {percent(spread.recorded_bps):>7}  now {now}"
    yield from (found.sentence, *found.caveats, LIMITS, f"finding: {found.finding}")


def _as_json(found: Replay) -> dict[str, Any]:
    spreads = {
        each.option: {
            "recordedBps": each.recorded_bps,
            "lowestBps": each.lowest_bps,
            "highestBps": each.highest_bps,
        }
        for each in found.spreads
    }
    return {
        "finding": found.finding,
        "sentence": found.sentence,
        "answers": len(found.replies),
        "spreads": spreads,
        "caveats": found.caveats,
        "limits": LIMITS,
    }
