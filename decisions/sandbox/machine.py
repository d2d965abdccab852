"""CPython on wasmtime. Imported only by the sandbox's own processes, which hold no keys."""

import codecs
import contextlib
import ctypes
import json
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any

import wasmtime
from wasmtime import _ffi, component

from decisions.sandbox import limits

Send = Callable[..., None]
# How long the work's instance has to end, once the checks' has. After that its process is not used again.
_EXIT_SECONDS = 0.25
# wasmtime's table of output callbacks is not safe to change from two threads at once.
_callbacks = threading.Lock()


def new_engine(cache: str = "") -> wasmtime.Engine:
    config = wasmtime.Config()
    if cache:
        config.cache = cache
    config.max_wasm_stack = limits.STACK_BYTES
    # wasmtime refuses a stack larger than this setting, which its Python package does not offer.
    _ffi.dll.wasmtime_config_async_stack_size_set(config.ptr(), ctypes.c_size_t(2 * limits.STACK_BYTES))
    return wasmtime.Engine(config)


def compile_image() -> None:
    """A build step: turn sandbox.wasm into machine code, which loads in milliseconds."""
    with Path("sandbox.cwasm").open("wb") as file:
        file.write(component.Component.from_file(new_engine(), "sandbox.wasm").serialize())
        file.flush()
        os.fsync(file.fileno())


def in_thread(function: Callable[..., Any], *arguments: Any) -> Future[Any]:
    """Call the function on a thread whose stack has room for WebAssembly's."""
    future: Future[Any] = Future()

    def run() -> None:
        try:
            future.set_result(function(*arguments))
        except BaseException as error:
            future.set_exception(error)

    threading.stack_size(2 * limits.STACK_BYTES)
    threading.Thread(target=run, daemon=True).start()
    return future


class Crash(Exception):
    """The code that was run stopped the interpreter."""


class Machine:
    """Makes instances of the interpreter. Each is new, and is given no folder, network or environment."""

    def __init__(self, image: str) -> None:
        self._engine = new_engine()
        self._component = component.Component.deserialize_file(self._engine, image)
        self._linker = component.Linker(self._engine)
        self._linker.add_wasip2()

    def _call(self, wasi: wasmtime.WasiConfig, request: str) -> Any:
        store = wasmtime.Store(self._engine)
        try:
            store.set_wasi(wasi)
            store.set_limits(memory_size=limits.MEMORY_BYTES)
            function = self._linker.instantiate(store, self._component).get_func(store, "run")
            assert function is not None
            try:
                return function(store, request)
            except wasmtime.WasmtimeError as error:
                raise Crash(crash_cause(error)) from None
        finally:
            with _callbacks:
                store.close()

    def run_program(self, request: dict[str, Any], send: Send) -> None:
        """Run code alone, in one instance. All that it can report is its own error."""
        wasi = wasmtime.WasiConfig()
        wasi.stdout_custom = wasi.stderr_custom = _output(send)
        try:
            error = self._start(wasi, "program", request).result()
        except Crash as crash:
            error = str(crash)
        send(finished=True, failure={"error": error[: limits.ERROR_CHARACTERS]} if error else None)

    def run_checks(self, request: dict[str, Any], send: Send) -> None:
        """Run the work in one instance and the checks in another, with a pipe each way between them."""
        work_wasi, checks_wasi = wasmtime.WasiConfig(), wasmtime.WasiConfig()
        work_wasi.stdout_custom, checks_wasi.stdout_custom = _output(send), _events(send)
        for writer, reader in ((work_wasi, checks_wasi), (checks_wasi, work_wasi)):
            read_end, write_end = os.pipe()
            writer.stderr_file, reader.stdin_file = f"/dev/fd/{write_end}", f"/dev/fd/{read_end}"
            os.close(read_end)
            os.close(write_end)
        # The work's instance is never given the checks.
        work = self._start(work_wasi, "work", request["work"])
        checks = self._start(checks_wasi, "checks", request["checks"])
        try:
            forward(checks.result(), send)
        except Crash as crash:
            send(failure={"error": str(crash)})
        try:
            work.result(_EXIT_SECONDS)
        except Crash as crash:
            send(crash=str(crash))
        except TimeoutError:
            send(busy=True)

    def _start(self, wasi: wasmtime.WasiConfig, role: str, request: dict[str, Any]) -> Future[Any]:
        return in_thread(self._call, wasi, json.dumps({"role": role, **request}))


def forward(line: str | bytes, send: Send) -> None:
    """Pass on an event from the checks' harness. The checks can write to its channel, so junk is dropped."""
    with contextlib.suppress(ValueError, AttributeError, RecursionError):
        if len(line) <= limits.EVENT_BYTES:
            send(**{name: value for name, value in json.loads(line).items() if name != "done"})


def _output(send: Send) -> Callable[[bytes], None]:
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    room = limits.OUTPUT_CHARACTERS

    def write(data: bytes) -> None:
        nonlocal room
        if room and (text := decoder.decode(data)[:room]):
            room -= len(text)
            send(output=text)

    return write


def _events(send: Send) -> Callable[[bytes], None]:
    unfinished = b""

    def write(data: bytes) -> None:
        nonlocal unfinished
        *lines, unfinished = (unfinished[-limits.EVENT_BYTES :] + data).split(b"\n")
        for line in lines:
            forward(line, send)

    return write


def crash_cause(error: Exception) -> str:
    if isinstance(error, wasmtime.ExitTrap):
        return "The program exited before its end."
    if "call stack exhausted" in str(error):
        return "The stack is exhausted, as by endless recursion."
    return "The program crashed the interpreter."
