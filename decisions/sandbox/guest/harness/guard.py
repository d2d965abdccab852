"""The checks' end of the link, which trusts nothing that arrives.

The work may use what the checks gave it: call a function, read and set an object's fields. It may not look
inside a function, replace a method, or raise an error that would quietly end the checks.
"""

import asyncio
import logging
import types
import unittest
import warnings
from unittest import mock

from harness import handles
from harness.link import Link, Lost

_READABLE = {
    *("__name__", "__qualname__", "__doc__", "__module__", "__annotations__", "__wrapped__"),
    *("__defaults__", "__kwdefaults__", "__dataclass_fields__", "__match_args__", "_field_type"),
}
_SIGNATURE = ("co_name", "co_flags", "co_argcount", "co_posonlyargcount", "co_kwonlyargcount", "co_varnames")


def _is_the_posters(target) -> bool:
    """Whether it is a class that the checks define, or an instance of one."""
    return (target if isinstance(target, type) else type(target)).__module__ == "__main__"


class GuardedLink(Link):
    def __init__(self) -> None:
        super().__init__(trusting=False)
        # The last error that the work raised, with the line that raised it, and every exit of the work's.
        self.last_error: tuple[int, str] = 0, ""
        self.exits: list[SystemExit] = []
        # A class that is passed to the work may be called by it, and changed as by a decorator.
        self._given_classes: set[int] = set()
        # An object with a descriptor of the work's lets that keep things in its `__dict__`.
        self._with_descriptors: set[int] = set()

    def received_error(self, request: tuple, error: BaseException, line: str) -> BaseException:
        if not isinstance(error, BaseException):
            self.lost = True
            return Lost()
        # Out of place, these would end a `map` or a task of the checks as if all its cases had passed.
        iterating = request[0] == "method" and request[2] in ("__next__", "send", "throw")
        cancelled = request[0] == "poll" and request[1] in self._cancelled
        for kind, in_place in ((StopIteration, iterating), (asyncio.CancelledError, cancelled)):
            if isinstance(error, kind) and not in_place:
                error = RuntimeError(f"the work raised {kind.__name__}")
        if isinstance(error, SystemExit):
            self.exits.append(error)
        self.last_error = id(error), str(line)
        return error

    def ask(self, *request):
        match request:
            case ("call", _, arguments, *_):
                self._given_classes.update(id(each) for each in arguments if isinstance(each, type))
            case ("method", _, "__get__" | "__set__" | "__delete__", _, (instance, *_), *_):
                self._with_descriptors.add(id(instance))
        return super().ask(*request)

    def _allow(self, target, name: str = "") -> None:
        kind = target if isinstance(target, type) else type(target)
        private = name.startswith("_") and (handles.is_special(name) or not _is_the_posters(target))
        if (
            not self.is_exported(target)
            or type(name) is not str
            or private
            or issubclass(kind, unittest.TestCase | unittest.TestResult)
            # Each of these reads or sets any attribute that it is given the path of.
            or (issubclass(kind, str) and name.startswith("format"))
            or (issubclass(kind, mock.NonCallableMock) and "mock" in name)
        ):
            raise AttributeError(f"the work cannot reach {name!r} of an object of the checks")

    def _allow_change(self, target, name: str) -> None:
        if id(target) in self._given_classes and _is_the_posters(target):
            return
        self._allow(target, name)
        kind = type(target)
        of_a_mock = issubclass(kind, mock.NonCallableMock) and hasattr(mock.NonCallableMock, name)
        if isinstance(target, type) or of_a_mock or callable(getattr(kind, name, None)):
            raise AttributeError(f"the work cannot replace {name!r} of an object of the checks")

    def do_call(self, function, arguments, *options):
        self._allow(function)
        if isinstance(function, type) and not (
            _is_the_posters(function) or id(function) in self._given_classes
        ):
            raise TypeError("the work cannot call a class that it was not given")
        return function(*arguments, **dict(options))

    def do_get(self, target, name):
        of_a_given_class = (
            name == "__init__" and id(target) in self._given_classes and _is_the_posters(target)
        )
        special = name in _READABLE or name in ("__code__", "__dict__") or of_a_given_class
        self._allow(target, "" if special else name)
        if name == "__code__":
            return types.SimpleNamespace(**{each: getattr(target.__code__, each) for each in _SIGNATURE})
        if name == "__dict__":
            own = _is_the_posters(target)
            if own and id(target) in self._with_descriptors:
                return vars(target)
            return {key: each for key, each in vars(target).items() if own or not key.startswith("_")}
        return getattr(target, name)

    def do_set(self, target, name, value) -> None:
        self._allow_change(target, name)
        setattr(target, name, value)

    def do_delete(self, target, name) -> None:
        self._allow_change(target, name)
        delattr(target, name)

    def do_method(self, owner, name, instance, arguments, *options):
        self._allow(instance, "" if name in handles.SPECIAL_METHODS else name)
        if not self.is_exported(owner) or owner not in type(instance).__mro__:
            raise TypeError("not a method of that object")
        return super().do_method(owner, name, instance, arguments, *options)

    def do_log(self, name, level, message) -> None:
        logging.getLogger(str(name)).log(int(level), "%s", str(message))

    def do_warn(self, message, category) -> None:
        warnings.warn(str(message), category, stacklevel=1)
