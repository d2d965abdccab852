"""Other people's programs that we measure against. Each folder is an npm project, installed outside ours."""

import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

from django.conf import settings

SOURCES = Path(__file__).parent
OLDEST_NODE, FETCHED_NODE = (22, 15), "nodejs=24.16.0"


def _home() -> Path:
    return Path(settings.TOOLS_DIR) / "peers"


@cache
def node() -> Path:
    """The Node on PATH if it is new enough, or else conda-forge's."""
    if found := shutil.which("node"):
        version = subprocess.check_output([found, "--print", "process.versions.node"], text=True)
        if tuple(map(int, version.split("."))) >= OLDEST_NODE:
            return Path(found)
    fetched = _home() / "node"
    if not (fetched / "bin" / "node").exists():
        if not shutil.which("micromamba"):
            sys.exit("This benchmark needs Node 22.15 or later, or micromamba to fetch it with.")
        create = ["micromamba", "create", "--yes", "--quiet", "--prefix", fetched, "-c", "conda-forge"]
        subprocess.run([*create, FETCHED_NODE], stdout=sys.stderr, check=True)
    return fetched / "bin" / "node"


def installed(name: str) -> Path:
    """The folder that holds the project and its packages."""
    folder = _home() / name
    shutil.copytree(SOURCES / name, folder, dirs_exist_ok=True)
    wanted, stamp = (folder / "package.json").read_text(), folder / "installed.json"
    if not stamp.exists() or stamp.read_text() != wanted:
        subprocess.run(
            ["npm", "install", "--no-audit", "--no-fund", "--no-update-notifier", "--ignore-scripts"],
            cwd=folder,
            env=os.environ | {"PATH": f"{node().parent}{os.pathsep}{os.environ['PATH']}"},
            stdout=sys.stderr,
            check=True,
        )
        stamp.write_text(wanted)
    return folder
