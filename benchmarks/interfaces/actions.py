"""Actions that carry a user's own text: by their page, the API, `send` and MCP."""

import itertools
import json
import secrets
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial

import httpx
from django.utils.html import strip_tags

from benchmarks.interfaces.doors import CallTool, agent, median_seconds, run_command
from benchmarks.measurement import Measurement
from benchmarks.rig import EMBEDDED, rig
from decisions.documents.fences import fenced
from decisions.sandbox.build import ensure_built
from portal.actions.registry import ACTIONS
from portal.api.serializers import camel
from tests.support.amending import FIRST, naming
from tests.support.keystores import PASSWORD, keystore
from tests.support.market import BRIEF, USDG, Market
from tests.support.product import Product, wait_for
from tests.support.subscribers import sign_in_over_http

SIZES, RUNS = (1, 10), 3
FUNCTIONS, PAYEES, SENTENCES = 20, 3, 2
SENTENCE = "It does not do what the brief asks, see line 3. "
# For each language: a function, and a check of it.
CODE = {
    "python": ("def f{n}(x):\n    return x + {n}\n", "assert f{n}({x}) == {x} + {n}\n"),
    "javascript": ("function f{n}(x) {{ return x + {n}; }}\n", "assert(f{n}({x}) === {x} + {n});\n"),
}


@dataclass(frozen=True)
class Request:
    """One action, with its fields as its form names them."""

    action: str
    fields: dict[str, object]
    target: int | None = None
    # What an agent calls instead, in order. Empty if it has no tool for this.
    tools: dict[str, dict[str, object]] = field(default_factory=dict)

    @property
    def api_fields(self) -> dict[str, object]:
        row = ACTIONS[self.action].target
        return {camel(name): value for name, value in self.fields.items()} | (
            {row.KIND: self.target} if row else {}
        )


class Requests:
    """Makes what each request needs on chain. No two are alike, so none is answered from a cache."""

    def __init__(self, market: Market) -> None:
        self.market, self.user, self._serial = market, market.enrol(market.new_account()), itertools.count(1)

    def code(self, language: str, size: int) -> tuple[str, str]:
        """Some work, and its checks."""
        x = next(self._serial)
        work, checks = (
            "".join(each.format(n=n, x=x) for n in range(FUNCTIONS * size)) for each in CODE[language]
        )
        return fenced(language, work), checks

    def brief(self, language: str, checks: str) -> str:
        return f"Write the functions.\n\n{fenced(f'{language} checks', checks)}"

    def post(self, size: int) -> Request:
        brief = self.brief("python", self.code("python", size)[1])
        fields = {"title": "Functions", "brief": brief, "bounty": "1 USDG", "duration": "1 day"}
        tools = {"post_task": fields | {"levels": BRIEF["levels"]}}
        return Request("post", fields | {"levels": "\n".join(BRIEF["levels"]), "paid_levels": 1}, tools=tools)

    def post_sealed(self, size: int) -> Request:
        sealed = {"sealed_tests": self.code("python", size)[1], "salt": secrets.token_hex(16)}
        return Request("post", self.post(1).fields | sealed)

    def deliver(self, language: str, size: int) -> Request:
        text, checks = self.code(language, size)
        task = self.market.post(BRIEF | {"brief": self.brief(language, checks)}, bounty=USDG)
        self.market.hire(task, self.user)
        given = {"task": task, "text": text}
        return Request("deliver", {"text": text}, task, {"try_work": given, "deliver": given})

    def dispute(self, size: int) -> Request:
        task = self.market.delivered(poster=self.user, bounty=USDG)
        self.market.grade(task)
        fields = {"statement": SENTENCE * SENTENCES * size}
        return Request("dispute", fields, task, {"dispute": fields | {"task": task}})

    def amend(self, size: int) -> Request:
        payees = (f"0x{next(self._serial):040x}" for _ in range(PAYEES * size))
        comments = f"# {SENTENCE}\n" * (len(FIRST) // 70 * (size - 1))
        text = naming(*payees, text=comments + FIRST)
        return Request("amend", {"text": text, "rationale": "It names the funds that we pay."})

    def object(self, size: int) -> Request:
        fee = self.market.board.call("setFee", next(self._serial) % 400, self.market.executor.address)
        return Request("object-to-change", {"reason": SENTENCE * SENTENCES * size}, self.market.queue(fee))

    def by_feature(self) -> dict[str, Callable[[int], Request]]:
        return {
            "a post with checks": self.post,
            "a post with sealed tests": self.post_sealed,
            **{f"a delivery of {language}": partial(self.deliver, language) for language in CODE},
            "a dispute with a statement": self.dispute,
            "an amendment": self.amend,
            "an objection": self.object,
        }


@dataclass(frozen=True)
class Interfaces:
    """A page and the API are timed to the plan that a wallet signs. The others also sign it and send it."""

    product: Product
    user: str
    browser: httpx.Client
    with_key: tuple[object, ...]
    call_tool: CallTool

    def page(self, request: Request) -> None:
        action = ACTIONS[request.action]
        url = f"{action.url()}{request.target}/" if request.target else action.url()
        reply = self.browser.post(url, data=request.fields)
        assert "data-reviewed" in reply.text, strip_tags(reply.text)

    def api(self, request: Request) -> None:
        body = request.api_fields | {"from": self.user}
        reply = self.browser.post(f"/api/v1/transactions/{request.action}/", json=body)
        assert reply.is_success, reply.text

    def send(self, request: Request) -> None:
        fields = (f"{name}={value}" for name, value in request.api_fields.items())
        run_command(self.product, "send", request.action, *fields, *self.with_key, "--yes")

    def mcp(self, request: Request) -> None:
        for tool, given in request.tools.items():
            assert not self.call_tool(tool, given).get("refused")


def _preview(product: Product, requests: Requests) -> Iterator[Measurement]:
    for language, size in itertools.product(CODE, SIZES):
        work, checks = requests.code(language, size)
        (brief := product.folder / "brief.json").write_text(
            json.dumps(BRIEF | {"brief": requests.brief(language, checks)})
        )
        (result := product.folder / "work.md").write_text(work)
        preview = partial(run_command, product, "preview", "--brief", brief, "--result", result)
        yield Measurement(f"`preview` of {language} x{size} (s)", median_seconds([preview] * RUNS))


def measure() -> Iterator[Measurement]:
    ensure_built()
    with rig(EMBEDDED, {"KEYSTORE_PASSWORD": PASSWORD}) as running:
        requests, product = Requests(running.market), running.product
        cases = {
            (feature, size, interface): [make(size) for _ in range(RUNS)]
            for feature, make in requests.by_feature().items()
            for size, interface in itertools.product(SIZES, ("page", "api", "send", "mcp"))
        }
        key = running.market.keys[requests.user]
        with_key = ("--portal", product.start().url, "--keystore", keystore(product.folder / "key.json", key))
        wait_for(lambda: product.get("/health").is_success)
        caps = ("--max-usdg-a-day", "100 USDG")
        with closing(sign_in_over_http(product.url, key)) as browser, agent(product, *with_key, *caps) as mcp:
            interfaces = Interfaces(product, requests.user, browser, with_key, mcp)
            for (feature, size, interface), made in cases.items():
                if interface != "mcp" or made[0].tools:
                    seconds = median_seconds(partial(getattr(interfaces, interface), each) for each in made)
                    yield Measurement(f"{feature} x{size}, {interface} (s)", seconds)
        yield from _preview(product, requests)
