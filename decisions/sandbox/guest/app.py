"""The entry point of the WebAssembly image, which is a snapshot of memory after this module's import."""

import contextlib
import gc
import importlib
import json
import pkgutil
import sys
import warnings

from harness import checks, program, work

_ROLES = {"program": program.run, "work": work.run, "checks": checks.run}
_LEFT_OUT = {"__main__", "antigravity", "ensurepip", "idlelib", "test", "this", "tkinter", "turtledemo"}


class WitWorld:
    def run(self, request: str) -> str:
        fields = json.loads(request)
        return _ROLES[fields.pop("role")](**fields)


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
# A collection that visited the whole standard library would copy every page of the image, in every run.
gc.collect()
gc.freeze()
