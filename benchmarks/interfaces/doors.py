"""The command line and MCP, as something that a benchmark can call and time."""

import statistics
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from tests.support.product import Product

CallTool = Callable[[str, dict[str, object]], dict[str, object]]


def median_seconds(calls: Iterable[Callable[[], object]]) -> float:
    times = []
    for call in calls:
        started = time.perf_counter()
        call()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def run_command(product: Product, *arguments: object) -> str:
    ran = product.run(*arguments)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout


@contextmanager
def agent(product: Product, *options: object) -> Iterator[CallTool]:
    """A session of the official client with the `mcp` command."""
    command, *arguments = *product.command, "mcp", *map(str, options)
    server = StdioServerParameters(command=command, args=arguments, env=product.env)
    with start_blocking_portal() as loop, loop.wrap_async_context_manager(Client(server)) as client:

        def call(tool: str, given: dict[str, object]) -> dict[str, object]:
            answer = loop.call(partial(client.call_tool, tool, given))
            assert not answer.is_error, answer.content
            return answer.structured_content

        yield call
