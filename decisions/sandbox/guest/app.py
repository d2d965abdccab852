"""The harness inside the WebAssembly interpreter. The portal never imports it.

Delivered code shares this interpreter and may patch anything in it, this module included. So the verdict
rests on nothing that can be patched: the code and the checks are compiled into one code object before either
runs, and `run` returns a constant True only when that code object returns.
"""

import ast
import linecache
import sys
import traceback
import types

import interpreter

FILE = "<result>"


class WitWorld:
    def run(self, code: str, checks: str | None) -> tuple[bool, str]:
        main = interpreter.start()
        try:
            program = _compile(code, checks or "")
        except Exception as error:
            return False, _describe(error)
        if checks is None:
            return _run_alone(program, main)
        sys.addaudithook(_make_guard())
        try:
            exec(program, main.__dict__)
        except BaseException as error:
            return False, _describe(error)
        return True, ""

    def lint(self, checks: str) -> str:
        try:
            _compile("", checks)
        except Exception as error:
            return _describe(error)
        return ""


def _run_alone(program: types.CodeType, main: types.ModuleType) -> tuple[bool, str]:
    try:
        exec(program, main.__dict__)
    except BaseException as error:
        if not (isinstance(error, SystemExit) and error.code in (None, 0)):
            return False, _describe(error)
    return True, ""


def _compile(code: str, checks: str) -> types.CodeType:
    # Parsed apart, so that an open string or bracket at the end of the code cannot swallow the checks.
    delivered = ast.parse(code, FILE).body
    appended = ast.increment_lineno(ast.parse(checks, "<checks>"), code.count("\n")).body
    _turn_last_exit_into_assert(appended)
    futures = [node for node in appended if isinstance(node, ast.ImportFrom) and node.module == "__future__"]
    start = 1 if delivered and ast.get_docstring(ast.Module(delivered, [])) is not None else 0
    body = [*delivered[:start], *futures, *delivered[start:], *(n for n in appended if n not in futures)]
    source = code + checks
    linecache.cache[FILE] = (len(source), None, [line + "\n" for line in source.split("\n")], FILE)
    return compile(ast.fix_missing_locations(ast.Module(body, [])), FILE, "exec", dont_inherit=True)


def _turn_last_exit_into_assert(body: list[ast.stmt]) -> None:
    """Checks that end in `sys.exit(status)` have run to their end, unlike code that exits before they do."""
    match body[-1:]:
        case [ast.If() as branch]:
            _turn_last_exit_into_assert(branch.body)
            _turn_last_exit_into_assert(branch.orelse)
        case [ast.Expr(ast.Call() as call) | ast.Raise(ast.Call() as call)]:
            if ast.unparse(call.func) in ("sys.exit", "exit", "quit", "SystemExit") and len(call.args) < 2:
                status = call.args[0] if call.args else ast.Constant(0)
                body[-1] = ast.copy_location(ast.Assert(ast.UnaryOp(ast.Not(), status), None), call)


def _make_guard():
    # A tracer can jump over the checks, and forged bytecode can write to memory. Nothing but the
    # interpreter holds this function, and the `gc` calls that could find it are refused too.
    def guard(event, arguments):
        if event in {
            "sys.settrace",
            "sys.setprofile",
            "sys.monitoring.register_callback",
            "code.__new__",
            "marshal.load",
            "marshal.loads",
            "gc.get_objects",
            "gc.get_referents",
            "gc.get_referrers",
        }:
            raise PermissionError(f"{event} is not available in a run with checks")

    # A function's first instruction, RESUME, lets a pending garbage collection run, whose callbacks could
    # rewrite `event` through the frame. With the argument 2 it does not, and nothing later gives way.
    code = guard.__code__.co_code
    guard.__code__ = guard.__code__.replace(co_code=code[:1] + b"\x02" + code[2:])
    return guard


def _describe(error: BaseException) -> str:
    text = "".join(traceback.format_exception_only(error)).strip()
    if isinstance(error, SystemExit):
        text += "\nThe program exited before its end."
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == FILE]
    if frames:
        text += f"\nline {frames[-1].lineno}: {frames[-1].line}"
    return text[:10_000].encode(errors="replace").decode()
