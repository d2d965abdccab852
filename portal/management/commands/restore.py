from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings

from portal.management.base import BadInput, PortalCommand
from portal.runtime.backup import BackupError, restore
from portal.runtime.supervisor.folder import locked


class Command(PortalCommand):
    help = "Put a backup into a new database, SQLite or PostgreSQL, and bring it up to this version."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE", help="what `backup` wrote")
        self.add_json_option(parser)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        with locked(settings.DATA_DIR):
            try:
                manifest = restore(file)
            except BackupError as error:
                raise BadInput(f"Nothing was restored. {error}") from None
            except OSError as error:
                raise BadInput(f"Nothing was restored from {file}: {error.strerror}.") from None
        self.report(
            {"version": manifest.version, "rows": manifest.rows, "files": manifest.files},
            f"Restored {sum(manifest.rows.values()):,} rows, which version {manifest.version} backed up.",
            "Start the portal as usual.",
        )
