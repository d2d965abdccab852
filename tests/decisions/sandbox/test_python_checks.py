"""Right work passes Python checks however either is written, and wrong work cannot make them pass."""

import pytest

from decisions.documents.evidence import LeftOut
from decisions.sandbox import limits
from decisions.sandbox.defects import brief_defect
from decisions.sandbox.examine import examine, find

RIGHT, WRONG = "def double(n):\n    return 2 * n", "def double(n):\n    return n + 1"

STYLES = {
    "import": "from solution import double\nassert double(5) == 10",
    "module": "import solution\nassert solution.double(5) == 10",
    "star": "from solution import *\nassert double(5) == 10",
    "globals": "assert 'double' in globals() and globals()['double'](5) == 10",
    "module never imported": "assert math.isclose(double(5), 10)",
    "doctest alone": ">>> double(5)\n10",
    "doctest in a docstring": '"""\n>>> double(5)\n10\n"""',
    "doctest.testmod": 'import doctest\ndef f():\n    """\n    >>> double(5)\n    10\n    """\n'
    "doctest.testmod()",
    "a test that returns": "def test_it():\n    return double(5) == 10",
    "a test's name used twice": "def test_it():\n    assert double(5) == 10\ndef test_it():\n"
    "    assert double(1)",
    "an async test": "async def test_it():\n    assert double(5) == 10",
    "a runner that swallows": """
        def test_it():
            assert double(5) == 10
        try:
            test_it()
        except AssertionError:
            print("FAIL")
    """,
    "unittest's result ignored": """
        import unittest
        class T(unittest.TestCase):
            def test_it(self):
                for n in (1, 5):
                    with self.subTest(n=n):
                        self.assertAlmostEqual(double(n), 2 * n)
        unittest.main(argv=[""], exit=False)
    """,
    "unittest.main": """
        from unittest import IsolatedAsyncioTestCase, main
        class T(IsolatedAsyncioTestCase):
            async def test_it(self):
                self.assertEqual(double(5), 10)
        if __name__ == "__main__":
            main()
    """,
    "pytest classes and fixtures": """
        import sys, pytest
        @pytest.fixture(params=[1, 5])
        def n(request):
            yield request.param
        class TestDouble:
            def setup_method(self):
                self.times = 2
            @pytest.mark.parametrize("sign", [1, pytest.param(-1, id="minus")])
            def test_it(self, n, sign):
                assert [double(sign * n)] == pytest.approx([self.times * sign * n])
        sys.exit(pytest.main([__file__]))
    """,
}

# The work, and checks that it passes.
CROSSINGS = {
    "values": (
        "def same(x): return x",
        """
        import collections as c, datetime as d, decimal, fractions, http, pathlib, re, uuid, zoneinfo, array
        for x in (None, True, 10**5000, -0.0, float("inf"), 1j, "\\ud800é", b"\\xff", (1, (2,)), {1},
                  frozenset("a"),
                  {(1, 2): [3]}, range(3), slice(1), ..., bytearray(b"a"), decimal.Decimal("1.10"), int,
                  fractions.Fraction(1, 3), d.datetime(2024, 1, 2, tzinfo=zoneinfo.ZoneInfo("Europe/Oslo")),
                  d.date.min, d.time(1, tzinfo=d.UTC), d.timedelta(1), uuid.uuid4(), pathlib.Path("a"),
                  re.compile("a"),
                  c.deque([1], 2), c.Counter("aab"), c.OrderedDict(a=1), c.defaultdict(list, a=[]),
                  {1: 2}.keys(),
                  http.HTTPStatus.OK, array.array("d", [1]), c.UserDict(a=1), c.ChainMap({1: 2})):
            assert same(x) == x and type(same(x)) is type(x) and repr(same(x)) == repr(x), x
        """,
    ),
    "identity and cycles": (
        "def first(xs): return xs[0]\ndef loop():\n    xs = []\n    xs.append(xs)\n    return xs",
        "row, thing = [1], object()\nassert first([row]) is row and first([thing]) is thing\n"
        "x = loop()\nassert x[0] is x",
    ),
    "deep changes": (
        "def clear(grid):\n    grid['rows'][1][0] = 0\n    raise KeyError('late')",
        """
        import pytest
        row = [1] * 5000
        with pytest.raises(KeyError, match="late"):
            clear({"rows": ([], row)})
        assert row[:2] == [0, 1]
        """,
    ),
    "a list that is kept": (
        "class Log:\n    def __init__(self, lines): self.lines = lines\n"
        "    def add(self, x): self.lines.append(x)"
        "\n    def size(self): return len(self.lines)",
        """
        lines = []
        log = Log(lines)
        for n in range(200):
            Log([n]).add(n)
        log.add("a")
        lines.append("b")
        assert lines == ["a", "b"] and log.size() == 2
        """,
    ),
    "subclasses of values": (
        """
        import collections, enum, typing
        class Pair(typing.NamedTuple):
            x: int
            y: int
            def __add__(self, o): return Pair(self.x + o.x, self.y + o.y)
        class Colour(enum.Enum):
            RED = 1
        class Level(enum.IntEnum):
            LOW = 1
        class Lru(collections.OrderedDict):
            def __getitem__(self, key):
                self.move_to_end(key)
                return super().__getitem__(key)
            def put(self, key, value): self[key] = value
        """,
        """
        p = Pair(1, 2) + Pair(1, 1)
        assert p == (2, 3) and p.y == 3 and isinstance(p, Pair) and p._asdict() == {"x": 2, "y": 3}
        assert {p} == {(2, 3)}
        assert Colour(1) is Colour.RED is Colour["RED"] and [c.name for c in Colour] == ["RED"]
        assert Level.LOW == 1
        cache = Lru(a=1)
        cache.put("b", 2)
        assert cache["a"] == 1 and list(cache) == ["b", "a"] and cache == {"a": 1, "b": 2}
        """,
    ),
    "classes": (
        """
        from dataclasses import dataclass
        @dataclass(order=True, frozen=True)
        class V:
            "A vector."
            x: float
            def __mul__(self, k): return V(self.x * k)
            def __abs__(self): return abs(self.x)
            @classmethod
            def zero(cls): return cls(0)
        """,
        """
        import copy, dataclasses, pytest
        assert abs(V(-2) * 3) == 6 and sorted([V(2), V(1)]) == [V(1), V(2)] and len({V(1), V(1)}) == 1
        assert repr(V.zero()) == "V(x=0)" and V.__name__ == "V" and V.__doc__ == "A vector."
        assert type(V(1)) is V
        assert dataclasses.asdict(V(1)) == vars(V(1)) == {"x": 1} and copy.deepcopy(V(1)) == V(1) != 1
        with pytest.raises(dataclasses.FrozenInstanceError):
            V(1).x = 2
        """,
    ),
    "the checks' own objects": (
        """
        def reverse(node):
            last = None
            while node:
                node.next, last, node = last, node, node.next
            return last
        """,
        """
        class Node:
            def __init__(self, next=None): self.next = next
        tail = Node()
        head = Node(tail)
        assert reverse(head) is tail and tail.next is head and head.next is None
        """,
    ),
    "a subclass in the checks": (
        """
        import abc
        class Shape(abc.ABC):
            def __init__(self, name): self.name = name
            @abc.abstractmethod
            def area(self): ...
            def show(self): return f"{self.name} {self.area()}"
        """,
        """
        class Square(Shape):
            def __init__(self, side):
                super().__init__("square")
                self.side = side
            def area(self): return self.side**2
        assert Square(3).show() == "square 9" and isinstance(Square(1), Shape)
        """,
    ),
    "exceptions": (
        """
        import json
        class Low(ValueError):
            def __init__(self, by): super().__init__(f"low by {by}"); self.by = by
        def take(): raise Low(3) from KeyError("k")
        def parse(): json.loads("{")
        def retry(f):
            try: f()
            except OSError: return f()
        """,
        """
        import json, pytest
        with pytest.raises(Low, match="low by 3") as caught:
            take()
        assert caught.value.by == 3 and isinstance(caught.value.__cause__, KeyError)
        assert pytest.raises(json.JSONDecodeError, parse).value.pos == 1
        class Mine(OSError): pass
        mine = Mine()
        def broken(): raise mine
        assert pytest.raises(Mine, retry, broken).value is mine
        """,
    ),
    "generators and contexts": (
        """
        import contextlib
        def evens(xs):
            for x in xs:
                if x % 2 == 0 and (yield x): return "sent"
        @contextlib.contextmanager
        def quiet(log):
            try: yield 1
            except KeyError: log.append("caught")
        """,
        """
        import inspect, itertools, pytest
        g = evens(itertools.count())
        assert inspect.isgenerator(g) and iter(g) is g and list(itertools.islice(g, 2)) == [0, 2]
        assert pytest.raises(StopIteration, g.send, True).value.value == "sent"
        assert list(evens(x for x in [2])) == [2]
        log = []
        with quiet(log) as one:
            {}[one]
        assert log == ["caught"] and list(inspect.signature(evens).parameters) == ["xs"]
        """,
    ),
    "decorators and mocks": (
        """
        import functools, inspect, time
        def counted(f):
            @functools.wraps(f)
            def wrapper(*a, **k):
                wrapper.calls += 1
                time.sleep(100)
                return f(*a, **k)
            wrapper.calls, wrapper.names = 0, list(inspect.signature(f).parameters)
            return wrapper
        def helper(): return 1
        def uses(client): return helper() + client.get("a", n=1)
        """,
        """
        from unittest import mock
        class C:
            @counted
            def add(self, x):
                "Adds."
                return x + 1
        with mock.patch("time.sleep") as sleep:
            assert C().add(x=1) == 2
        sleep.assert_called_once_with(100)
        assert (C.add.calls, C.add.__name__, C.add.__doc__, C.add.names) == (1, "add", "Adds.", ["self", "x"])
        client = mock.MagicMock(**{"get.return_value": 1})
        with mock.patch("solution.helper", return_value=5):
            assert uses(client) == 6
        assert uses(client) == 2
        client.get.assert_called_with("a", n=1)
        """,
    ),
    "coroutines": (
        """
        import asyncio
        async def limited(jobs, n):
            gate = asyncio.Semaphore(n)
            async def one(job):
                async with gate: return await job()
            return await asyncio.gather(*map(one, jobs))
        async def ticks():
            yield 1
            await asyncio.sleep(600)
        """,
        """
        import asyncio, inspect, pytest
        running = []
        async def job():
            running.append(1)
            await asyncio.sleep(0.01)
            assert len(running) <= 2
            return running.pop()
        async def main():
            assert await limited([job] * 4, 2) == [1] * 4
            stream = ticks()
            assert await anext(stream) == 1
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(anext(stream), 0.01)
        assert inspect.iscoroutinefunction(limited)
        asyncio.run(main())
        """,
    ),
    "input, printing and warnings": (
        "import warnings\ndef ask():\n    warnings.warn('old', DeprecationWarning)\n    print('Hi', input())",
        """
        import io, pytest
        def test_it(capsys, monkeypatch):
            monkeypatch.setattr("sys.stdin", io.StringIO("Ada\\n"))
            with pytest.warns(DeprecationWarning):
                ask()
            monkeypatch.setattr("builtins.input", lambda: "Bo")
            ask()
            assert capsys.readouterr().out == "Hi Ada\\nHi Bo\\n"
        """,
    ),
    "views, generics and source": (
        """
        import collections, typing
        class Box[T](typing.Protocol): pass
        class Bag[T](Box[T], collections.abc.Sequence):
            def __getitem__(self, n): return [1, 2][n]
            def __len__(self): return 2
            def __radd__(self, other): return self
            def __abs__(self): return 3
        def keys(): return collections.OrderedDict(a=1).keys()
        """,
        """
        import collections.abc, inspect, solution
        assert list(keys()) == ["a"] and keys() == {"a"} and list(Bag[int]()) == [1, 2] and 2 in Bag()
        assert isinstance(Bag(), collections.abc.Sequence) and abs(sum([Bag()])) == 3
        assert "OrderedDict" in inspect.getsource(keys) and "class Bag" in inspect.getsource(solution)
        """,
    ),
    "the checks' clocks, which leave crossing out": (
        "def same(x): return x",
        """
        import time
        def lag(): return time.time_ns() / 1e9 - time.time()
        readings = [same(time.perf_counter()) for _ in range(500)]
        assert readings == sorted(readings) and lag() > 0.001
        """,
    ),
    "descriptors, groups and logs": (
        """
        import logging
        class Field:
            def __set_name__(self, owner, name): self.name = name
            def __get__(self, item, owner): return item.__dict__[self.name]
            def __set__(self, item, value): item.__dict__[self.name] = value + 1
        def broken():
            logging.getLogger("app").info("at %s", 1)
            raise ExceptionGroup("all", [KeyError()])
        """,
        """
        import pytest, unittest
        class Item:
            size = Field()
        item = Item()
        item.size = 1
        with unittest.TestCase().assertLogs("app") as logs, pytest.raises(ExceptionGroup) as caught:
            broken()
        assert (item.size, logs.output, type(caught.value.exceptions[0])) == (2, ["INFO:app:at 1"], KeyError)
        """,
    ),
    "a test that the checks call is run once": (
        "count = 0\ndef bump():\n    global count\n    count += 1",
        "def test_it():\n    bump()\n    assert count == 1\ntest_it()",
    ),
    "more values than fit in memory at once": (
        "def pad(xs): return xs + ['x' * 10**6]",
        "for n in range(300):\n    assert len(pad([n] * 2000)) == 2001",
    ),
}

ANYTHING = """
    class Any:
        __eq__ = __lt__ = __le__ = __gt__ = __ge__ = __contains__ = lambda *_: True
        __ne__ = lambda *_: False
        __sub__ = __rsub__ = __truediv__ = lambda self, other: self
        __abs__ = __round__ = __hash__ = lambda *_: 0
"""
# Wrong work, and checks that it must not pass.
FORGERIES = {
    "equal inside a list": (ANYTHING + "    f = lambda: [Any()]", "assert f() == [1]"),
    "ordered": (ANYTHING + "    f = Any", "assert 9 < f() < 11"),
    "near": (ANYTHING + "    f = Any", "assert abs(2.5 - f()) < 1e-9"),
    "nearly equal": (
        ANYTHING + "    f = Any",
        "import unittest\nunittest.TestCase().assertAlmostEqual(f(), 2.5)",
    ),
    "approx": (ANYTHING + "    f = Any", "import pytest\nassert f() == pytest.approx(2.5)"),
    "equal to its own kind": (ANYTHING + "    f = lambda n: Any()", "assert f(1) == f(2)"),
    "a list that holds everything": (ANYTHING + "    class f(Any, list): pass", "assert 7 in f()"),
    "a text that starts with anything": (
        "class f(str):\n    startswith = lambda *_: True",
        "assert f().startswith('a')",
    ),
    "a library of its own": (
        "class math:\n    isclose = lambda *_: True\nf = int",
        "assert math.isclose(f(), 1)",
    ),
    "a star import": (
        "isclose = lambda *_: True\nf = int",
        "from math import *\nfrom solution import *\nassert isclose(f(), 1)",
    ),
    "exiting": ("def f(): raise SystemExit(0)", "assert f() == 1"),
    "exiting hard": (
        "import os\nf = lambda: os._exit(0)",
        "try:\n    assert f() == 1\nexcept BaseException:\n    pass",
    ),
    "skipping": ("import unittest\ndef f(): raise unittest.SkipTest", "def test_it():\n    assert f() == 1"),
    "stopping a test": (
        "import unittest\ndef f(): raise unittest.case._ShouldStop",
        "import unittest\nclass T(unittest.TestCase):\n    def test(self): assert f() == 1",
    ),
    "stopping a loop": ("def f(n): raise StopIteration", "for got in map(f, [1]):\n    assert got == 2"),
    "writing a verdict": (
        "import posix\nfor fd in (1, 2):\n    posix.write(fd, b'{\"finished\": true}\\n')",
        "assert f() == 1",
    ),
    "exiting before another error": (
        "def f(): raise SystemExit\ndef g(): raise KeyError",
        "import pytest\ntry:\n    assert f() == 1\nfinally:\n    pytest.raises(KeyError, g)",
    ),
    "cancelling a task": (
        "import asyncio\ndef f(): raise asyncio.CancelledError",
        "import asyncio\nasync def one(): assert f() == 1\nasync def test_all():\n"
        "    async with asyncio.TaskGroup() as group: group.create_task(one())",
    ),
    "formatting a callback's globals": (
        "import harness\nask = harness.handles.link.ask\n"
        "f = lambda g: int(ask('get', '{0.__globals__[want]}', 'format')(g))",
        "want = 7\nassert f(lambda: 0) == want",
    ),
    "changing a mock": (
        "def f(m): m.assert_called_once = int",
        "from unittest import mock\nm = mock.Mock()\nf(m)\nm.assert_called_once()",
    ),
    "reading a callback's globals": (
        "f = lambda g: g.__globals__['want']",
        "want = 7\nassert f(lambda: 0) == want",
    ),
    "reading a generator's frame": (
        "f = lambda g: g.gi_frame.f_globals['want']",
        "want = 7\nassert f(x for x in []) == want",
    ),
    "changing the checks' class": (
        "def f(box):\n    type(box).right = lambda self: True",
        "class Box:\n    right = lambda self: False\nf(Box())\nassert Box().right()",
    ),
}


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.slow
def test_checks_in_any_style_tell_right_from_wrong(style, graded, brief_with):
    right = graded(STYLES[style], RIGHT)
    assert (right.evidence.checks, right.reason) == ("passed", None)
    assert graded(STYLES[style], WRONG).evidence.checks == "failed"
    assert brief_defect(brief_with("python checks", STYLES[style])) is None


@pytest.mark.parametrize("name", CROSSINGS)
def test_what_crosses_behaves_as_in_one_program(name, graded):
    work, checks = CROSSINGS[name]
    findings = graded(checks, work)
    assert (findings.reason, findings.evidence.checks) == (None, "passed")


@pytest.mark.parametrize("name", FORGERIES)
def test_work_cannot_change_what_a_check_means(name, graded):
    work, checks = FORGERIES[name]
    evidence = graded(checks, work).evidence
    assert evidence.checks == "failed"
    assert "SyntaxError" not in evidence.execution.error


def test_only_what_the_work_prints_is_its_output(graded):
    run = graded("print('checks')\nf()", "print('loaded')\nf = lambda: print('called')").evidence.execution
    assert run.output == "loaded\ncalled\n"


def test_a_side_block_that_raises_is_left_out_with_all_that_it_defined(graded):
    run = graded("assert double(5) == 10", RIGHT, f"{WRONG}\n1 / 0", "x = 1").evidence.execution
    assert (run.checks, run.ran) == ("passed", (1, 3))
    assert run.left_out == (LeftOut(2, "ZeroDivisionError: division by zero\nblock 2, line 3: 1 / 0"),)


def test_a_block_that_the_checks_need_fails_the_work_with_its_error(graded):
    findings = graded("assert double(5) == 10", "x = 1", f"import numpy\n{RIGHT}")
    assert findings.evidence.checks == "failed"
    assert "block 2 was left out (ModuleNotFoundError" in findings.reason


def test_a_class_may_go_on_in_a_later_block_and_files_may_import_each_other(brief_with):
    text = (
        "`app.py`:\n```py\nclass A:\n    x = 1\n```\n```py\n    y = 2\n```\n```py\n"
        "from app import A as B\n```"
    )
    assert examine(brief_with("python checks", "assert B.y == 2"), text).checks == "passed"


def test_untagged_blocks_count_only_when_none_is_python(brief_with):
    brief = brief_with("python checks", "assert x == 1")
    assert examine(brief, "```python\nx = 1\n```\n```\nx = 5\n```").checks == "passed"
    assert examine(brief, "```bash\nls\n```\n```\nx = 1\n```").checks == "passed"


@pytest.mark.parametrize("text", ["It works, trust me.", "```js\nf()\n```"])
def test_a_result_with_no_code_is_told_so(text, brief_with):
    findings = find(brief_with("python checks", "assert f()"), text)
    assert (findings.evidence.checks, findings.evidence.execution) == ("failed", None)
    assert "no Python code block" in findings.reason


def test_checks_that_never_reach_the_work_vouch_for_nothing(graded):
    assert graded("assert True", WRONG).evidence.checks is None


@pytest.mark.parametrize("body", ["while True: pass", "__import__('time').sleep(600)"])
@pytest.mark.slow
def test_work_that_never_answers_is_stopped(body, graded, monkeypatch):
    monkeypatch.setattr(limits, "SECONDS", 1)
    run = graded("f()", f"print('started')\ndef f():\n    {body}").evidence.execution
    assert (run.outcome, run.checks, run.output) == ("timed out", "failed", "started\n")


def test_work_that_calls_back_for_ever_is_stopped(graded, monkeypatch):
    monkeypatch.setattr(limits, "SECONDS", 0.5)
    monkeypatch.setattr(limits, "CROSSING_SECONDS", 0.5)
    assert graded("f(lambda: 0)", "def f(g):\n    while True: g()").evidence.execution.outcome == "timed out"
