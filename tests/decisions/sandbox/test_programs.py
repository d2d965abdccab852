import socket
from textwrap import dedent

import pytest

from decisions.sandbox import limits
from decisions.sandbox.examine import examine, run_python

ORDINARY = {
    "threads": """
        import asyncio, concurrent.futures, queue, threading
        jobs, found = queue.Queue(), []
        def serve():
            while True:
                found.append(jobs.get())
                jobs.task_done()
        threading.Thread(target=serve, daemon=True).start()
        jobs.put('o')
        jobs.join()
        with concurrent.futures.ThreadPoolExecutor() as pool:
            found += pool.map(str.lower, asyncio.run(asyncio.to_thread(str, 'K')))
        threading.Thread(target=print, args=[''.join(found)]).start()
    """,
    "a 64-bit host with time zones": """
        import csv, datetime, itertools, sys, zoneinfo
        csv.field_size_limit(sys.maxsize)
        noon = datetime.datetime(2024, 7, 1, 12, tzinfo=zoneinfo.ZoneInfo('Europe/Oslo'))
        assert sys.maxsize == 2**63 - 1 and noon.utcoffset().seconds == 7200 and not sys.stdin.buffer.read()
        print(*itertools.islice(['ok'], sys.maxsize))
    """,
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
        print(depth(100_000) == 100_000 and cached(50_000) == 50_000 and 'ok')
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


@pytest.mark.parametrize("with_checks", [False, True])
@pytest.mark.parametrize("name", ORDINARY)
def test_ordinary_code_works(name, with_checks, graded):
    code = dedent(ORDINARY[name])
    run = (
        graded("assert loaded", f"{code}\nloaded = True").evidence.execution
        if with_checks
        else run_python(code)
    )
    assert (run.outcome, run.error) == ("passed", None)
    assert "ok" in run.output


@pytest.mark.parametrize(("status", "outcome"), [(0, "passed"), (3, "failed")])
def test_without_checks_the_exit_status_decides(status, outcome):
    assert run_python(f"raise SystemExit({status})").outcome == outcome


def test_a_failure_names_its_exception_and_line():
    run = run_python("def f():\n    return 1\nassert f() == 1\nassert f() == 2\n")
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
    monkeypatch.setattr(limits, "SECONDS", 0.7)
    run = run_python(f"print('started')\n{code}\n")
    assert run.outcome == "timed out"
    assert run.output.startswith("started")
    assert len(run.output) <= 4_000


def test_an_error_as_large_as_memory_is_the_codes_failure():
    code = "import harness\nharness.interpreter.describe = lambda error: '\\0' * 10**7\n1 / 0\n"
    assert run_python(code).outcome == "failed"


@pytest.mark.parametrize("code", ["x = 1\0", "raise ValueError('\\ud800' * 10**6)", "(" * 50_000])
def test_odd_code_fails_with_an_error_that_can_be_stored(code):
    run = run_python(code)
    assert run.outcome == "failed"
    assert 0 < len(run.error.encode()) <= 1_000


def test_with_no_checks_the_blocks_run_as_one_program_whose_failure_refuses_nothing(brief_with):
    evidence = examine(
        brief_with(), "```python\nx = 0\n```\n```python\nif __name__ == '__main__':\n    1 / x\n```"
    )
    assert "ZeroDivisionError" in evidence.execution.error
    assert (evidence.execution.ran, evidence.refused, evidence.sandbox) == (None, False, limits.VERSION)
