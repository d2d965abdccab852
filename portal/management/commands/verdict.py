from argparse import ArgumentParser
from typing import Any

from decisions.advice.errors import AdviceError
from decisions.advice.verdicts.judging import RUBRIC_VERSION, RunVerdict, judge_runs
from decisions.advice.verdicts.runs import AgentRun, read_runs
from portal.management.base import BadInput, PortalCommand
from portal.management.tables import read_table


class Command(PortalCommand):
    help = "Pre-screen finished runs: check what each claims against its evidence, and give it a band."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("runs", metavar="RUNS.jsonl", help="one run on each line")
        parser.add_argument(
            "--judge-failed", action="store_true", help="also ask whether a failed run claims to be done"
        )
        self.add_json_option(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            runs = read_runs(read_table(self, options["runs"]))
        except AdviceError as error:
            raise BadInput(str(error)) from error
        verdicts = judge_runs(runs, judge_failed=options["judge_failed"])
        if options["json"]:
            self.say_json([verdict.as_json() for verdict in verdicts])
        else:
            self.show(list(zip(runs, verdicts, strict=True)))

    def show(self, results: list[tuple[AgentRun, RunVerdict]]) -> None:
        judged = [verdict.model for _, verdict in results if verdict.model]
        by = f" by {', '.join(sorted(set(judged)))}" if judged else ""
        self.say(f"Runs: {len(results)}. Judged{by}: {len(judged)}. Rubric {RUBRIC_VERSION}.")
        width = min(40, max(len(str(run.id)) for run, _ in results))
        for run, verdict in results:
            composite = "-" if verdict.composite is None else verdict.composite
            differs = (
                f"  [expected {run.expected_band}]" if run.expected_band not in (None, verdict.band) else ""
            )
            name = " ".join(str(run.id).split())
            self.say(f"{name:{width}}  {verdict.band:12}  {composite:>3}  {verdict.reason}{differs}")
        if agreed := [run.expected_band == verdict.band for run, verdict in results if run.expected_band]:
            self.say(f"Agreement: {sum(agreed)}/{len(agreed)}")
