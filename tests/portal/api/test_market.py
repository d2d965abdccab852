import json

import pytest

from decisions.documents.result import result_hash
from governance.chain.units import checksum
from portal.search.indexing import update_index
from tests.support.api import get, ids, queries, sign_in
from tests.support.history import FORMULA, SECRET, make_history
from tests.support.market import BRAIN, BRIEF, USDG


@pytest.mark.slow
def test_a_task_tells_what_happened_and_what_happens_next(market, brain, jev, client):
    history = make_history(market, brain, jev)
    paid = get(client, f"tasks/{history.paid}/")
    assert (paid["status"], paid["bounty"], paid["brief"]) == ("paid", str(10 * USDG), BRIEF)
    assert (paid["worker"], paid["result"]["text"]) == (checksum(market.worker), "13")
    steps = [step["title"] for step in paid["timeline"]]
    assert steps[:4] == ["Posted", "Hired", "Delivered", "Accepted"]
    assert get(client, f"decisions/{paid['timeline'][3]['judgement']['decision']}/")["task"] == history.paid

    rejected = get(client, f"tasks/{history.rejected}/")
    assert (rejected["title"], rejected["standing"]["nextStep"]) == (
        FORMULA,
        "The worker may dispute the grade.",
    )
    unreadable = get(client, f"tasks/{history.unreadable}/")
    assert (unreadable["brief"], unreadable["worker"], unreadable["result"]) == (None, None, None)
    assert unreadable["briefProblem"]
    assert ids(client, f"tasks/?worker={market.worker}&status=in-progress") == [history.rejected]

    totals = get(client, "totals/")
    assert (totals["tasks"], totals["paid"]) == (3, paid["terms"]["payout"])
    worker = get(client, f"workers/{market.worker}/")
    assert (worker["staked"], worker["trackRecord"]["earned"]) == (str(500 * BRAIN), totals["paid"])
    assert get(client, "workers/claude/")["house"]
    assert checksum(market.worker) in ids(client, "workers/?kind=staked&limit=1")

    (to_do,) = get(client, f"accounts/{market.worker}/")["toDo"]
    assert (to_do["action"], to_do["by"]) == ("Check the grade", rejected["standing"]["by"])
    assert get(client, to_do["page"][1:]) == rejected
    assert history.rejected in [task["id"] for task in get(client, f"accounts/{market.poster}/")["waiting"]]

    update_index()
    assert [hit["page"] for hit in get(client, "search/?q=prime+name")["results"]][
        -1
    ] == f"/tasks/{history.paid}/"
    assert get(client, f"search/?q={SECRET}")["results"] == []
    assert "at most 200" in get(client, f"search/?q={'a' * 201}", 409)["error"]


@pytest.mark.slow
def test_only_the_worker_gets_withheld_work_and_never_under_the_public_etag(market, brain, jev, client):
    task = make_history(market, brain, jev).rejected
    (grade,) = ids(client, "decisions/?outcome=rejected")
    paths = [f"tasks/{task}/", f"decisions/{grade}/"]

    def shown():
        return [json.dumps(get(client, path)) for path in paths]

    public = shown()
    etags = [client.get(f"/api/v1/{path}")["ETag"] for path in paths]
    assert not any(SECRET in each or result_hash(SECRET) in each for each in public)
    sign_in(client, market.poster)
    assert shown() == public
    sign_in(client, market.worker)
    assert all(SECRET in each for each in shown())
    for path, etag in zip(paths, etags, strict=True):
        own = client.get(f"/api/v1/{path}", headers={"if-none-match": etag})
        assert (own.status_code, "private" in own["Cache-Control"]) == (200, True)


def test_wide_numbers_are_exact_and_longer_lists_make_no_more_queries(market, sync, client):
    market.enrol(price=2**128 - 1)
    market.delivered()
    sync()
    assert get(client, f"workers/{market.worker}/")["price"] == str(2**128 - 1)
    before = [queries(client, path) for path in ("tasks/", "workers/")]
    for _ in range(2):
        market.delivered(model=market.enrol(market.new_account()))
    sync()
    assert [queries(client, path) for path in ("tasks/", "workers/")] == before
    second = client.get(get(client, "workers/?limit=2")["next"]).json()["results"]
    assert second == get(client, "workers/")["results"][2:4]
