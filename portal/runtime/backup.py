"""A backup: one zip file that holds an install, and that goes into either kind of database.

`dumpdata` cannot do this. It reads each table at a different moment, cuts times to milliseconds, and loads
only into the schema that it came from.
"""

import filecmp
import os
import shutil
import sqlite3
import tempfile
import zlib
from contextlib import closing
from pathlib import Path
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import msgspec
from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import DatabaseError, transaction

from governance.models import Cursor
from portal.checkout import version
from portal.runtime import database
from portal.runtime.database import DatabaseSchema, Migrations

MANIFEST = "manifest.json"
LARGEST_MANIFEST = 1_000_000
CHAIN = "chain.sqlite3"
# What else in the data folder cannot be made again: the secret key, and the practice network.
FILES = ("secret-key", "network.json", "sample-history", CHAIN)


class BackupError(Exception):
    """A backup cannot be restored. The message is for the operator."""


def _migrations_of_first_release() -> Migrations:
    return {
        "auth": "0012_alter_user_first_name_max_length",
        "contenttypes": "0002_remove_content_type_name",
        **dict.fromkeys(("decisions", "governance", "portal", "sessions"), "0001_initial"),
    }


class Manifest(msgspec.Struct):
    """What a backup holds. Those of the first release name no version or migrations, hence the defaults."""

    columns: dict[str, list[str]]
    rows: dict[str, int]
    files: list[str]
    version: str = "0.1.0"
    migrations: Migrations = msgspec.field(default_factory=_migrations_of_first_release)


def back_up(file: Path) -> Manifest:
    """The file appears whole or not at all, and only this user can read it."""
    with tempfile.TemporaryDirectory(dir=file.parent, prefix=".backup-") as folder:
        draft = Path(folder) / "draft.zip"
        draft.touch(mode=0o600)
        with draft.open("wb") as output:
            with ZipFile(output, "w", ZIP_DEFLATED, compresslevel=1) as archive:
                manifest = _add_tables(archive)
                # The chain goes last: the mirror can catch up with a chain that is ahead of it.
                manifest.files = _add_files(archive, Path(folder))
                archive.writestr(MANIFEST, msgspec.json.encode(manifest))
            output.flush()
            os.fsync(output.fileno())
        draft.replace(file)
    return manifest


def _add_tables(archive: ZipFile) -> Manifest:
    schema = DatabaseSchema()
    manifest = Manifest(columns={}, rows={}, files=[], version=version(), migrations=schema.migrations)
    with database.snapshot():
        for name, model in schema.tables().items():
            manifest.columns[name], manifest.rows[name] = database.columns_of(model), 0
            with archive.open(f"tables/{name}.jsonl", "w", force_zip64=True) as member:
                for line in database.dump(model):
                    member.write(line)
                    manifest.rows[name] += 1
    return manifest


def _add_files(archive: ZipFile, scratch: Path) -> list[str]:
    names = [name for name in FILES if (settings.DATA_DIR / name).exists()]
    for name in names:
        file = settings.DATA_DIR / name
        if name == CHAIN:
            # A plain copy would miss the blocks that are still in its write-ahead log.
            with closing(sqlite3.connect(file)) as live, closing(sqlite3.connect(scratch / name)) as copy:
                live.backup(copy)
            file = scratch / name
        archive.write(file, f"files/{name}")
    return names


def restore(file: Path) -> Manifest:
    """Load all of the backup or nothing, at the schema that made it, and then migrate it."""
    schema = DatabaseSchema()
    if not schema.is_empty():
        raise BackupError("The database is in use. Restore into a new one, with --data or DATABASE_URL.")
    try:
        with ZipFile(file) as archive, tempfile.TemporaryDirectory(dir=settings.DATA_DIR) as scratch:
            with archive.open(MANIFEST) as member:
                manifest = msgspec.json.decode(member.read(LARGEST_MANIFEST), type=Manifest)
            if not schema.knows(manifest.migrations):
                raise BackupError(
                    f"Version {manifest.version} made this backup, with tables that version {version()} does"
                    " not know. Restore it with that version, or a later one."
                )
            _unpack_files(archive, manifest, Path(scratch))
            schema = schema.recreate_at(manifest.migrations)
            with transaction.atomic():
                _load_tables(archive, manifest, schema)
                for unpacked in Path(scratch).iterdir():
                    unpacked.replace(settings.DATA_DIR / unpacked.name)
    except (BadZipFile, EOFError, KeyError, RecursionError, ValueError, ValidationError, zlib.error):
        raise BackupError(f"{file} is not a backup, or is damaged.") from None
    if not schema.is_current:
        database.migrate()
    Cursor.objects.update(is_taking_over=True)
    return manifest


def _unpack_files(archive: ZipFile, manifest: Manifest, scratch: Path) -> None:
    for name in set(FILES).intersection(manifest.files):
        (scratch / name).touch(mode=0o600)
        with archive.open(f"files/{name}") as member, (scratch / name).open("wb") as copy:
            shutil.copyfileobj(member, copy)
        present = settings.DATA_DIR / name
        if present.exists() and not filecmp.cmp(present, scratch / name, shallow=False):
            raise BackupError(f"{present} would be replaced. Restore into a new folder, with --data.")


def _load_tables(archive: ZipFile, manifest: Manifest, schema: DatabaseSchema) -> None:
    tables = schema.tables()
    layout = {name: set(database.columns_of(model)) for name, model in tables.items()}
    if layout != {name: set(columns) for name, columns in manifest.columns.items()}:
        raise BackupError("Its tables are not those of the version that it names.")
    for name, model in tables.items():
        with archive.open(f"tables/{name}.jsonl") as lines:
            try:
                database.load(model, manifest.columns[name], lines)
            except DatabaseError as error:
                # The database's own words may quote a row, and a row may be withheld work.
                raise BackupError(f"The database refused a row of {name} ({type(error).__name__}).") from None
