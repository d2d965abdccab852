from argparse import ArgumentParser
from collections import Counter
from pathlib import Path
from typing import Any

from governance.client.results import fetch_results, write_results
from portal.management.base import BadInput
from portal.management.clients import ClientCommand
from portal.management.tables import read_table


class Command(ClientCommand):
    help = "Write the rows that `post` posted again, with each one's task, status and accepted result."
    _undecided = 0

    def add_arguments(self, parser: ArgumentParser) -> None:
        self.add_portal_option(parser)
        parser.add_argument("--rows", required=True, metavar="FILE", help="the file that `post` was given")
        parser.add_argument("--sheet", default="", metavar="NAME", help="the workbook's sheet")
        parser.add_argument("--out", required=True, metavar="FILE", help="a .csv or .jsonl file to write")
        parser.add_argument("--wait", action="store_true", help="until every task is graded or refunded")
        self.add_json_option(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        file, out = Path(options["rows"]), Path(options["out"])
        if out.suffix.lower() not in (".csv", ".jsonl", ".ndjson"):
            raise BadInput("The name after --out must end in .csv or .jsonl.")
        rows = list(read_table(self, file, options["sheet"]))
        if out.exists() and out.samefile(file):
            raise BadInput("--out would overwrite the rows. Name another file.")
        results = fetch_results(
            self.connect(options), file, rows, wait=options["wait"], progress=self._waiting
        )
        write_results(results, out)
        statuses, texts = Counter(each.status for each in results), sum(bool(each.result) for each in results)
        counts = ", ".join(f"{count:,} {status}" for status, count in statuses.most_common())
        self.report(
            {"out": str(out), "rows": len(results), "results": texts, "statuses": statuses},
            f"Wrote {out}: {counts}. Rows with an accepted result: {texts:,} of {len(results):,}.",
        )

    def _waiting(self, undecided: int) -> None:
        if undecided != self._undecided:
            self._undecided = undecided
            self.show(f"Tasks still to be decided: {undecided:,}.")
