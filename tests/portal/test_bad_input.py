"""Huge and deeply nested input to every route and command, in processes that cannot grow to hold it."""

import json
import resource
import socket
import subprocess
import sys

import httpx
import pytest

from portal.actions.registry import ACTIONS
from portal.checkout import ROOT
from tests.support.keystores import PASSWORD
from tests.support.market import BRIEF
from tests.support.routes import every_url

pytestmark = [
    pytest.mark.whole,
    pytest.mark.embedded,
    pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_AS"),
]

HEADROOM = 400 * 2**20
HUGE = 4 * 2**30
NESTED = "[" * 50_000
COMMANDS = [
    "verify --file {junk}",
    "preview --brief {junk} --result {junk}",
    "preview --brief {brief} --result {junk}",
    "verdict {junk}",
    "evaluate {junk} --dry-run",
    "dataset import {junk}",
    "restore {junk}",
    "work --portal http://127.0.0.1:1 --keystore {junk} cat",
    "work --portal http://127.0.0.1:1 --keystore {brief} --password-file {junk} cat",
    "veto 1 --reason No --keystore {junk}",
    "deploy --rpc {rpc} --keystore {junk} --succeeds {junk} --out {brief}.new",
]
# One process runs them all, since starting each would take far longer than refusing.
RUN_CAPPED = f"""
import json, resource, sys, django, psutil
from django.core.management import CommandError, call_command, load_command_class
django.setup()
commands = json.loads(sys.argv[1])
for words in commands:
    load_command_class("portal", words[0])
resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + {HEADROOM},) * 2)
for words in commands:
    try:
        call_command(*words, stdout=sys.stderr)
        print("accepted:", *words)
    except CommandError as error:
        if len(str(error)) > 1000:
            print("quoted at length:", *words)
"""


def test_every_command_refuses_a_huge_or_nested_file(market, make_product, tmp_path):
    with (huge := tmp_path / "huge.jsonl").open("wb") as sparse:
        sparse.truncate(HUGE)
    (nested := tmp_path / "nested.jsonl").write_text(NESTED)
    # A result is read as JSON only where its brief has a schema.
    with_schema = BRIEF | {"brief": 'Give a list.\n```json schema\n{"type": "array"}\n```'}
    (brief := tmp_path / "brief.json").write_text(json.dumps(with_schema))
    commands = [
        line.format(junk=junk, brief=brief, rpc=market.network.rpc).split()
        for line in COMMANDS
        for junk in (huge, nested)
    ]
    env = make_product(network=market.network_file, env={"KEYSTORE_PASSWORD": PASSWORD}).env
    ended = subprocess.run(
        [sys.executable, "-c", RUN_CAPPED, json.dumps(commands)],
        cwd=ROOT,
        env=env | {"DJANGO_SETTINGS_MODULE": "portal.settings"},
        capture_output=True,
        text=True,
    )
    assert (ended.returncode, ended.stdout) == (0, ""), ended.stderr[-3000:]


def status_of_a_huge_post(product, path):
    """None of the body is sent, so only a server that refuses by the declared length can answer."""
    with socket.create_connection(("127.0.0.1", product.port), timeout=60) as link:
        head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {HUGE}\r\n\r\n"
        link.sendall(head.encode())
        return int(link.recv(100).split()[1])


def test_every_route_refuses_huge_nested_and_frequent_input(market, start_product):
    limits = "write=0,upload=0,sign-in=0,simulate=0,advice=0,export=3"
    # Each thread's own arena would reserve 64 MB of addresses, and use next to none of it.
    product = start_product(network=market.network_file, env={"RATE_LIMITS": limits, "MALLOC_ARENA_MAX": 1})
    for server in product.child("gunicorn").children():
        server.rlimit(resource.RLIMIT_AS, (server.memory_info().vms + HEADROOM,) * 2)
    token = "t" * 32
    headers = {"Connection": "close", "X-CSRFToken": token, "Cookie": f"portal{product.port}-csrf={token}"}
    bodies = [
        ("application/json", NESTED),
        ("application/json", '{"a":' * 10_000),
        ("application/json", "9" * 50_000),
        ("application/x-www-form-urlencoded", "a=1&" * 10_000),
    ]
    routes = every_url(["1"], name=["1", *ACTIONS])
    with httpx.Client(base_url=product.url, headers=headers, timeout=60, trust_env=False) as client:
        statuses = {
            (route, body[:8]): client.post(route, content=body, headers={"Content-Type": kind}).status_code
            for route in routes
            for kind, body in bodies
        }
        assert {key: status for key, status in statuses.items() if status >= 500} == {}
        assert 400 in statuses.values()
        assert {status_of_a_huge_post(product, route) for route in routes} == {413}
        assert 429 in [client.get("/api/v1/decisions.csv").status_code for _ in range(8)]
        assert client.get("/tasks/").status_code == 200
    assert "Traceback" not in product.log
