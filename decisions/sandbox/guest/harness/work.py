"""The work's instance: loads the result's blocks as a module, and then answers the checks."""

import asyncio
import builtins
import contextlib
import inspect
import io
import logging
import os
import sys
import textwrap
import types
import warnings

from harness import interpreter
from harness.link import Link, Lost

MODULE = "solution"


def run(blocks: list[str], modules: list[str]) -> str:
    """`modules` are the other names under which the work may import itself."""
    module = interpreter.start(interpreter.Output())
    module.__name__, module.__file__ = MODULE, f"{MODULE}.py"
    for name in (MODULE, *modules):
        sys.modules.setdefault(name, module)
    interpreter.prepare_for("".join(blocks))
    _hide_the_pipes()
    with contextlib.suppress(Lost):
        WorkLink(module, blocks).serve()
    return ""


def _hide_the_pipes() -> None:
    """The link uses the descriptors of standard input and error, which some code names by number."""
    real_open, real_read, real_write = open, os.read, os.write

    def open_file(file, mode="r", *arguments, **options):
        if file not in (0, 1, 2):
            return real_open(file, mode, *arguments, **options)
        stream = (sys.stdin, sys.stdout, sys.stderr)[file]
        return stream.buffer if "b" in mode else stream

    builtins.open = io.open = open_file
    os.read = lambda file, count: real_read(file, count) if file else b""
    os.write = lambda file, data: real_write(1 if file == 2 else file, data)


class WorkLink(Link):
    def __init__(self, module: types.ModuleType, blocks: list[str]) -> None:
        super().__init__()
        self._module, self._blocks = module, blocks
        self._originals: dict[tuple[str, str], object] = {}
        self._in_loop = False

    def do_load(self, _) -> tuple:
        """The module, and for each block None or why it was left out."""
        errors: list[str | None] = []
        for first, count, source in _join_continuations(self._blocks):
            errors += [self._load(source, f"<block {first}>")] * count
        warnings.simplefilter("always")
        warnings.showwarning = lambda message, category, *place: self.ask("warn", str(message), category)
        return self._module, tuple(errors)

    def _load(self, source: str, name: str) -> str | None:
        namespace = vars(self._module)
        before = dict(namespace)
        try:
            exec(interpreter.compile_file(source, name), namespace)
            interpreter.run_threads()
        except BaseException as error:
            if not interpreter.is_clean_exit(error):
                namespace.clear()
                namespace.update(before)
                return interpreter.describe(error)
        return None

    def call(self, function, arguments: tuple, options: tuple):
        if not self._in_loop or asyncio._get_running_loop():
            return function(*arguments, **dict(options))
        # The checks are inside a coroutine, so the work may expect a running loop.
        asyncio._set_running_loop(self.loop)
        try:
            return function(*arguments, **dict(options))
        finally:
            asyncio._set_running_loop(None)

    def do_subclass(self, name, bases, members, options) -> type:
        return types.new_class(name, bases, options, lambda namespace: namespace.update(members))

    def do_source(self, target) -> str:
        return "\n".join(self._blocks) if target is self._module else inspect.getsource(target)

    def do_send_logs(self, _) -> None:
        logging.root.setLevel(logging.NOTSET)
        logging.Logger.handle = lambda _, record: self.ask(
            "log", record.name, record.levelno, record.getMessage()
        )

    def do_repeat(self, module: str, name: str, *arguments) -> None:
        getattr(sys.modules[module], name)(*arguments)

    def do_surround(self, in_loop: bool, *replaced) -> None:
        """Take over what the checks have replaced in their own instance, such as `sys.stdout`."""
        self._in_loop = in_loop
        for (module, name), original in self._originals.items():
            setattr(sys.modules[module], name, original)
        self._originals = {(module, name): getattr(sys.modules[module], name) for module, name, _ in replaced}
        for module, name, value in replaced:
            setattr(sys.modules[module], name, value)


def _join_continuations(blocks: list[str]) -> list[tuple[int, int, str]]:
    """Each source, after its first block's number and its count of blocks. An indented one may go on."""
    joined: list[tuple[int, int, str]] = []
    for number, block in enumerate(blocks, 1):
        indented = block.lstrip("\n")[:1].isspace() and not _compiles(block)
        if indented and joined and _compiles(joined[-1][2] + block):
            first, count, source = joined.pop()
            joined.append((first, count + 1, source + block))
        else:
            joined.append((number, 1, textwrap.dedent(block) if indented else block))
    return joined


def _compiles(source: str) -> bool:
    try:
        compile(source, "", "exec", dont_inherit=True)
    except Exception:
        return False
    return True
