from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings

from portal.management.base import BadInput, PortalCommand
from portal.management.database import ensure_database
from portal.runtime.backup.archive import BackupError, restore
from portal.runtime.supervisor.folder import locked


class Command(PortalCommand):
    help = "Put a backup into a new database, SQLite or PostgreSQL, and into the data folder."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE", help="what `backup` wrote")
        self.add_json_option(parser)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        with locked(settings.DATA_DIR):
            ensure_database()
            try:
                manifest = restore(file)
            except BackupError as error:
                raise BadInput(f"Nothing was restored. {error}") from None
            except OSError as error:
                raise BadInput(f"Nothing was restored from {file}: {error.strerror}.") from None
        self.report(
            {"rows": manifest.rows, "files": manifest.files},
            f"Restored {sum(manifest.rows.values()):,} rows. Start the portal as usual.",
        )
