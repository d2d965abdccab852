"""CPython on wasmtime. Imported only by the sandbox's own processes, which hold no keys."""

import codecs
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import wasmtime
from wasmtime import component

from decisions.sandbox import limits


def _engine() -> wasmtime.Engine:
    config = wasmtime.Config()
    config.max_wasm_stack = 2 * 1024 * 1024
    return wasmtime.Engine(config)


def compile_ahead() -> None:
    """Turn sandbox.wasm in the current folder into machine code, which loads in milliseconds."""
    with Path("sandbox.cwasm").open("wb") as file:
        file.write(component.Component.from_file(_engine(), "sandbox.wasm").serialize())
        file.flush()
        os.fsync(file.fileno())


class Crash(Exception):
    """The code that was run stopped the interpreter."""


class Machine:
    def __init__(self, compiled: str) -> None:
        self._engine = _engine()
        self._component = component.Component.deserialize_file(self._engine, compiled)
        self._linker = component.Linker(self._engine)
        self._linker.add_wasip2()

    def call(self, name: str, arguments: list[Any], on_output: Callable[[str], None]) -> Any:
        """Call the harness in a new instance, which is given no folder, network or environment."""
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        room = limits.OUTPUT_CHARACTERS

        def write(data: bytes) -> None:
            nonlocal room
            if room and (text := decoder.decode(data)[:room]):
                room -= len(text)
                on_output(text)

        wasi = wasmtime.WasiConfig()
        wasi.stdout_custom = wasi.stderr_custom = write
        with wasmtime.Store(self._engine) as store:
            store.set_wasi(wasi)
            store.set_limits(memory_size=limits.MEMORY_BYTES)
            function = self._linker.instantiate(store, self._component).get_func(store, name)
            assert function is not None
            try:
                return function(store, *arguments)
            except wasmtime.WasmtimeError as error:
                raise Crash(_cause(error)) from None


def _cause(error: wasmtime.WasmtimeError) -> str:
    if isinstance(error, wasmtime.ExitTrap):
        return "The program exited before its end."
    if "call stack exhausted" in str(error):
        return "RecursionError: the stack is exhausted"
    return "The program crashed the interpreter."
