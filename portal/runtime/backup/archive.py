"""Writing the zip file, and restoring from it."""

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

from portal.runtime.backup import tables

MANIFEST = "manifest.json"
LARGEST_MANIFEST = 1_000_000
CHAIN = "chain.sqlite3"
# What else in the data folder cannot be made again: the secret key, and the practice network.
FILES = ("secret-key", "network.json", "sample-history", CHAIN)


class BackupError(Exception):
    pass


class Manifest(msgspec.Struct):
    columns: dict[str, list[str]]
    rows: dict[str, int]
    files: list[str]


def _add_tables(archive: ZipFile) -> dict[str, int]:
    counts = dict.fromkeys(tables.all_tables(), 0)
    with tables.at_one_moment():
        for name, model in tables.all_tables().items():
            with archive.open(f"tables/{name}.jsonl", "w", force_zip64=True) as member:
                for line in tables.lines_of(model):
                    member.write(line)
                    counts[name] += 1
    return counts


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


def back_up(file: Path) -> Manifest:
    """The file appears whole or not at all, and only this user can read it."""
    with tempfile.TemporaryDirectory(dir=file.parent, prefix=".backup-") as folder:
        draft = Path(folder) / "draft.zip"
        draft.touch(mode=0o600)
        with draft.open("wb") as output:
            with ZipFile(output, "w", ZIP_DEFLATED, compresslevel=1) as archive:
                # The chain goes last: the mirror can catch up with a chain that is ahead of it.
                rows = _add_tables(archive)
                manifest = Manifest(tables.layout(), rows, _add_files(archive, Path(folder)))
                archive.writestr(MANIFEST, msgspec.json.encode(manifest))
            output.flush()
            os.fsync(output.fileno())
        draft.replace(file)
    return manifest


def _manifest(archive: ZipFile) -> Manifest:
    with archive.open(MANIFEST) as member:
        manifest = msgspec.json.decode(member.read(LARGEST_MANIFEST), type=Manifest)
    if manifest.columns != tables.layout():
        raise BackupError("Another version made this backup. Restore it with that version, and then upgrade.")
    return manifest


def _unpack_files(archive: ZipFile, manifest: Manifest, scratch: Path) -> None:
    for name in set(FILES).intersection(manifest.files):
        (scratch / name).touch(mode=0o600)
        with archive.open(f"files/{name}") as member, (scratch / name).open("wb") as copy:
            shutil.copyfileobj(member, copy)
        present = settings.DATA_DIR / name
        if present.exists() and not filecmp.cmp(present, scratch / name, shallow=False):
            raise BackupError(f"{present} would be replaced. Restore into a new folder, with --data.")


def _fill_tables(archive: ZipFile) -> None:
    for name, model in tables.all_tables().items():
        with archive.open(f"tables/{name}.jsonl") as lines:
            try:
                tables.fill(model, lines)
            except DatabaseError as error:
                # The database's own words may quote a row, and a row may be withheld work.
                raise BackupError(f"The database refused a row of {name} ({type(error).__name__}).") from None


def restore(file: Path) -> Manifest:
    """All of it or nothing, and only into a database that holds nothing."""
    try:
        with (
            ZipFile(file) as archive,
            tempfile.TemporaryDirectory(dir=settings.DATA_DIR) as scratch,
            transaction.atomic(),
        ):
            manifest = _manifest(archive)
            if not tables.are_empty():
                raise BackupError(
                    "The database is in use. Restore into a new one, with --data or DATABASE_URL."
                )
            _unpack_files(archive, manifest, Path(scratch))
            _fill_tables(archive)
            for unpacked in Path(scratch).iterdir():
                unpacked.replace(settings.DATA_DIR / unpacked.name)
    except (BadZipFile, EOFError, KeyError, RecursionError, ValueError, ValidationError, zlib.error):
        raise BackupError(f"{file} is not a backup, or is damaged.") from None
    return manifest
