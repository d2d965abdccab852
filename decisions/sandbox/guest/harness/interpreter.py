"""Makes the WebAssembly interpreter behave like an ordinary Python that has just started."""

import ast
import asyncio
import concurrent.futures
import csv
import functools
import io
import itertools
import linecache
import os
import random
import site
import sys
import threading
import traceback
import types
import unittest
import zoneinfo
from os import write as _write
from pathlib import Path
from sys import setrecursionlimit as _set_recursion_limit
from time import monotonic, sleep

# Past the most that the host keeps, printing stays inside the interpreter and so stays fast.
_OUTPUT_BYTES = 20_000
_WASM_MAXSIZE = sys.maxsize
# The build puts this folder here. It is read while the image is made, since a run has no files.
_ZONES = Path(__file__).with_name("zones")
_TIME_ZONES = {
    str(path.relative_to(_ZONES)): path.read_bytes() for path in _ZONES.rglob("*") if path.is_file()
}


class Output(io.RawIOBase):
    """Standard output, of which the host is given the first `room` bytes."""

    def __init__(self, room: int = _OUTPUT_BYTES) -> None:
        self._room = room

    def writable(self) -> bool:
        return True

    def write(self, data) -> int:
        kept = bytes(data[: self._room])
        self._room -= len(kept)
        while kept:
            kept = kept[_write(1, kept) :]
        return len(data)


class Loop(asyncio.BaseEventLoop):
    """The stock loop wakes itself through a socket pair. With no sockets or threads, it only has to sleep."""

    def __init__(self) -> None:
        super().__init__()
        self._selector = self

    def select(self, timeout: float | None) -> tuple[()]:
        if timeout is None:
            raise RuntimeError("every task is waiting, and nothing can wake one")
        if timeout > 0:
            sleep(timeout)
        return ()

    def _process_events(self, events: object) -> None:
        pass

    def _write_to_self(self) -> None:
        pass

    async def shutdown_default_executor(self, timeout=None) -> None:
        pass


class _TestProgram(unittest.TestProgram):
    """Exits only when a test fails, so that what follows `unittest.main()` still runs."""

    def runTests(self) -> None:
        try:
            super().runTests()
        except SystemExit:
            if not self.result.wasSuccessful():
                raise


# WebAssembly has no threads. One that is started waits here, and runs to its end when its starter waits.
_started: list[threading.Thread] = []
_running: list[threading.Thread] = []


class _Stuck(BaseException):
    """Ends a thread that waits for something that no other thread is left to do."""


def _start_thread(thread: threading.Thread) -> None:
    thread._started.set()
    _started.append(thread)


def _run_thread(thread: threading.Thread) -> None:
    _started.remove(thread)
    _running.append(thread)
    try:
        thread.run()
    except (_Stuck, SystemExit):
        pass
    except Exception:
        traceback.print_exc()
    finally:
        _running.pop()


def _join_thread(thread: threading.Thread, timeout: float | None = None) -> None:
    if thread in _started:
        _run_thread(thread)


def run_threads() -> None:
    while waiting := [thread for thread in _started if not thread.daemon]:
        _run_thread(waiting[0])


class _Waiter:
    """The lock on which a `Condition`, and so an `Event` or a `Queue`, waits to be notified."""

    held = False

    def acquire(self, blocking: bool = True, timeout: float = -1) -> bool:
        deadline = monotonic() + timeout
        while blocking and self.held and _started:
            _run_thread(_started[0])
        if not self.held:
            self.held = True
            return True
        if blocking and timeout < 0:
            raise _Stuck if _running else RuntimeError("every thread is waiting, and nothing can wake one")
        sleep(max(0, deadline - monotonic()))
        return False

    def release(self) -> None:
        self.held = False


def _submit(executor, function, /, *arguments, **options) -> concurrent.futures.Future:
    future = concurrent.futures.Future()
    try:
        future.set_result(function(*arguments, **options))
    except Exception as error:
        future.set_exception(error)
    return future


def _imitate_threads() -> None:
    threading.Thread.start, threading.Thread.join = _start_thread, _join_thread
    threading.Thread.is_alive = lambda thread: thread in _started or thread in _running
    threading.stack_size = lambda size=0: 0
    threading._allocate_lock = _Waiter
    concurrent.futures.ThreadPoolExecutor.submit = _submit


def _imitate_64_bits() -> None:
    """Code uses `sys.maxsize` for infinity, and passes it to these two to mean no limit."""
    sys.maxsize = 2**63 - 1

    def narrowed(function):
        return lambda *arguments: function(
            *(min(each, _WASM_MAXSIZE) if type(each) is int else each for each in arguments)
        )

    csv.field_size_limit, itertools.islice = narrowed(csv.field_size_limit), narrowed(itertools.islice)


def _python_cache(function, maxsize, typed, CacheInfo):
    """`functools.lru_cache` in Python. The one in C fills WebAssembly's stack at a depth of about 2,000."""
    cache, counts = {}, [0, 0]

    def wrapper(*arguments, **options):
        key = functools._make_key(arguments, options, typed) if options or typed else arguments
        counts[key not in cache] += 1
        cache[key] = value = cache.pop(key) if key in cache else function(*arguments, **options)
        if maxsize is not None and len(cache) > maxsize:
            del cache[next(iter(cache))]
        return value

    def clear() -> None:
        cache.clear()
        counts[:] = 0, 0

    wrapper.cache_clear, wrapper.cache_info = clear, lambda: CacheInfo(*counts, maxsize, len(cache))
    return wrapper


def prepare_for(source: str) -> None:
    """Code that raises the recursion limit means to go deep, so it gets the slower cache that can."""
    if "setrecursionlimit" in source:
        functools._lru_cache_wrapper = _python_cache
        # That cache adds a frame to each level.
        sys.setrecursionlimit = lambda limit: _set_recursion_limit(min(2 * limit, _WASM_MAXSIZE))


def _load_time_zone(key: str) -> io.BytesIO:
    if key not in _TIME_ZONES:
        raise zoneinfo.ZoneInfoNotFoundError(f"No time zone found with key {key}")
    return io.BytesIO(_TIME_ZONES[key])


def start(output: Output) -> types.ModuleType:
    """Undo what the build froze in, supply what WebAssembly lacks, and return an empty `__main__`."""
    random.seed()
    os.environ.clear()
    site.setquit()
    sys.argv = ["main.py"]
    sys.stdin = sys.__stdin__ = io.TextIOWrapper(io.BytesIO(), "utf-8")
    sys.stdout = sys.__stdout__ = io.TextIOWrapper(output, "utf-8", "backslashreplace", write_through=True)
    sys.stderr = sys.__stderr__ = sys.stdout
    unittest.main = _TestProgram
    asyncio.new_event_loop = asyncio.events.new_event_loop = Loop
    asyncio.events._set_running_loop(None)
    asyncio.set_event_loop(Loop())
    zoneinfo._common.load_tzdata, zoneinfo.available_timezones = _load_time_zone, lambda: set(_TIME_ZONES)
    _imitate_threads()
    _imitate_64_bits()
    # The image's entry point has a name that work may want for itself.
    del sys.modules["app"]
    main = sys.modules["__main__"] = types.ModuleType("__main__")
    main.__file__ = "main.py"
    return main


def parse_file(source: str, name: str) -> ast.Module:
    """Also keeps the source, for tracebacks and `inspect`."""
    linecache.cache[name] = (len(source), None, [line + "\n" for line in source.split("\n")], name)
    return ast.parse(source, name)


def compile_file(source: str, name: str) -> types.CodeType:
    return compile(parse_file(source, name), name, "exec", dont_inherit=True)


def is_clean_exit(error: BaseException) -> bool:
    return isinstance(error, SystemExit) and error.code in (None, 0)


def last_line(error: BaseException) -> str:
    """The last line of the result or the checks that the error passed through."""
    for frame, number in reversed(list(traceback.walk_tb(error.__traceback__))):
        name = frame.f_code.co_filename
        if name.startswith(("<result", "<block", "<checks")):
            place = "" if name == "<result>" else f"{name.strip('<>')}, "
            return f"{place}line {number}: {linecache.getline(name, number).strip()}"
    return ""


def describe(error: BaseException) -> str:
    """The exception and where it was raised, as text that can be stored."""
    try:
        text = "".join(traceback.format_exception_only(error)).strip()
    except BaseException:
        text = type(error).__name__
    lines = text[:700], last_line(error)[:300]
    return "\n".join(filter(None, lines)).encode(errors="replace").decode()
