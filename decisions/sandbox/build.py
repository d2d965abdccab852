"""Builds the WebAssembly image of Python and its harness, once for each user and version."""

import functools
import hashlib
import json
import platform
import shutil
import subprocess
import tempfile
from importlib import resources
from importlib.metadata import version
from pathlib import Path

from django.conf import settings
from filelock import FileLock

from decisions.sandbox.limits import SandboxFailure
from decisions.sandbox.process import python_command

_GUEST = Path(__file__).parent / "guest"
_BUILD_SECONDS = 900


def is_built() -> bool:
    return _image().exists()


def ensure_built() -> Path:
    """The compiled image. The first call takes about a minute, and any other caller waits for it."""
    image = _image()
    if image.exists():
        return image
    try:
        image.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(image.with_name("sandbox.lock")):
            if not image.exists():
                _build(image)
    except subprocess.CalledProcessError as error:
        raise SandboxFailure(f"The sandbox could not be built: {error.stderr.strip()[-500:]}") from error
    except (OSError, subprocess.TimeoutExpired) as error:
        raise SandboxFailure(f"The sandbox could not be built: {error}") from error
    return image


def javascript_cache() -> str:
    """The path of the settings under which wasmtime keeps QuickJS compiled."""
    path = Path(settings.TOOLS_DIR).resolve() / "sandbox-javascript.toml"
    text = f"[cache]\ndirectory = {json.dumps(str(path.with_suffix('')), ensure_ascii=False)}\n"
    try:
        if not path.exists() or path.read_text() != text:
            path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as file:
                file.write(text)
            Path(file.name).replace(path)
    except OSError as error:
        raise SandboxFailure(f"The sandbox could not be built: {error}") from error
    return str(path)


def _image() -> Path:
    return Path(settings.TOOLS_DIR).resolve() / f"sandbox-{_fingerprint()}.cwasm"


@functools.cache
def _fingerprint() -> str:
    sources = sorted([*_GUEST.rglob("*.py"), *_GUEST.glob("*.wit")])
    tools = " ".join([*map(version, ("wasmtime", "componentize-py", "tzdata")), platform.machine()])
    return hashlib.sha256(b"".join([tools.encode(), *map(Path.read_bytes, sources)])).hexdigest()[:16]


def _build(image: Path) -> None:
    for left_over in image.parent.glob("sandbox-build-*"):
        shutil.rmtree(left_over, ignore_errors=True)
    with (
        tempfile.TemporaryDirectory(prefix="sandbox-build-", dir=image.parent) as name,
        resources.as_file(resources.files("tzdata") / "zoneinfo") as zones,
    ):
        folder = Path(name)
        shutil.copytree(_GUEST, folder / "guest", ignore=shutil.ignore_patterns("__pycache__"))
        shutil.copytree(zones, folder / "guest/harness/zones", ignore=shutil.ignore_patterns("*.*", "__*"))
        componentize = ["-d", "guest/sandbox.wit", "-w", "sandbox", "componentize", "-p", "guest", "app"]
        _run(folder, *python_command("componentize_py", "script"), *componentize, "-o", "sandbox.wasm")
        _run(folder, *python_command("decisions.sandbox.machine", "compile_image"))
        (folder / "sandbox.cwasm").replace(image)


def _run(folder: Path, *command: str) -> None:
    # The build ends in a snapshot of memory, so it must not see this process's environment either.
    subprocess.run(
        command, cwd=folder, env={}, check=True, capture_output=True, text=True, timeout=_BUILD_SECONDS
    )
