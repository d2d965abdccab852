"""What is built into the WebAssembly image: the standard library, time zones, and a loader for the harness.

The portal never imports this. The image takes a minute to build, so the harness is compiled apart from it.
"""

import base64
import contextlib
import importlib
import importlib.util
import json
import marshal
import pkgutil
import sys
import warnings
from pathlib import Path

_LEFT_OUT = {"__main__", "antigravity", "ensurepip", "idlelib", "test", "this", "tkinter", "turtledemo"}
_ZONES = Path(__file__).with_name("zones")
TIME_ZONES = {
    str(path.relative_to(_ZONES)): path.read_bytes() for path in _ZONES.rglob("*") if path.is_file()
}


class WitWorld:
    def compile_harness(self, sources: str) -> str:
        modules = {
            name: marshal.dumps(compile(source, f"<{name}>", "exec"))
            for name, source in json.loads(sources).items()
        }
        return base64.b64encode(marshal.dumps(modules)).decode()

    def run(self, harness: str, request: str) -> str:
        sys.meta_path.insert(0, _Importer(marshal.loads(base64.b64decode(harness))))
        return importlib.import_module("harness").answer(request)


class _Importer:
    """Imports the compiled harness's modules from memory."""

    def __init__(self, modules: dict[str, bytes]) -> None:
        self._modules = modules

    def find_spec(self, name, path, target=None):
        if name not in self._modules:
            return None
        return importlib.util.spec_from_loader(name, self, is_package=name == "harness")

    def create_module(self, spec):
        return None

    def exec_module(self, module) -> None:
        exec(marshal.loads(self._modules[module.__name__]), vars(module))


def _import_all(name: str) -> None:
    """A run has no files, so whatever it may import must be imported while the image is built."""
    if name.rpartition(".")[2] in _LEFT_OUT:
        return
    with contextlib.suppress(Exception), warnings.catch_warnings(action="ignore"):
        module = importlib.import_module(name)
        for child in pkgutil.iter_modules(getattr(module, "__path__", ()), f"{name}."):
            _import_all(child.name)


for _name in sorted(sys.stdlib_module_names):
    _import_all(_name)
