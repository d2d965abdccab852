import csv
import io
import json

import pytest

from portal.api.exports import as_text
from tests.support.api import get, sign_in
from tests.support.eventful import hold, panel_grade
from tests.support.history import FORMULA, SECRET, make_history
from tests.support.market import GRADE, YES


def download(client, name):
    reply = client.get(f"/api/v1/{name}")
    assert (reply.status_code, reply.streaming) == (200, True)
    return reply.getvalue().decode("utf-8-sig")


@pytest.mark.slow
def test_exports_hold_the_list_in_batches_and_withhold_what_it_withholds(
    market, brain, jev, client, monkeypatch
):
    monkeypatch.setattr("portal.api.exports.BATCH", 2)
    market.record(GRADE, YES, YES, **hold(panel_grade() | {"model": FORMULA}))
    make_history(market, brain, jev)
    listed = get(client, "decisions/")["results"][::-1]
    text = download(client, "decisions.jsonl")
    lines = [json.loads(line) for line in text.splitlines()]
    records = [line.pop("record") for line in lines]
    assert lines == listed
    assert [
        each["outcome"] for each, record in zip(lines, records, strict=True) if record and record["withheld"]
    ] == ["rejected"]

    sheet = download(client, "decisions.csv?stage=grade")
    rows = list(csv.DictReader(io.StringIO(sheet)))
    assert [row["outcome"] for row in rows] == ["not-applied", "accepted", "rejected"]
    assert rows[0]["model"] == f"'{FORMULA}"
    assert SECRET not in text + sheet
    assert client.get("/api/v1/decisions.csv?stage=junk").json()["fields"].keys() == {"stage"}

    sign_in(client, market.poster)
    assert SECRET not in download(client, "decisions.jsonl")
    sign_in(client, market.worker)
    assert SECRET in download(client, "decisions.jsonl")
    assert "private" in client.get("/api/v1/decisions.jsonl")["Cache-Control"]


def test_exports_have_a_limit_of_their_own(sync, client, settings):
    settings.RATE_LIMITS = settings.RATE_LIMITS | {"export": 1}
    assert download(client, "decisions.csv").startswith("set,id,")
    assert "export limit" in client.get("/api/v1/decisions.jsonl").json()["error"]
    get(client, "decisions/")


@pytest.mark.parametrize(
    ("cell", "written"),
    [
        ("=1+1", "'=1+1"),
        ("\t\r @SUM(A1)", "'@SUM(A1)"),
        ("-2", "'-2"),
        ("＋1", "'＋1"),
        ('a;"=1;+2', "a;'\"=1;'+2"),
        ("two\n=lines", "two =lines"),
        ("Fee 3% - 1% = 2%", "Fee 3% - 1% = 2%"),
    ],
)
def test_outside_text_never_starts_a_formula(cell, written):
    assert as_text(cell) == written
