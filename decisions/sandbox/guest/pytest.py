"""The part of pytest that checks use: `raises`, `approx`, `warns`, `parametrize` and fixtures."""

import cmath
import contextlib
import functools
import inspect
import io
import itertools
import numbers
import re
import types
import unittest
import warnings
from collections.abc import Mapping
from unittest import mock


class Failed(BaseException):
    """Not an `Exception`, so that a test's own `except Exception` cannot swallow it."""


def fail(reason="", pytrace=True):
    raise Failed(reason)


def skip(reason="", **options):
    raise unittest.SkipTest(reason)


xfail = skip


def importorskip(name, *arguments, **options):
    try:
        return __import__(name)
    except ImportError:
        skip(f"{name} cannot be imported")


def main(*arguments, **options) -> int:
    """The tests are run anyway, once the checks have run to their end."""
    return 0


class _Raises:
    def __init__(self, expected, match, check) -> None:
        self._expected, self._match, self._check = expected, match, check

    def __enter__(self):
        return self

    def __exit__(self, kind, error, traceback) -> bool:
        if kind is None:
            fail(f"DID NOT RAISE {self._expected}")
        if not issubclass(kind, self._expected):
            return False
        self.type, self.typename, self.value, self.tb = kind, kind.__name__, error, traceback
        assert self._match is None or self.match(self._match)
        assert self._check is None or self._check(error), "the check of the exception did not hold"
        return True

    def match(self, pattern) -> bool:
        assert re.search(pattern, str(self.value)), f"{str(self.value)!r} does not match {pattern!r}"
        return True

    def errisinstance(self, kind) -> bool:
        return isinstance(self.value, kind)


def raises(expected_exception=BaseException, *call, **options):
    if not call:
        return _Raises(expected_exception, options.get("match"), options.get("check"))
    with _Raises(expected_exception, None, None) as caught:
        call[0](*call[1:], **options)
    return caught


@contextlib.contextmanager
def warns(expected_warning=Warning, *, match=""):
    with warnings.catch_warnings(record=True, action="always") as caught:
        yield caught
    if not any(issubclass(w.category, expected_warning) and re.search(match, str(w.message)) for w in caught):
        fail(f"DID NOT WARN {expected_warning}")


class approx:
    def __init__(self, expected, rel=None, abs=None, nan_ok=False) -> None:
        self._expected, self._rel, self._abs, self._nan_ok = expected, rel, abs, nan_ok

    def __repr__(self) -> str:
        return f"approx({self._expected!r})"

    def __eq__(self, actual) -> bool:
        return self._near(actual, self._expected)

    def _near(self, actual, expected) -> bool:
        if isinstance(expected, Mapping):
            alike = isinstance(actual, Mapping) and set(actual) == set(expected)
            return alike and all(self._near(actual[key], expected[key]) for key in expected)
        if isinstance(expected, list | tuple):
            alike = isinstance(actual, list | tuple) and len(actual) == len(expected)
            return alike and all(map(self._near, actual, expected))
        if isinstance(expected, bool) or not all(isinstance(n, numbers.Number) for n in (actual, expected)):
            return actual == expected and isinstance(actual, bool) == isinstance(expected, bool)
        if actual == expected or not cmath.isfinite(expected):
            return actual == expected or (self._nan_ok and cmath.isnan(actual) and cmath.isnan(expected))
        relative = self._rel if self._rel is not None else 1e-6 if self._abs is None else 0
        absolute = 1e-12 if self._abs is None else self._abs
        return abs(expected - actual) <= max(float(relative) * float(abs(expected)), absolute)


class _Mark:
    def __init__(self, name: str, arguments=(), options=None) -> None:
        self.name, self.arguments, self.options = name, arguments, options or {}

    def __call__(self, *arguments, **options):
        if len(arguments) == 1 and not options and callable(arguments[0]):
            arguments[0].marks = [*vars(arguments[0]).get("marks", ()), self]
            return arguments[0]
        return _Mark(self.name, arguments, options)

    @property
    def skips(self) -> bool:
        conditional = self.name in ("skipif", "xfail")
        return self.name == "skip" or (conditional and all(self.arguments))


class _Marks:
    def __getattr__(self, name: str) -> _Mark:
        return _Mark(name)


mark = _Marks()


class param:
    def __init__(self, *values, marks=(), id=None) -> None:
        self.values, self.marks = values, _listed(marks)


def _listed(marks) -> list[_Mark]:
    return [marks] if isinstance(marks, _Mark) else list(marks)


def fixture(function=None, *, autouse=False, params=None, name=None, scope="function", ids=None):
    if function is None:
        return functools.partial(fixture, autouse=autouse, params=params, name=name, scope=scope)
    name = name or function.__name__
    function.fixture = types.SimpleNamespace(name=name, autouse=autouse, params=params, scope=scope)
    return function


@fixture
def capsys():
    out, err = io.StringIO(), io.StringIO()

    class Captured(tuple):
        out, err = property(lambda self: self[0]), property(lambda self: self[1])

    def readouterr() -> Captured:
        captured = Captured((out.getvalue(), err.getvalue()))
        for stream in (out, err):
            stream.seek(0)
            stream.truncate()
        return captured

    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        yield types.SimpleNamespace(readouterr=readouterr)


@fixture
def monkeypatch():
    def set_attribute(*arguments, raising=True) -> None:
        patch = mock.patch if len(arguments) == 2 else mock.patch.object
        undo.enter_context(patch(*arguments, create=not raising))

    def set_item(mapping, key, value) -> None:
        undo.enter_context(mock.patch.dict(mapping, {key: value}))

    with contextlib.ExitStack() as undo:
        yield types.SimpleNamespace(setattr=set_attribute, setitem=set_item, undo=undo.close)


# What follows is for the harness, which runs the tests.

# The values of fixtures, and the set-ups, that last longer than one test.
_lasting: dict[object, object] = {}
_lasting_stack = contextlib.ExitStack()


def cases(test, namespace: dict):
    """For a test function or class: each function, its parameters in words, and a context that sets it up."""
    owner = test if isinstance(test, type) else None
    members = {name: getattr(owner, name) for name in dir(owner)} if owner else {"test": test}
    candidates = capsys, monkeypatch, *namespace.values(), *members.values()
    fixtures = {
        f.fixture.name: f for f in candidates if type(f) is types.FunctionType and hasattr(f, "fixture")
    }
    for name, function in members.items():
        if not name.startswith("test") or not callable(function) or hasattr(function, "fixture"):
            continue
        marks = [*getattr(function, "marks", ()), *getattr(owner, "marks", ())]
        marks += _listed(namespace.get("pytestmark", ()))
        tables = [_table(*each.arguments, **each.options) for each in marks if each.name == "parametrize"]
        tables += [
            [({f"{key} param": value}, []) for value in fixtures[key].fixture.params]
            for key in _needed(function, fixtures)
            if fixtures[key].fixture.params
        ]
        for rows in itertools.product(*tables):
            given = {key: value for row, _ in rows for key, value in row.items()}
            every_mark = marks + [each for _, row_marks in rows for each in row_marks]
            label = f"\n# with {given!r}" if given else ""
            yield (
                function,
                label,
                _Case(namespace, fixtures, given).prepared(owner, name, function, every_mark),
            )


def _table(argnames, argvalues, **options) -> list[tuple[dict, list]]:
    names = argnames.replace(",", " ").split() if isinstance(argnames, str) else list(argnames)
    bare = isinstance(argnames, str) and len(names) == 1
    rows = [row if isinstance(row, param) else param(row) if bare else param(*row) for row in argvalues]
    return [(dict(zip(names, row.values, strict=True)), row.marks) for row in rows] or [({}, [mark.skip])]


def _parameters(function) -> list[str]:
    """Those with no default, less any that `mock.patch` supplies."""
    parameters = inspect.signature(function).parameters.values()
    names = [
        p.name for p in parameters if p.default is p.empty and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
    ]
    patched = sum(patch.new is mock.DEFAULT for patch in getattr(function, "patchings", ()))
    return [name for name in names if name not in ("self", "cls")][patched:]


def _needed(function, fixtures: dict) -> set[str]:
    direct = fixtures.keys() & _parameters(function)
    rest = {name: each for name, each in fixtures.items() if name not in direct}
    return direct.union(*(_needed(fixtures[name], rest) for name in direct))


class _Case(contextlib.ExitStack):
    """One run of a test, with its fixtures."""

    def __init__(self, namespace: dict, fixtures: dict, given: dict) -> None:
        super().__init__()
        self._namespace, self._fixtures, self._values = namespace, fixtures, dict(given)

    @contextlib.contextmanager
    def prepared(self, owner: type | None, name: str, function, marks: list[_Mark]):
        if any(each.skips for each in marks):
            skip("a test is skipped or expected to fail")
        with self:
            self._once(self._namespace.get("setup_module"))
            if owner:
                self._once(getattr(owner, "setup_class", None), owner)
                self._instance = owner()
                function = getattr(self._instance, name)
                hooks = [getattr(self._instance, f"{stage}_method", None) for stage in ("setup", "teardown")]
            else:
                hooks = [self._namespace.get(f"{stage}_function") for stage in ("setup", "teardown")]
            _call_hook(hooks[0], function)
            self.callback(_call_hook, hooks[1], function)
            used = [key for each in marks if each.name == "usefixtures" for key in each.arguments]
            for key in (*used, *(key for key, each in self._fixtures.items() if each.fixture.autouse)):
                self._value(key)
            yield functools.partial(function, **{key: self._value(key) for key in _parameters(function)})

    def _once(self, hook, argument=None) -> None:
        if hook and (hook, argument) not in _lasting:
            _lasting[hook, argument] = _call_hook(hook, argument)

    def _value(self, name: str):
        if name not in self._values:
            if name not in self._fixtures:
                raise LookupError(f"fixture {name!r} not found")
            function = self._fixtures[name]
            if function.fixture.scope == "function" or function.fixture.params:
                self._values[name] = self._set_up(function, self)
            else:
                if function not in _lasting:
                    _lasting[function] = self._set_up(function, _lasting_stack)
                self._values[name] = _lasting[function]
        return self._values[name]

    def _set_up(self, function, stack: contextlib.ExitStack):
        value = self._values.get(f"{function.fixture.name} param")
        request = types.SimpleNamespace(param=value, addfinalizer=stack.callback)
        arguments = {key: request if key == "request" else self._value(key) for key in _parameters(function)}
        if "self" in inspect.signature(function).parameters:
            arguments["self"] = self._instance
        made = function(**arguments)
        if not inspect.isgeneratorfunction(function):
            return made
        stack.callback(next, made, None)
        return next(made)


def _call_hook(hook, argument) -> None:
    """pytest passes a set-up or tear-down its argument only if it takes one."""
    if hook:
        hook(argument) if inspect.signature(hook).parameters else hook()
