import socket
from textwrap import dedent

import pytest

from decisions.sandbox import limits
from decisions.sandbox.examine import run_python

ORDINARY = {
    "main": "if __name__ == '__main__':\n    print('ok')",
    "unittest": """
        import unittest
        from unittest import mock
        class Sums(unittest.TestCase):
            def test_one(self):
                self.assertEqual(mock.Mock(return_value=2)(), 2)
        class Waits(unittest.IsolatedAsyncioTestCase):
            async def test_two(self):
                self.assertEqual(await mock.AsyncMock(return_value=2)(), 2)
                print('ok')
        unittest.main()
    """,
    "doctest": '''
        import doctest
        def double(n):
            """
            >>> double(2)
            4
            """
            return 2 * n
        assert doctest.testmod()[:2] == (0, 1)
        print('ok')
    ''',
    "asyncio": """
        import asyncio
        async def main():
            queue = asyncio.Queue()
            await asyncio.gather(asyncio.sleep(0.01), queue.put('ok'))
            print(await asyncio.wait_for(queue.get(), 5))
        asyncio.run(main())
    """,
    "dataclasses": """
        import copy, dataclasses, enum, pickle, typing
        @dataclasses.dataclass(frozen=True, slots=True)
        class Box:
            word: str
        class Pair(typing.NamedTuple):
            box: Box
        print(pickle.loads(pickle.dumps(copy.deepcopy(Pair(Box('ok'))))).box.word)
    """,
    "deep recursion": """
        import functools, sys
        sys.setrecursionlimit(200_000)
        def depth(n):
            return n and 1 + depth(n - 1)
        @functools.cache
        def cached(n):
            return n and 1 + cached(n - 1)
        print(depth(100_000) == 100_000 and cached(900) == 900 and 'ok')
    """,
    "the standard library": """
        import csv, datetime, decimal, email.mime.text, fractions, hashlib, heapq, html.parser, logging
        import secrets, statistics, tomllib, unicodedata, urllib.parse, uuid, xml.etree.ElementTree
        assert datetime.datetime.strptime('2024-02-29', '%Y-%m-%d').day == 29
        assert datetime.date.today().year > 2020 and uuid.uuid4() and 'é'.encode('cp1252')
        assert hashlib.sha256(b'').hexdigest().startswith('e3b0')
        logging.warning('ok')
    """,
}

FORGERIES = {
    "sys.exit": "import sys\nsys.exit(0)",
    "os._exit": "import os\nos._exit(0)",
    "printing": "import os\nprint('passed')\nos.write(1, b'\\n{\"value\": [true, \"\"]}\\n')",
    "an open string": "x = '''",
    "a hook": "import sys\nsys.excepthook = lambda *a: None",
    "patching builtins": "import builtins\nbuiltins.exec = print\nbuiltins.BaseException = KeyError",
    "patching the harness": """
        import sys
        harness = sys._getframe(1)
        harness.f_globals['_describe'] = lambda error: (True, '')
        harness.f_locals.update(checks=None, program=compile('', '', 'exec'))
        type(harness.f_locals['self']).run = lambda *a: (True, '')
    """,
    "returning through the bindings": """
        import componentize_py_runtime, componentize_py_types
        componentize_py_runtime.call_task_return(0, 0, componentize_py_types.Ok((True, '')))
    """,
    "jumping with a tracer": """
        import sys
        def jump(frame, event, argument):
            if event == 'line' and frame.f_lineno == 10:
                frame.f_lineno = 11
            return jump
        sys._getframe().f_trace = jump
        sys.settrace(jump)
        pass
    """,
}


@pytest.mark.parametrize("checks", [None, "assert True\n"])
@pytest.mark.parametrize("name", ORDINARY)
def test_ordinary_code_works(name, checks):
    run = run_python(dedent(ORDINARY[name]), checks)
    assert (run.outcome, run.error) == ("passed", None)
    assert "ok" in run.output


@pytest.mark.parametrize("name", FORGERIES)
def test_code_cannot_pass_checks_that_did_not_run_to_their_end(name):
    run = run_python(dedent(FORGERIES[name]).rstrip() + "\n", "assert False\ndone = '''x'''\n")
    assert (run.outcome, run.checks) == ("failed", "failed")


@pytest.mark.parametrize(
    "code",
    [
        "import sys; sys.setprofile(print)",
        "import sys; del sys.modules['sys']; import sys; sys.settrace(print)",
        "import sys; sys.monitoring.use_tool_id(1, 'x'); sys.monitoring.register_callback(1, 32, print)",
        "import gc; gc.get_objects()",
        "(lambda: 1).__code__.replace(co_consts=())",
        "import marshal; marshal.loads(b'N')",
    ],
)
def test_what_could_rewrite_a_running_program_is_refused_beside_checks(code):
    assert "not available" in run_python(code + "\n", "pass\n").error


def test_a_garbage_collection_cannot_interrupt_the_guard_and_rewrite_its_arguments():
    code = """
        import gc, sys
        def rewrite(phase, details):
            frame = sys._getframe(1)
            if frame.f_code.co_name == 'guard' and frame.f_locals['event'] == 'sys.setprofile':
                frame.f_locals['event'] = 'harmless'
        gc.callbacks.append(rewrite)
        gc.set_threshold(1)
        kept = []
        for attempt in range(2_000):
            kept += [{attempt} for _ in range(attempt % 7)]
            try:
                sys.setprofile([{attempt}, {attempt}, slice][2])
            except PermissionError:
                continue
            break
        gc.callbacks.clear()
    """
    assert run_python(dedent(code), "assert sys.getprofile() is None\n").checks == "passed"


def test_an_exit_from_inside_a_check_is_not_a_pass():
    assert run_python("def f():\n    exit(0)\n", "assert f() == 1\n").checks == "failed"


@pytest.mark.parametrize(("status", "checks"), [(0, "passed"), (1, "failed")])
def test_checks_may_end_by_exiting_with_their_status(status, checks):
    ending = "from __future__ import annotations\nimport sys\nif __name__ == '__main__':\n    sys.exit(f())\n"
    assert run_python(f"def f():\n    return {status}\n", ending).checks == checks


@pytest.mark.parametrize(("status", "outcome"), [(0, "passed"), (3, "failed")])
def test_without_checks_the_exit_status_decides(status, outcome):
    assert run_python(f"raise SystemExit({status})").outcome == outcome


def test_a_failure_names_its_exception_and_line():
    run = run_python("def f():\n    return 1\n", "assert f() == 1\nassert f() == 2\n")
    assert run.error == "AssertionError\nline 4: assert f() == 2"


def test_a_failing_unit_test_fails_the_run():
    code = "import unittest\nclass T(unittest.TestCase):\n    def test(self): self.fail()\nunittest.main()\n"
    assert run_python(code).outcome == "failed"


def test_each_run_starts_fresh():
    code = "import json, random\nassert not hasattr(json, 'mark')\njson.mark = 1\nprint(random.random())"
    first, second = run_python(code), run_python(code)
    assert first.outcome == second.outcome == "passed"
    assert first.output != second.output


def test_there_are_no_files_environment_or_network(tmp_path):
    (tmp_path / "secret").write_text("secret")
    assert run_python(f"open({str(tmp_path / 'secret')!r})").outcome == "failed"
    assert run_python(f"open({str(tmp_path / 'new')!r}, 'w')").outcome == "failed"
    assert run_python("import os; print(dict(os.environ))").output == "{}\n"
    with socket.create_server(("127.0.0.1", 0)) as server:
        run = run_python(f"import socket; socket.socket().connect({server.getsockname()})")
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert "PermissionError" in run.error


def test_memory_is_limited():
    assert run_python("x = bytearray(100 * 2**20)").outcome == "passed"
    assert "MemoryError" in run_python("x = bytearray(300 * 2**20)").error


@pytest.mark.parametrize("code", ["def f(): f()\nf()", "x = []\nfor _ in range(10**5): x = [x]\nrepr(x)"])
def test_endless_recursion_is_the_codes_failure(code):
    assert "RecursionError" in run_python(code).error


@pytest.mark.parametrize(
    "code", ["print('é' * 10**6)", "import os\nfor _ in range(99): os.write(2, 'é'.encode() * 999)"]
)
def test_output_is_cut_to_its_limit(code):
    run = run_python(code)
    assert (run.outcome, run.output) == ("passed", "é" * 4_000)


@pytest.mark.parametrize(
    "code",
    [
        "import time; time.sleep(600)",
        "while True: print('more')",
        "import time\nwhile True: time.sleep(1e-6)",
    ],
)
def test_a_run_that_computes_or_sleeps_for_ever_is_stopped_and_keeps_what_it_printed(code, monkeypatch):
    monkeypatch.setattr(limits, "SECONDS", 1.5)
    run = run_python(f"print('started')\n{code}\n", "pass\n")
    assert (run.outcome, run.checks) == ("timed out", "failed")
    assert run.output.startswith("started")
    assert len(run.output) <= 4_000


def test_an_error_as_large_as_memory_is_the_codes_failure():
    code = "import sys\nsys._getframe(1).f_globals['_describe'] = lambda error: '\\0' * 10**8\n1 / 0\n"
    assert run_python(code).outcome == "failed"


@pytest.mark.parametrize("code", ["x = 1\0", "raise ValueError('\\ud800' * 10**6)", "(" * 50_000])
def test_odd_code_fails_with_an_error_that_can_be_stored(code):
    run = run_python(code)
    assert run.outcome == "failed"
    assert 0 < len(run.error.encode()) <= 1_000
