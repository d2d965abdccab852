"""What the checks see of the work: its names, its module, and the surroundings that the two share."""

import ast
import asyncio
import builtins
import importlib
import inspect
import json
import operator
import random
import re
import sys
import time
import types
from os import write
from time import perf_counter

from harness import handles
from harness.guard import GuardedLink

# When the checks replace one of these, as `redirect_stdout` and `mock.patch` do, the work's is replaced too.
_SHARED = {
    sys: ("stdin", "stdout", "stderr", "argv"),
    builtins: ("input", "print", "open"),
    time: ("time", "monotonic", "perf_counter", "sleep"),
    random: ("random", "randint", "randrange", "choice", "uniform", "shuffle"),
}
_PLACES = [(module.__name__, name) for module, names in _SHARED.items() for name in names]
_GETTERS = [(operator.attrgetter(*names), module) for module, names in _SHARED.items()]
_REFLECTION = {"globals", "locals", "vars", "dir"}
# What the host allows for crossing, on top of the work's own time. A bare call takes about 0.1 ms.
_SECONDS_A_CALL, _SECONDS_A_BYTE = 0.0005, 0.000_001
_TURN_SECONDS = 0.002
# Checks that time the work do not see the time spent crossing. Until there has been this much of it their
# clocks stay true, so that they can be compared with the work's.
_UNNOTICED_SECONDS = 0.1
_CLOCKS = ("time", "monotonic", "perf_counter", "process_time")


def report(**event) -> None:
    """Tell the host. Only the checks' instance has this channel."""
    data = json.dumps(event).encode() + b"\n"
    while data:
        data = data[write(1, data) :]


def _surroundings() -> list[tuple]:
    return [get(module) for get, module in _GETTERS]


class Work(GuardedLink):
    """The work, as the checks call it."""

    def __init__(self, timed: bool) -> None:
        super().__init__()
        self.touched = False
        # The seconds of crossing that the checks' clocks leave out.
        self._timed, self._unseen = timed, 0.0
        for name in _CLOCKS if timed else ():
            setattr(time, name, lambda real=getattr(time, name): real() - self._unseen)  # noqa: B008
        self._usual = self._shared = _surroundings()
        self._running_loop = None
        self._reported = 0.0

    def load(self) -> tuple:
        self.module, errors = self.ask("load", None)
        return errors

    def touch(self) -> None:
        if not self.touched:
            self.touched = True
            report(touched=True)

    def ask(self, *request):
        now, loop = _surroundings(), asyncio._get_running_loop()
        if now != self._shared or loop is not self._running_loop:
            self._surround(now, loop)
        crossing = self._crossing()
        if crossing > self._reported + 0.05:
            self._reported = crossing
            report(crossing=crossing)
        if not self._timed:
            return super().ask(*request)
        started, unseen = perf_counter(), self._unseen
        try:
            return super().ask(*request)
        finally:
            if self._crossing() > _UNNOTICED_SECONDS:
                self._unseen = unseen + min(perf_counter() - started, self._crossing() - crossing)

    def _crossing(self) -> float:
        return self.messages * _SECONDS_A_CALL + self.bytes * _SECONDS_A_BYTE

    def _surround(self, now: list[tuple], loop) -> None:
        if loop is not None and loop is not self._running_loop:
            loop.call_later(_TURN_SECONDS, self._turn, loop)
        self._shared, self._running_loop = now, loop
        places = zip(_PLACES, sum(now, ()), sum(self._usual, ()), strict=True)
        replaced = [(*place, value) for place, value, usual in places if value is not usual]
        super().ask("surround", loop is not None, *replaced)

    def _turn(self, loop) -> None:
        """While the checks' event loop runs, so does the work's."""
        self.ask("turn", None)
        loop.call_later(_TURN_SECONDS, self._turn, loop)

    def get(self, name: str):
        self.touch()
        return self.ask("get", self.module, name)


class _Names(dict):
    """The checks' built-ins. A name that neither they nor the checks define is looked up in the work."""

    def __init__(self, work: Work) -> None:
        self._work, self._found = work, {}

    def __missing__(self, name: str):
        if name in vars(builtins):
            return vars(builtins)[name]
        self._work.touch()
        if name in self._found:
            return self._found[name]
        try:
            value = self._work.get(name)
        except AttributeError:
            raise KeyError(name) from None
        if callable(value):
            self._found[name] = value
        return value


def _solution(work: Work, name: str) -> types.ModuleType:
    class Solution(types.ModuleType):
        def __getattr__(self, name):
            # A star import takes nothing, as it could replace a name of the checks. Bare names still work.
            if name == "__all__":
                return []
            if handles.is_special(name):
                raise AttributeError(name)
            return work.get(name)

        def __setattr__(self, name, value):
            work.touch()
            setattr(work.module, name, value)

        def __delattr__(self, name):
            delattr(work.module, name)

        def __dir__(self):
            work.touch()
            return dir(work.module)

    return Solution(name)


def connect(main: types.ModuleType, work: Work, tree: ast.Module, source: str, modules: list[str]) -> None:
    """Let the checks, whose module is `main`, reach the work by bare name and by import."""
    names = main.__builtins__ = _Names(work)
    names["__import__"], names["__build_class__"] = __import__, builtins.__build_class__
    for name in modules:
        sys.modules.setdefault(name, _solution(work, name))
    names.update(_modules_not_imported(tree))
    words = {word for word in re.findall(r"\w+", source) if not handles.is_special(word)}

    def from_main(name: str):
        if name not in words:
            raise AttributeError(name)
        return work.get(name)

    main.__getattr__ = from_main
    if any(isinstance(node, ast.Name) and node.id in _REFLECTION for node in ast.walk(tree)):
        work.touch()
        for name in words.intersection(dir(work.module)) - vars(builtins).keys() - names.keys():
            setattr(main, name, work.get(name))
    real_source = inspect.getsource

    def source_of(target) -> str:
        target = work.module if any(target is sys.modules[name] for name in modules) else target
        is_the_works = handles.is_handle(target) or isinstance(target, handles.MirrorClass)
        if not is_the_works:
            return real_source(target)
        work.touch()
        return work.ask("source", target)

    inspect.getsource = source_of
    if words & {"logging", "assertLogs", "assertNoLogs"}:
        work.ask("send_logs", None)
    _repeat_in_the_work(work, random, "seed")
    _repeat_in_the_work(work, sys, "setrecursionlimit")


def _repeat_in_the_work(work: Work, module: types.ModuleType, name: str) -> None:
    real = getattr(module, name)

    def both(*arguments, **options) -> None:
        real(*arguments, **options)
        work.ask("repeat", module.__name__, name, *arguments, *options.values())

    setattr(module, name, both)


def _modules_not_imported(tree: ast.Module) -> dict[str, types.ModuleType]:
    """Checks may write `math.isclose` and count on the work to import `math`. They get their own."""
    uses = {
        (node.value.id, node.attr)
        for node in ast.walk(tree)
        if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name)
    }
    return {
        name: importlib.import_module(name)
        for name, attribute in uses
        if name == "pytest" or (name in sys.stdlib_module_names and hasattr(sys.modules.get(name), attribute))
    }
