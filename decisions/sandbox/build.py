"""Builds the WebAssembly interpreter and compiles its harness, once for each user and version."""

import functools
import hashlib
import json
import platform
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from importlib import resources
from importlib.metadata import version
from pathlib import Path

from django.conf import settings
from filelock import FileLock

from decisions.sandbox.limits import SandboxFailure
from decisions.sandbox.process import python_command

_GUEST = Path(__file__).parent / "guest"
_IMAGE_SOURCES = ("app.py", "sandbox.wit")
_BUILD_SECONDS = 900


def is_built() -> bool:
    """Whether the slow part of the build is done."""
    return _paths()[0].exists()


def ensure_built() -> tuple[str, str]:
    """The paths of the image and the harness. The first call takes a minute, and other callers wait."""
    image, harness = _paths()
    try:
        _make(image, _build_image)
        _make(harness, functools.partial(_compile_harness, image))
    except subprocess.CalledProcessError as error:
        raise SandboxFailure(f"The sandbox could not be built: {error.stderr.strip()[-500:]}") from error
    except (OSError, subprocess.TimeoutExpired) as error:
        raise SandboxFailure(f"The sandbox could not be built: {error}") from error
    return str(image), str(harness)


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


def _paths() -> tuple[Path, Path]:
    folder, (image, harness) = Path(settings.TOOLS_DIR).resolve(), _fingerprints()
    return folder / f"sandbox-{image}.cwasm", folder / f"sandbox-{image}-{harness}.harness"


@functools.cache
def _fingerprints() -> tuple[str, str]:
    tools = [*map(version, ("wasmtime", "componentize-py", "tzdata")), platform.machine()]
    image = " ".join([*tools, *((_GUEST / name).read_text() for name in _IMAGE_SOURCES)])
    return _digest(image), _digest(_harness_sources())


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _harness_sources() -> str:
    sources = {
        f"harness.{path.stem}".removesuffix(".__init__"): path.read_text()
        for path in sorted((_GUEST / "harness").glob("*.py"))
    }
    return json.dumps(sources | {"pytest": (_GUEST / "pytest.py").read_text()})


def _make(target: Path, build: Callable[[Path], None]) -> None:
    """`build` is given an empty folder, and leaves a file named `built` in it."""
    if target.exists():
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(target.with_name("sandbox.lock")):
        if target.exists():
            return
        for left_over in target.parent.glob("sandbox-build-*"):
            shutil.rmtree(left_over, ignore_errors=True)
        with tempfile.TemporaryDirectory(prefix="sandbox-build-", dir=target.parent) as folder:
            build(Path(folder))
            Path(folder, "built").replace(target)


def _build_image(folder: Path) -> None:
    with resources.as_file(resources.files("tzdata") / "zoneinfo") as zones:
        shutil.copytree(zones, folder / "guest" / "zones", ignore=shutil.ignore_patterns("*.*", "__*"))
    for name in _IMAGE_SOURCES:
        shutil.copy(_GUEST / name, folder / "guest")
    componentize = ["-d", "guest/sandbox.wit", "-w", "sandbox", "componentize", "-p", "guest", "app"]
    _run(folder, *python_command("componentize_py", "script"), *componentize, "-o", "sandbox.wasm")
    _run(folder, *python_command("decisions.sandbox.machine", "compile_image"))


def _compile_harness(image: Path, folder: Path) -> None:
    (folder / "sources.json").write_text(_harness_sources())
    _run(folder, *python_command("decisions.sandbox.machine", "compile_harness"), str(image))


def _run(folder: Path, *command: str) -> None:
    # The build ends in a snapshot of memory, so it must not see this process's environment either.
    subprocess.run(
        command, cwd=folder, env={}, check=True, capture_output=True, text=True, timeout=_BUILD_SECONDS
    )
