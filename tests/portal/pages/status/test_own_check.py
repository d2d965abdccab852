"""The check that runs in the reader's browser."""

import json
import random
import struct

import pytest
from django.templatetags.static import static
from playwright.sync_api import expect

from decisions.canonical import canonical, input_hash, parse_object
from decisions.jev.basis_points import to_bps
from decisions.keccak import keccak_hex
from governance.models import Decision, Record
from tests.support.browser import axe_violations

pytestmark = pytest.mark.browser

AWKWARD = [
    r'{"\ud83d\ude00": 1, "\ufb33": 2, "\u20ac": 3, "10": 4, "9": 5, "": 6, "__proto__": {"b": [], "a": {}}}',
    r'{"text": "\u0000\u001f\u007f\u0080\u2028\u202e\ufeff\"\\\/\b\f\n\r\t e\u0301 \ud800 \udc00\ud800"}',
    '{"numbers": [1.0, -0.0, 1e-7, 1e-6, 1e21, 1e20, 0.1, 5e-324, 9007199254740993, 1.7976931348623157e308]}',
    '{"others": [true, false, null, [[]], 333333333.33333329, 4.50, 2e-3]}',
]


def in_browser(page, function, values):
    script = f"async ([url, values]) => {{ const own = await import(url); return values.map({function}); }}"
    return page.evaluate(script, [static("js/verify-hashes.js"), values])


def test_the_browser_hashes_awkward_text_and_numbers_as_python_does(page, live_server, sync):
    page.goto(f"{live_server.url}/status/")
    chance = random.Random(5)
    floats = [struct.unpack("d", chance.randbytes(8))[0] for _ in range(500)]
    texts = [*AWKWARD, json.dumps({"floats": [each for each in floats if abs(each) < float("inf")]})]
    found = in_browser(page, "(text) => own.canonical(JSON.parse(text))", texts)
    assert found == [canonical(parse_object(text)).decode() for text in texts]
    found = in_browser(page, "(text) => own.hashOfText(own.canonical(JSON.parse(text)))", texts)
    assert found == [input_hash(parse_object(text)) for text in texts]

    blobs = [chance.randbytes(size) for size in (*range(280), 20_000)]
    found = in_browser(page, "(bytes) => own.keccak(new Uint8Array(bytes))", list(map(list, blobs)))
    assert found == list(map(keccak_hex, blobs))

    shares = [n / 100_000 for n in range(5, 100_000, 130)]
    assert in_browser(page, "own.basisPoints", shares) == list(map(to_bps, shares))


def test_the_button_checks_the_served_record_against_the_readers_node(page, live_server, other, sync, client):
    def outcome(number):
        page.goto(f"{live_server.url}/decisions/{number}/")
        page.get_by_label("RPC URL").fill(f" {other.market.network.rpc} ")
        page.get_by_role("button", name="Check in my browser").click()
        return expect(page.locator("#own-check-result .notice"))

    grade = other.grade(other.delivered("½ \U0001f600"), result="½ \U0001f600")
    private = other.grade(other.delivered(), False)
    sync()
    for body, _ in other.site.pages.values():
        Record.objects.create(payload_hash=keccak_hex(body), body=body)
    for number, headline in ((1, "hashes agree"), (grade, "hashes agree"), (private, "Withheld.")):
        outcome(number).to_contain_text(headline, timeout=60_000)

    record = Record.objects.get(pk=Decision.find(1, grade).payload_hash)
    record.body = bytes(record.body).replace(b"prime", b"PRIME")
    record.save()
    outcome(grade).to_contain_text("Mismatch.", timeout=60_000)
    assert axe_violations(page) == []
    assert "https:" not in client.get("/status/")["Content-Security-Policy"]
