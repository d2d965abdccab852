"""The checks' instance: runs the checks from top to bottom, and then every test that they only define."""

import __future__

import ast
import asyncio
import doctest
import functools
import inspect
import json
import re
import reprlib
import sys
import textwrap
import types
import unittest

import pytest

from harness import handles, interpreter, scope
from harness.link import Lost
from harness.scope import report

FILE = "<checks>"
_TEST_CHARACTERS = 2_000
_DEFINITIONS = ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef
# A later statement can do without one of these, so sealed tests go on after it fails.
_INDEPENDENT = ast.Assert, ast.Expr, ast.For, ast.While, ast.With, ast.Try, ast.If, ast.ImportFrom
_LOST = "The work stopped its interpreter."


def run(source: str, modules: list[str], every_test: bool, timed: bool) -> str:
    """`modules` are the names under which the checks may import the work. `timed` checks read a clock."""
    main = interpreter.start(interpreter.Output(room=0))
    work = scope.Work(timed)
    try:
        Run(main, work, source, every_test).run(modules)
    except Stop:
        pass
    except Lost:
        report(failure={"error": _LOST, "touched": True})
    except Exception as error:
        return json.dumps({"bug": type(error).__name__})
    return json.dumps({"finished": True})


class Stop(BaseException):
    """The outcome is known, so nothing more is run."""


class Run:
    def __init__(self, main: types.ModuleType, work: scope.Work, source: str, every_test: bool) -> None:
        self._main, self._work, self._source, self._every_test = main, work, source, every_test
        self._failed = False
        # The tests that the checks define, and those that they have already run themselves.
        self._tests: dict[object, str] = {}
        self._done: set[object] = set()

    def run(self, modules: list[str]) -> None:
        tree, statements = self._compile()
        self._load()
        scope.connect(self._main, self._work, tree, self._source, modules)
        self._listen()
        for node, code in statements:
            if not self._run_statement(node, code):
                break
        self._collect()
        for test, name in list(self._tests.items()):
            self._run_test(test, name)
        if ">>>" in self._source:
            self._attempt(self._source, self._run_doctests, not statements)
        if self._work.lost:
            raise Lost

    def _compile(self) -> tuple[ast.Module, list]:
        source = self._source if self._source.lstrip("\n")[:1].strip() else textwrap.dedent(self._source)
        try:
            if re.match(r"(?:[^\n]*\n)*? *>>> ", source) and not _parses(source):
                doctest.DocTestParser().parse(source)
                source = ""
            tree = interpreter.parse_file(source, FILE)
            flags = (
                compile(tree, FILE, "exec", dont_inherit=True).co_flags & __future__.annotations.compiler_flag
            )
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            report(failure={"error": interpreter.describe(error), "flaw": "do not compile"})
            raise Stop from None
        if name := _never_called(tree):
            report(flaw=f"define {name}() and never call it")
        self._main.__doc__, self._lines = ast.get_docstring(tree), source.split("\n")
        setattr(self._main, "@differ", _differ)
        for node in ast.walk(tree):
            _explain(node)
        modules = [ast.fix_missing_locations(ast.Module([node], [])) for node in tree.body]
        return tree, [(each.body[0], compile(each, FILE, "exec", flags, True)) for each in modules]

    def _load(self) -> None:
        try:
            errors = [error and str(error)[:1_000] for error in self._work.load()]
        except Exception:
            raise Lost from None
        report(blocks=errors)
        if errors and all(errors):
            report(failure={"error": errors[0], "touched": True})
            raise Stop

    def fail(self, test: str, error: BaseException | str, flaw: str | None = None) -> None:
        if self._work.lost:
            error = _LOST
        elif isinstance(error, BaseException):
            line = self._work.last_error[1] if self._work.last_error[0] == id(error) else ""
            error = "\n".join(filter(None, (interpreter.describe(error), line[:300])))
        self._failed = True
        failure = {"test": test[:_TEST_CHARACTERS], "error": error[:1_000], "touched": self._work.touched}
        report(failure=failure | {"flaw": flaw})
        if self._work.lost or not self._every_test:
            raise Stop

    def _begin(self, test: str) -> None:
        if self._every_test:
            report(testing=test[:_TEST_CHARACTERS])

    def _attempt(self, test: str, function, *arguments) -> bool:
        self._begin(test)
        try:
            function(*arguments)
        except Stop:
            raise
        except BaseException as error:
            self.fail(test, error, "skip a test" if isinstance(error, unittest.SkipTest) else None)
            return False
        return True

    def _run_statement(self, node: ast.stmt, code: types.CodeType) -> bool:
        """Whether to go on to the next."""
        exited = False

        def execute() -> None:
            nonlocal exited
            try:
                exec(code, vars(self._main))
            except SystemExit as error:
                exited = not any(error is each for each in self._work.exits)
                if not (exited and (interpreter.is_clean_exit(error) or self._failed)):
                    raise

        touched = self._work.touched
        passed = self._attempt("\n".join(self._lines[node.lineno - 1 : node.end_lineno]), execute)
        if isinstance(node, ast.ImportFrom):
            # What follows may be at fault itself, though the import of the work has failed.
            self._work.touched = touched
        if isinstance(node, _DEFINITIONS):
            self._collect()
        return not exited and (passed or isinstance(node, _INDEPENDENT))

    def _collect(self) -> None:
        for name, value in list(vars(self._main).items()):
            if isinstance(value, handles.MirrorClass) or handles.is_handle(value):
                continue
            if isinstance(value, type):
                is_test = issubclass(value, unittest.TestCase) or name.startswith("Test")
                if is_test and value.__module__ == "__main__":
                    self._tests.setdefault(value, name)
            elif name.startswith("test") and inspect.isfunction(value) and not hasattr(value, "fixture"):
                self._tests.setdefault(value, name)
                sys.monitoring.set_local_events(
                    0, inspect.unwrap(value).__code__, sys.monitoring.events.PY_RETURN
                )

    def _run_test(self, test, name: str) -> None:
        touched = self._work.touched
        if isinstance(test, type) and issubclass(test, unittest.TestCase):
            cases = unittest.defaultTestLoader.loadTestsFromTestCase(test)
            suite = unittest.TestSuite(case for case in cases if _key(case) not in self._done)
            self._attempt(name, suite.run, unittest.TestResult())
        elif (
            isinstance(test, type)
            or hasattr(test, "marks")
            or inspect.unwrap(test).__code__ not in self._done
        ):
            for function, label, case in pytest.cases(test, vars(self._main)):
                self._attempt(_source_of(function) + label, _call_test, case)
                self._work.touched = touched
        self._work.touched = touched

    def _run_doctests(self, whole: bool) -> None:
        """The checks are a doctest as a `whole`, or hold some in their docstrings."""
        names = vars(self._main)
        if whole:
            tests = [doctest.DocTestParser().get_doctest(self._source, dict(names), "checks", FILE, 0)]
        else:
            own = [
                each for each in names.values() if inspect.isfunction(each) and not handles.is_handle(each)
            ]
            texts = [self._main.__doc__, *(each.__doc__ for each in own if each.__module__ == "__main__")]
            tests = [
                doctest.DocTestParser().get_doctest(text or "", dict(names), "", FILE, 0) for text in texts
            ]
        for test in tests:
            if test.docstring not in self._done:
                doctest.DocTestRunner(verbose=False).run(test)

    def _listen(self) -> None:
        """Hear of every test that does not pass, whoever runs it and whatever they do with the result."""
        events = sys.monitoring.events
        sys.monitoring.use_tool_id(0, "checks")
        sys.monitoring.register_callback(0, events.PY_RETURN, self._returned)
        result, runner = unittest.TestResult, doctest.DocTestRunner
        _before(result, "startTest", self._start_case)
        for name in ("addFailure", "addError"):
            _before(result, name, lambda case, error: self.fail(_source_of_case(case), error[1]))
        _before(
            result,
            "addSubTest",
            lambda case, part, error: error and self.fail(f"{_source_of_case(case)}\n# {part}", error[1]),
        )
        for name in ("addSkip", "addExpectedFailure", "addUnexpectedSuccess"):
            _before(result, name, self._skipped)
        _before(runner, "run", self._start_doctest)
        _before(runner, "report_failure", self._wrong_example)
        _before(
            runner, "report_unexpected_exception", lambda _, t, e, error: self.fail(_example(e), error[1])
        )

    def _returned(self, code: types.CodeType, offset: int, value) -> None:
        if value is not False:
            self._done.add(code)

    def _start_case(self, case: unittest.TestCase) -> None:
        self._done.add(_key(case))
        self._begin(_source_of_case(case) if self._every_test else "")

    def _skipped(self, case, *details) -> None:
        self.fail(_source_of_case(case), f"{case} was skipped or expected to fail.", "skip a test")

    def _start_doctest(self, test: doctest.DocTest, *arguments, **options) -> None:
        self._done.add(test.docstring)
        for example in test.examples:
            if example.options.get(doctest.SKIP):
                self.fail(_example(example), "An example was skipped.", "skip a test")

    def _wrong_example(self, out, test, example: doctest.Example, got: str) -> None:
        self.fail(
            _example(example), f"{example.source.strip()} gave {got.strip()}, not {example.want.strip()}"
        )


def _before(owner: type, name: str, listener) -> None:
    method = getattr(owner, name)

    @functools.wraps(method)
    def heard(self, *arguments, **options):
        listener(*arguments, **options)
        return method(self, *arguments, **options)

    setattr(owner, name, heard)


def _call_test(case) -> None:
    with case as test:
        outcome = test()
        if inspect.iscoroutine(outcome):
            outcome = asyncio.run(outcome)
        if inspect.isgenerator(outcome):
            raise TypeError("a test that yields is never run")
        if outcome is False:
            raise AssertionError("the test returned False")


def _key(case: unittest.TestCase) -> tuple:
    return type(case), case.id()


def _example(example: doctest.Example) -> str:
    return f">>> {example.source}{example.want}".strip()


def _source_of(function) -> str:
    try:
        return textwrap.dedent(inspect.getsource(function)).strip()
    except (OSError, TypeError):
        return getattr(function, "__name__", "")


def _source_of_case(case) -> str:
    return _source_of(getattr(case, getattr(case, "_testMethodName", ""), None)) or str(case)


def _parses(source: str) -> bool:
    try:
        ast.parse(source)
    except SyntaxError:
        return False
    return True


def _never_called(tree: ast.Module) -> str | None:
    """A function that is named like the checks' entry point, and that nothing mentions."""
    mentioned = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    for node in tree.body:
        entry = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and not node.decorator_list
        if entry and re.match("check$|main$|run_", node.name) and node.name not in mentioned:
            return node.name
    return None


def _explain(node: ast.AST) -> None:
    """Give `assert a == b` a message that shows the two values."""
    match node:
        case ast.Assert(ast.Compare(left, [ast.Eq()], [right]) as test, None):
            test.left = ast.NamedExpr(ast.Name("@left", ast.Store()), left)
            test.comparators = [ast.NamedExpr(ast.Name("@right", ast.Store()), right)]
            node.msg = ast.Call(ast.Name("@differ"), [ast.Name("@left"), ast.Name("@right")])


def _differ(left, right) -> str:
    show = reprlib.Repr(maxlist=20, maxtuple=20, maxset=20, maxdict=12, maxstring=200, maxother=200).repr
    return f"{show(left)} != {show(right)}"
