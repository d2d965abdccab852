"""Builds the WebAssembly interpreter, once for each user and version."""

import functools
import hashlib
import platform
import shutil
import subprocess
import tempfile
from importlib.metadata import version
from pathlib import Path

from django.conf import settings
from filelock import FileLock

from decisions.sandbox.limits import SandboxFailure
from decisions.sandbox.process import python_command

_GUEST = Path(__file__).parent / "guest"
_BUILD_SECONDS = 900


@functools.cache
def _fingerprint() -> str:
    sources = [*sorted(_GUEST.glob("*.*")), _GUEST.parent / "machine.py"]
    tools = f"{version('wasmtime')} {version('componentize-py')} {platform.machine()}"
    return hashlib.sha256(b"".join([tools.encode(), *map(Path.read_bytes, sources)])).hexdigest()[:16]


def _compiled() -> Path:
    return Path(settings.TOOLS_DIR).resolve() / f"sandbox-{_fingerprint()}.cwasm"


def is_built() -> bool:
    return _compiled().exists()


def ensure_built() -> Path:
    """The compiled interpreter. The first call takes about a minute, and any other caller waits for it."""
    compiled = _compiled()
    if compiled.exists():
        return compiled
    try:
        compiled.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(compiled.with_name("sandbox.lock")):
            if not compiled.exists():
                _build(compiled)
    except subprocess.CalledProcessError as error:
        raise SandboxFailure(f"The sandbox could not be built: {error.stderr.strip()[-500:]}") from error
    except (OSError, subprocess.TimeoutExpired) as error:
        raise SandboxFailure(f"The sandbox could not be built: {error}") from error
    return compiled


def _build(compiled: Path) -> None:
    for left_over in compiled.parent.glob("sandbox-build-*"):
        shutil.rmtree(left_over, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix="sandbox-build-", dir=compiled.parent) as name:
        folder = Path(name)
        shutil.copytree(_GUEST, folder / "guest", ignore=shutil.ignore_patterns("__pycache__"))
        componentize = ["-d", "guest/sandbox.wit", "-w", "sandbox", "componentize", "-p", "guest", "app"]
        for command in (
            [*python_command("componentize_py", "script"), *componentize, "-o", "sandbox.wasm"],
            python_command("decisions.sandbox.machine", "compile_ahead"),
        ):
            # The build ends in a snapshot of memory, so it must not see this process's environment either.
            subprocess.run(
                command,
                cwd=folder,
                env={},
                check=True,
                capture_output=True,
                text=True,
                timeout=_BUILD_SECONDS,
            )
        (folder / "sandbox.cwasm").replace(compiled)
