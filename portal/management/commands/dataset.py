import json
from argparse import ArgumentParser
from dataclasses import asdict
from typing import Any

from decisions.advice.datasets import house, versions
from decisions.advice.datasets.agent import describe, inspect, message_dataset_agent
from decisions.advice.datasets.exact import FlaggedRows, check_exact
from decisions.advice.datasets.questions import CheckKind
from decisions.advice.datasets.semantic import (
    CheckSummary,
    all_results,
    check_semantic_quality,
    summarise,
)
from decisions.advice.datasets.versions import delete_dataset
from decisions.advice.errors import AdviceError
from decisions.advice.tables.files import read_path
from decisions.calls import dollars
from decisions.documents.brief import MAX_TEXT
from decisions.models import DatasetVersion
from portal.management.base import BadInput, NegativeResult, PortalCommand
from portal.management.tables import read_table
from portal.runtime.database import ensure_database

Options = dict[str, Any]


def _names(typed: str) -> list[str]:
    return [name for name in typed.split(",") if name.strip()]


class Command(PortalCommand):
    help = "Import datasets as immutable versions, and check their quality."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)

        def action(name: str, purpose: str, *, named: bool = True) -> ArgumentParser:
            sub = actions.add_parser(name, help=purpose, description=purpose)
            if named:
                sub.add_argument("name", metavar="NAME", help="a dataset, or one of its versions as NAME@2")
            self.add_json_option(sub)
            return sub

        sub = action("import", "store a CSV, JSON Lines or xlsx file as a new version", named=False)
        sub.add_argument("file", metavar="FILE")
        sub.add_argument("--name", default="", help="the dataset (default: the file's name)")
        sub.add_argument("--sheet", default="", help="which sheet of a workbook")
        sub.add_argument("--dry-run", action="store_true", help="read the file and store nothing")
        action("list", "list the datasets", named=False)
        action("show", "show a version's columns, first rows and semantic checks")
        action("context", "say what the data is for, for semantic checks").add_argument(
            "text", metavar="TEXT"
        )
        sub = action("check", "find empty, duplicate and overlong rows, or with --evidence ask a judge")
        sub.add_argument("--columns", type=_names, default=[], metavar="A,B", help="default: all")
        sub.add_argument("--max-length", type=int, default=MAX_TEXT, metavar="N")
        sub.add_argument(
            "--evidence", type=_names, metavar="A,B", help="the columns that the judge relies on"
        )
        sub.add_argument("--answer", type=_names, metavar="A,B", help="the columns that it tests")
        sub.add_argument("--kind", help=f"one of {', '.join(CheckKind)}")
        sub.add_argument("--ask", metavar="TEXT", help="your own yes-or-no question, where yes is good")
        sub.add_argument("--questions", metavar="FILE", help="several named questions, as JSON")
        action("results", "print every result of the version's semantic checks as JSON Lines")
        action("chat", "send a message to the dataset's agent").add_argument("message", metavar="MESSAGE")
        sub = action("house", "use its briefs and answer keys as house tasks")
        sub.add_argument("switch", choices=["on", "off"])
        action("delete", "delete a dataset, with all its versions and checks")

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            if options.get("dry_run"):
                self.preview(options)
                return
            ensure_database()
            getattr(self, f"do_{options['action']}")(options)
        except AdviceError as error:
            raise BadInput(str(error)) from error

    def preview(self, options: Options) -> None:
        # Read to the end first, so that a bad line gives a message and not half a document.
        columns: dict[str, Any] = {}
        count = 0
        for row in read_table(self, options["file"], options["sheet"]):
            columns |= row.values
            count += 1
        if not options["json"]:
            self.say(f"Read {count:,} rows, with the columns {', '.join(columns)}. Nothing was stored.")
            return
        self.stdout.write('{"rows": [')
        for number, row in enumerate(read_path(options["file"], sheet=options["sheet"]), 1):
            self.stdout.write(f"  {json.dumps(row.values)}{',' if number < count else ''}")
        self.stdout.write("]}")

    def do_import(self, options: Options) -> None:
        rows = read_table(self, options["file"], options["sheet"])
        imported = versions.import_rows(rows, options["file"], name=options["name"])
        line = f"{'Stored' if imported.created else 'Unchanged'}: {title(imported.version)}"
        self.report({**describe(imported.version), "created": imported.created}, line)

    def do_list(self, options: Options) -> None:
        newest = list(DatasetVersion.objects.newest_of_each())
        lines = list(map(title, newest)) or ["There are no datasets. Add one with `dataset import FILE`."]
        self.report(list(map(describe, newest)), *lines)

    def do_show(self, options: Options) -> None:
        version = _version(options)
        seen = inspect(version)
        lines = [title(version), *filter(None, [version.dataset.context])]
        lines += [f"  row {row['source_row']}: {row['values']}" for row in seen["sample"]]
        lines += [
            line for audit in version.audits.order_by("-id") for line in summary_lines(summarise(audit))
        ]
        self.report(seen, *lines)

    def do_context(self, options: Options) -> None:
        version = _version(options)
        versions.set_context(version.dataset, options["text"])
        self.report(describe(version), "Saved. Semantic checks will start afresh under this context.")

    def do_check(self, options: Options) -> None:
        version = _version(options)
        if any(options[name] for name in ("evidence", "answer", "kind", "ask", "questions")):
            self.check_meaning(version, options)
            return
        found = check_exact(version, options["columns"], options["max_length"])
        lines = [line for label, finding in found.findings.items() for line in finding_lines(label, finding)]
        self.report(asdict(found), found.scope, *lines)
        if not found.clean:
            raise NegativeResult("Some rows did not pass.")

    def check_meaning(self, version: DatasetVersion, options: Options) -> None:
        def progress(summary: CheckSummary) -> None:
            self.stderr.write(f"{summary.checked:,} of {summary.rows:,} rows checked", style_func=str)

        questions = _questions(options)
        while True:
            summary = check_semantic_quality(version, questions, progress=progress)
            if summary.complete or summary.stopped:
                break
        self.report(summary.as_json(), *summary_lines(summary))
        if summary.stopped:
            raise NegativeResult(f"{summary.stopped} Run the same command to continue.")
        if any(tally.passed < summary.rows for tally in summary.questions.values()):
            raise NegativeResult("Some rows did not pass.")

    def do_results(self, options: Options) -> None:
        for audit in _version(options).audits.order_by("id"):
            for result in all_results(audit):
                self.stdout.write(json.dumps({"audit": audit.pk, **result}))

    def do_chat(self, options: Options) -> None:
        turn = message_dataset_agent(_version(options), options["message"])
        if turn.failed:
            raise NegativeResult(turn.reply)
        self.report(asdict(turn), turn.reply)

    def do_house(self, options: Options) -> None:
        version = _version(options)
        if options["switch"] == "off":
            house.stop_supplying(version)
            self.report(describe(version), title(version))
            return
        skipped = house.supply_house_tasks(version)
        value = {**describe(version), "skipped": asdict(skipped)}
        self.report(value, title(version), *finding_lines("Skipped", skipped))

    def do_delete(self, options: Options) -> None:
        if "@" in options["name"]:
            raise BadInput("A single version cannot be deleted. Name the dataset to delete all of it.")
        dataset = _version(options).dataset
        delete_dataset(dataset)
        self.report({"deleted": dataset.name}, f"Deleted {dataset.name}.")


def _version(options: Options) -> DatasetVersion:
    name, _, number = options["name"].partition("@")
    if number and not number.isdecimal():
        raise BadInput(f'A version is a number, as in "{name}@2".')
    return versions.find_version(name, int(number) if number else None)


def _questions(options: Options) -> object:
    if options["questions"]:
        return [row.values for row in read_path(options["questions"])]
    usual = CheckKind.ANSWER_SUPPORT if options["answer"] else CheckKind.INPUT_EVIDENCE
    return [
        {
            "name": options["kind"] or ("question" if options["ask"] else usual.value),
            "kind": options["kind"],
            "question": options["ask"],
            "evidence_columns": options["evidence"] or [],
            "answer_columns": options["answer"],
        }
    ]


def title(version: DatasetVersion) -> str:
    use = ", a source of house tasks" if version.dataset.supplies_house_tasks else ""
    shape = f"{version.row_count:,} rows of {', '.join(version.columns)}"
    problem = house.supply_problem(version)
    return f"{version.dataset.name}@{version.number}{use}: {shape}{problem and f'. {problem}'}"


def finding_lines(label: str, finding: FlaggedRows) -> list[str]:
    return [f"{label}: {finding.rows:,}", *(f"  row {e.source_row}: {e.detail}" for e in finding.examples)]


def cost(summary: CheckSummary) -> str:
    known = dollars(summary.known_cost_nano_usd)
    if not summary.unknown_costs:
        return known
    unknown = f"unknown for {summary.unknown_costs:,} of the requests"
    return f"{known}, and {unknown}" if summary.known_cost_nano_usd else unknown


def summary_lines(summary: CheckSummary) -> list[str]:
    lines = [
        f"Check {summary.audit}: {summary.checked:,} of {summary.rows:,} rows. "
        f"Judge: {summary.judge or 'none'}. Cost: {cost(summary)}."
    ]
    for name, tally in summary.questions.items():
        unknown = summary.rows - tally.passed - tally.failed
        lines.append(f"{name}: {tally.passed:,} passed, {tally.failed:,} failed, {unknown:,} unknown")
        lines += [f"  row {e.source_row}: {e.mark}. {e.explanation}" for e in tally.examples]
    return lines
