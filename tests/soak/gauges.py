"""What a running product takes up: memory, open files, disk and rows."""

import re
import sqlite3
from collections import Counter, defaultdict
from contextlib import closing, suppress

import psutil

ROLES = {"gunicorn": "web", "sandbox.server": "sandbox", "workers": "celery", ".py up ": "up"}
DATABASE = "portal.sqlite3"


def _role(process):
    """`other` is what is small or passing, such as a backup."""
    found = re.search(r"gunicorn|sandbox\.server|workers|follow|\.py up ", " ".join(process.cmdline()))
    return ROLES.get(found[0], found[0]) if found else "other"


def _processes(product):
    """Memory is the proportional set size, so pages that processes share count once."""
    totals = defaultdict(Counter)
    for process in (psutil.Process(product.process.pid), *product.descendants()):
        with suppress(psutil.NoSuchProcess):
            times = process.cpu_times()
            totals[_role(process)].update(
                MB=round(process.memory_full_info().pss / 10**6),
                threads=process.num_threads(),
                files=process.num_fds(),
                cpu_seconds=round(times.user + times.system),
            )
    return totals


def _kilobytes(path):
    total = 0
    for file in path.rglob("*") if path.is_dir() else [path]:
        with suppress(FileNotFoundError):
            total += file.stat().st_size if file.is_file() else 0
    return round(total / 1_000)


def _tables(file):
    """Each table that has rows. Its size includes its indexes."""
    with closing(sqlite3.connect(f"file:{file}?mode=ro", uri=True, timeout=30)) as database:
        sizes = database.execute(
            "SELECT tbl_name, sum(pgsize) FROM dbstat JOIN sqlite_schema USING (name)"
            " GROUP BY 1 ORDER BY 2 DESC"
        ).fetchall()
        return {
            name: {"rows": rows, "kB": round(size / 1_000)}
            for name, size in sizes
            if (rows := database.execute(f'SELECT count(*) FROM "{name}"').fetchone()[0])
        }


def read(product):
    paths = (*sorted(product.data.iterdir()), product.folder / "up.log", product.folder / "tmp")
    return {
        "processes": _processes(product),
        "disk_kB": {path.name: _kilobytes(path) for path in paths},
        "tables": _tables(product.data / DATABASE),
    }
