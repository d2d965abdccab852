"""Calls between the checks' instance and the work's, over a pipe each way.

The two take turns. While one waits for an answer it serves the other's requests, which is how callbacks work.
The work does whatever the checks ask. The checks let the work use what they gave it, and look no further.
"""

import asyncio
import copy
import json
import operator
import sys
import types
import unittest
import warnings
from os import read, write

from harness import handles, interpreter
from harness.wire import Wire

_IN, _OUT = 0, 2
_encode = json.JSONEncoder(check_circular=False, separators=(",", ":")).encode
_decode = json.JSONDecoder().raw_decode
_FUNCTIONS = {
    each.__name__: each
    for each in (iter, len, dir, repr, str, format, hash, copy.copy, copy.deepcopy, operator.getitem)
}
_COMPARISONS = {"eq", "ne", "lt", "le", "gt", "ge"}
_POLL_SECONDS = 0.001


class Lost(BaseException):
    """The other instance has ended, or has sent something that is no message."""


class Link(Wire):
    """The work's end of the link. `ChecksLink` is the other."""

    def __init__(self, trusting: bool = True) -> None:
        super().__init__(trusting)
        handles.link = self
        self.lost = False
        self.messages = self.bytes = 0
        self.loop = asyncio.get_event_loop()
        self._tasks: dict[int, asyncio.Future] = {}
        # JSON carries every integer as digits.
        sys.set_int_max_str_digits(0)

    def ask(self, *request):
        self._send(request)
        return self.serve(request)

    def serve(self, request: tuple = ()):
        """Answer the other instance until it answers `request`."""
        while True:
            operation, *arguments = self._receive()
            if operation == "return":
                return arguments[0]
            if operation == "raise":
                raise self.received_error(request, *arguments)
            try:
                self._send(("return", getattr(self, f"do_{operation}")(*arguments)), tuple(arguments))
            except Lost:
                raise
            except BaseException as error:
                self._send(("raise", error, interpreter.last_line(error)), tuple(arguments))

    def received_error(self, request: tuple, error: BaseException, line: str) -> BaseException:
        return error

    def _send(self, body: tuple, mentioned: tuple = ()) -> None:
        if self.lost:
            raise Lost
        data = _encode(self.pack(body, mentioned)).encode() + b"\n"
        self.messages += 1
        self.bytes += len(data)
        try:
            rest = memoryview(data)
            while rest:
                rest = rest[write(_OUT, rest) :]
        except OSError:
            self.lost = True
            raise Lost from None

    def _receive(self) -> list:
        try:
            chunks = [read(_IN, 4096)]
            while chunks[-1] and not chunks[-1].endswith(b"\n"):
                chunks.append(read(_IN, 65536))
            data = b"".join(chunks)
            self.bytes += len(data)
            message = self.unpack(_decode(data.decode())[0])
            if len(message) < 2 or type(message[0]) is not str:
                raise ValueError("not a message")
        except Exception:
            self.lost = True
            raise Lost from None
        return message

    def do_call(self, function, arguments, *options):
        return function(*arguments, **dict(options))

    def do_method(self, owner, name, instance, arguments, *options):
        if not handles.is_special(name) and name in getattr(instance, "__dict__", ()):
            return self.do_call(getattr(instance, name), arguments, *options)
        method = vars(owner)[name]
        if hasattr(type(method), "__get__"):
            method = method.__get__(instance, type(instance))
        return self.do_call(method, arguments, *options)

    def do_get(self, target, name):
        return getattr(target, name)

    def do_set(self, target, name, value) -> None:
        setattr(target, name, value)

    def do_delete(self, target, name) -> None:
        delattr(target, name)

    def do_apply(self, name, *arguments):
        return _FUNCTIONS[name](*arguments)

    def do_compare(self, name, left, right):
        if name not in _COMPARISONS:
            raise ValueError(name)
        return getattr(type(left), f"__{name}__")(left, right)

    # A coroutine runs as a task on the event loop of its own instance. Whoever awaits it polls.

    def wait_for_number(self, number: int):
        async def coroutine():
            return await self.wait_for(self._objects.get(number, waiting))

        waiting = coroutine()
        return waiting

    async def wait_for(self, awaitable):
        key = self.ask("start", awaitable)
        while True:
            done, value = self.ask("poll", key)
            if done:
                return value
            try:
                await asyncio.sleep(0 if value else _POLL_SECONDS)
            except asyncio.CancelledError:
                self.ask("cancel", key)

    def do_start(self, awaitable) -> int:
        task = asyncio.ensure_future(awaitable, loop=asyncio._get_running_loop() or self.loop)
        self._tasks[id(task)] = task
        return id(task)

    def do_cancel(self, key: int) -> None:
        self._tasks[key].cancel()

    def do_poll(self, key: int) -> tuple[bool, object]:
        """Whether the task is done; then its result, or else whether it has more to do at once."""
        task = self._tasks[key]
        if not task.done():
            self.do_turn(None)
        return (True, task.result()) if task.done() else (False, bool(task.get_loop()._ready))

    def do_turn(self, _) -> None:
        """Run what is ready on this instance's own loop, unless a loop is running already."""
        if asyncio._get_running_loop() is None:
            self.loop.call_soon(self.loop.stop)
            self.loop.run_forever()


_READABLE = {
    *("__name__", "__qualname__", "__doc__", "__module__", "__annotations__", "__wrapped__"),
    *("__defaults__", "__kwdefaults__", "__dataclass_fields__", "__match_args__", "_field_type"),
}
_SIGNATURE = ("co_name", "co_flags", "co_argcount", "co_posonlyargcount", "co_kwonlyargcount", "co_varnames")


class ChecksLink(Link):
    """The checks' end, which trusts nothing that arrives."""

    def __init__(self) -> None:
        super().__init__(trusting=False)
        # Each error that the work raised, with the line that raised it.
        self.raised: dict[int, str] = {}
        self._given_classes: set[int] = set()

    def received_error(self, request: tuple, error: BaseException, line: str) -> BaseException:
        if not isinstance(error, BaseException):
            self.lost = True
            return Lost()
        iterating = request[:1] == ("method",) and request[2] in ("__next__", "send", "throw")
        if isinstance(error, StopIteration) and not iterating:
            # It would quietly end a `map` or a `zip` of the checks, and skip the cases that were left.
            error = RuntimeError("the work raised StopIteration")
        self.raised = {id(error): str(line)}
        return error

    def give_classes(self, arguments: tuple) -> None:
        """A class of the checks' own that is passed to the work, as to a decorator, may be changed by it."""
        self._given_classes.update(
            id(each) for each in arguments if isinstance(each, type) and each.__module__ == "__main__"
        )

    def _allow(self, target, name: str) -> None:
        kind = target if isinstance(target, type) else type(target)
        private = name.startswith("_") and (handles.is_special(name) or kind.__module__ != "__main__")
        if type(name) is not str or private or issubclass(kind, unittest.TestCase | unittest.TestResult):
            raise AttributeError(f"the work cannot reach {name!r} of an object of the checks")

    def _allow_change(self, target, name: str) -> None:
        if id(target) not in self._given_classes:
            self._allow(target, "__class__" if isinstance(target, type) else name)

    def do_get(self, target, name):
        if name == "__code__":
            return types.SimpleNamespace(**{each: getattr(target.__code__, each) for each in _SIGNATURE})
        if name == "__dict__":
            self._allow(target, "fields")
            own = type(target).__module__ == "__main__"
            return {key: each for key, each in vars(target).items() if own or not key.startswith("_")}
        if name not in _READABLE and not (name == "__init__" and id(target) in self._given_classes):
            self._allow(target, name)
        return getattr(target, name)

    def do_set(self, target, name, value) -> None:
        self._allow_change(target, name)
        setattr(target, name, value)

    def do_delete(self, target, name) -> None:
        self._allow_change(target, name)
        delattr(target, name)

    def do_method(self, owner, name, instance, arguments, *options):
        if name not in handles.SPECIAL_METHODS:
            self._allow(instance, name)
        if not isinstance(owner, type) or self.is_named(owner) or owner not in type(instance).__mro__:
            raise TypeError("not a method of that object")
        return super().do_method(owner, name, instance, arguments, *options)

    def do_warn(self, message, category) -> None:
        warnings.warn(str(message), category, stacklevel=1)
