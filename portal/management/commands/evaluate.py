from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.conf import settings

from decisions.advice.errors import AdviceError
from decisions.advice.quality import figures, reports
from decisions.advice.quality.judges import JudgeKind
from decisions.advice.quality.reports import Case, read_cases
from decisions.jev.basis_points import parse_bps
from decisions.jev.endpoints import configured_endpoint
from decisions.sandbox.limits import SandboxFailure
from portal.management.base import BadInput, NegativeResult, PortalCommand
from portal.management.tables import read_table
from portal.practice.judge.server import PracticeJudge
from portal.runtime.database import ensure_database


def percentage(text: str) -> int:
    """argparse names a bad value after this function."""
    return parse_bps(text)


class Command(PortalCommand):
    help = "Grade a labelled set of deliveries with each judge, and report how often it is wrong."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE", type=Path, help="CSV, JSON Lines or xlsx")
        parser.add_argument(
            "--judge",
            action="extend",
            nargs="+",
            type=str.lower,
            choices=[judge.value for judge in JudgeKind],
            default=[],
            help="default: every judge that is configured",
        )
        parser.add_argument(
            "--threshold",
            type=percentage,
            default=reports.DEFAULT_THRESHOLD_BPS,
            help="the confidence from which work is paid (default: 70%%)",
        )
        parser.add_argument("--sheet", default="", help="the sheet of a workbook")
        parser.add_argument("--title", help="the report's title (default: the file's name)")
        parser.add_argument(
            "--publish", action="store_true", help="show the report on the Judge quality page"
        )
        parser.add_argument("--dry-run", action="store_true", help="describe the set, and ask nobody")
        self.add_json_option(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            cases = read_cases(read_table(self, options["file"], options["sheet"]))
            if options["dry_run"]:
                described = reports.describe(cases)
                self.report(described, *figures.set_lines(described))
            else:
                self._evaluate(cases, options)
        except AdviceError as error:
            raise BadInput(str(error)) from None
        except SandboxFailure as error:
            raise NegativeResult(f"{error} No judge was asked.") from None

    def _evaluate(self, cases: list[Case], options: dict[str, Any]) -> None:
        def progress(done: int) -> None:
            if done % 50 == 0:
                self.stderr.write(f"Graded {done:,} of {len(cases):,}", style_func=str)

        ensure_database()
        with _practice_judge_if_needed():
            report = reports.evaluate(
                cases,
                [JudgeKind(name) for name in options["judge"]],
                title=options["title"] or options["file"].name,
                threshold_bps=options["threshold"],
                progress=progress,
            )
        silent = [judge["label"] for judge in report.figures["judges"] if not judge["answered"]["count"]]
        if options["publish"] and not silent:
            reports.publish(report)
        stored = f"Stored as report {report.pk}, {'' if report.published_at else 'not '}published."
        self.report(reports.public_json(report), *figures.report_lines(report.figures), "", stored)
        if silent:
            raise NegativeResult(f"{silent[0]} answered no case.")


@contextmanager
def _practice_judge_if_needed() -> Iterator[None]:
    """With no key, measure the judge that `up` would use."""
    if settings.NETWORK != "practice" or configured_endpoint():
        yield
        return
    with PracticeJudge() as judge:
        settings.PRACTICE_JUDGE_URL = judge.url
        try:
            yield
        finally:
            settings.PRACTICE_JUDGE_URL = ""
