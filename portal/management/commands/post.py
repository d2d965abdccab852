from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from decisions.advice.tables.rows import column_name
from decisions.documents import seals
from decisions.documents.brief import MAX_READ_BYTES, Brief, BriefError
from decisions.documents.fences import Language
from governance.chain.units import UnitError, duration, parse_duration, parse_usdg, usdg
from governance.client.batches import Batch, open_rows, open_single
from governance.client.filling import SealedKey, SealedTests, Sealing
from governance.client.posting import BatchPlan
from governance.client.producing import instructions
from portal.management.base import BadInput, NegativeResult, read_file, read_text
from portal.management.clients import ClientCommand
from portal.management.tables import read_table

MOST_LISTED = 20
_LANGUAGES: dict[str, Language] = {".py": "python", ".js": "javascript", ".mjs": "javascript"}


class Command(ClientCommand):
    help = "Post a task, or one for each row of a table. Safe to run again: no row is posted twice."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--brief", metavar="FILE", help="the brief, as JSON. It may hold {{ column }}")
        parser.add_argument("--rows", metavar="FILE", help="CSV, xlsx or JSON Lines, with one task a row")
        parser.add_argument("--sheet", default="", metavar="NAME", help="the workbook's sheet")
        parser.add_argument("--bounty", metavar="AMOUNT", help='for each task, such as "1 USDG"')
        parser.add_argument("--duration", metavar="TIME", help='the time allowed, such as "1 day"')
        sealed = parser.add_mutually_exclusive_group()
        sealed.add_argument(
            "--sealed-tests", metavar="FILE", help="a .py or .js file that workers cannot read"
        )
        sealed.add_argument("--key-column", metavar="NAME", help="the column with each row's sealed answer")
        parser.add_argument(
            "--key-match", choices=["exact", "fields"], default="exact", help="default: exact"
        )
        parser.add_argument("--key-tolerance", type=float, metavar="N", help="for numbers, with fields")
        modes = parser.add_mutually_exclusive_group()
        modes.add_argument("--retry", action="store_true", help="also post again the rows that were refunded")
        modes.add_argument(
            "--cancel", action="store_true", help="recall the rows' tasks that are not yet hired"
        )
        self.add_signing_options(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        if (options["retry"] or options["cancel"]) and not options["rows"]:
            raise BadInput("--retry and --cancel need --rows. `send cancel task=N` recalls one task.")
        rows = list(read_table(self, options["rows"], options["sheet"])) if options["rows"] else []
        if options["cancel"]:
            with open_rows(self.connect(options), Path(options["rows"]), rows) as batch:
                self._cancel(batch, options)
            return
        brief, bounty = _given(options, "brief", _read_brief), _given(options, "bounty", parse_usdg)
        sealing = _sealing(options)
        seconds, client = _given(options, "duration", parse_duration), self.connect(options)
        with open_rows(client, Path(options["rows"]), rows) if rows else open_single(client, brief) as batch:
            plan = batch.plan(brief, bounty, seconds, sealing=sealing, retry=options["retry"])
            self.show(*_review(plan, batch))
            if total := len(plan.postings):
                self.confirm(options)
            batch.post(plan, lambda posted: self.show(f"Posted {posted:,} of {total:,}."))
            self._report(plan, batch.tasks)
        if plan.bad_rows:
            raise NegativeResult(
                f"Rows that cannot be posted: {len(plan.bad_rows):,}. Mend them, and run this again."
            )

    def _report(self, plan: BatchPlan, tasks: list[int | None]) -> None:
        report = {
            "posted": len(plan.postings),
            "alreadyPosted": plan.already_posted,
            "cost": str(plan.cost),
            "badRows": [{"row": row, "error": error} for row, error in plan.bad_rows.items()],
            "tasks": tasks,
        }
        if len(tasks) == 1 and tasks[0]:
            self.report(report | {"task": tasks[0]}, f"This is task {tasks[0]}.")
        else:
            have = sum(map(bool, tasks))
            self.report(report, f"{have:,} of {len(tasks):,} rows have a task. `results` writes them back.")

    def _cancel(self, batch: Batch, options: dict[str, Any]) -> None:
        if not batch.journal.opened:
            raise BadInput(f"Nothing was posted from {options['rows']} on this chain.")
        if total := len(batch.sender.open_tasks()) + len(batch.journal.in_flight):
            self.show(f"Tasks to recall, each in one transaction that returns its bounty: {total:,}.")
            self.confirm(options)

        def show_progress(done: int) -> None:
            if done % 25 == 0:
                self.show(f"Recalled {done:,} of {total:,}.")

        cancelled = batch.sender.cancel(show_progress)
        self.report({"cancelled": cancelled}, f"Tasks recalled: {len(cancelled):,}.")


def _read_brief(file: str) -> Brief:
    return Brief.parse(read_file(file, MAX_READ_BYTES))


def _sealing(options: dict[str, Any]) -> Sealing | None:
    if options["key_column"]:
        if not options["rows"]:
            raise BadInput("--key-column needs --rows.")
        return SealedKey(column_name(options["key_column"]), options["key_match"], options["key_tolerance"])
    if not (file := options["sealed_tests"]):
        return None
    if not (language := _LANGUAGES.get(Path(file).suffix.lower())):
        raise BadInput("The name after --sealed-tests must end in .py or .js.")
    return SealedTests(read_text(file, seals.MAX_BYTES), language)


def _given(options: dict[str, Any], name: str, parse: Callable[[str], Any]) -> Any:
    if not options[name]:
        raise BadInput(f"Give --{name}.")
    try:
        return parse(options[name])
    except (UnitError, BriefError) as error:
        raise BadInput(f"--{name}: {error}") from None


def _review(plan: BatchPlan, batch: Batch) -> Iterator[str]:
    count = len(plan.postings)
    if plan.first:
        yield "The first brief:\n"
        yield from (f"  | {line}" for line in instructions(plan.postings[0].brief).splitlines())
        yield f"\n{plan.first.description}"
    yield from (f"Row {row} is left out. {why}" for row, why in list(plan.bad_rows.items())[:MOST_LISTED])
    if len(plan.bad_rows) > MOST_LISTED:
        yield f"{len(plan.bad_rows) - MOST_LISTED:,} more rows are left out. --json lists them all."
    yield from (f"Warning: {each}" for each in (*plan.warnings, *(plan.first.warnings if plan.first else ())))
    if plan.already_posted:
        yield f"Already posted: {plan.already_posted:,}."
    if not count:
        yield "There is nothing to post."
        return
    yield f"To post: {count:,} at {usdg(plan.bounty)} each. The total cost is {usdg(plan.cost)}, and gas."
    if (wait := batch.likely_wait(count)) is None:
        yield "The likely wait is not known, as this board has graded no task lately."
        return
    yield f"The likely wait is about {duration(wait, parts=2)}, going by the board's latest tasks."
    if wait > plan.seconds:
        yield "Warning: That is past the time allowed. Late tasks are refunded, and --retry reposts them."
