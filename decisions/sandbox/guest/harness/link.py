"""Calls between the checks' instance and the work's, over a pipe each way.

The two take turns. While one waits for an answer it serves the other's requests, which is how callbacks work.
The work does whatever the checks ask. The checks let the work use what they gave it, and look no further.
"""

import asyncio
import copy
import json
import operator
import sys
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
    """The work's end of the link. `guard.GuardedLink` is the other."""

    def __init__(self, trusting: bool = True) -> None:
        super().__init__(trusting)
        handles.link = self
        self.lost = False
        self.messages = self.bytes = 0
        self.loop = asyncio.get_event_loop()
        self._tasks: dict[int, asyncio.Future] = {}
        self._cancelled: set[int] = set()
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

    def call(self, function, arguments: tuple, options: tuple):
        return function(*arguments, **dict(options))

    def do_call(self, function, arguments, *options):
        return self.call(function, arguments, options)

    def do_method(self, owner, name, instance, arguments, *options):
        if not handles.is_special(name) and name in getattr(instance, "__dict__", ()):
            return self.call(getattr(instance, name), arguments, options)
        method = vars(owner)[name]
        if hasattr(type(method), "__get__"):
            method = method.__get__(instance, type(instance))
        return self.call(method, arguments, options)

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
                self._cancelled.add(key)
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
