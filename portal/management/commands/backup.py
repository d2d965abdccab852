from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from portal.management.base import BadInput, NegativeResult, PortalCommand
from portal.runtime.backup import back_up
from portal.runtime.database import DatabaseSchema


class Command(PortalCommand):
    help = "Write the database, the secret key and any practice chain to one file. The portal may be running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE", help="a new zip file")
        self.add_json_option(parser)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        if file.exists():
            raise BadInput(f"{file} exists, and is never replaced. Choose another name.")
        try:
            # A job that is pointed at the wrong place must not go on making empty backups.
            if DatabaseSchema().is_empty():
                raise BadInput("The database holds nothing. Check --network, --data and DATABASE_URL.")
            manifest = back_up(file)
        except OSError as error:
            raise NegativeResult(f"{file} cannot be written: {error.strerror}.") from None
        self.report(
            {"file": str(file), "version": manifest.version, "rows": manifest.rows, "files": manifest.files},
            f"Wrote {sum(manifest.rows.values()):,} rows to {file}. It holds secrets: keep it private.",
        )
