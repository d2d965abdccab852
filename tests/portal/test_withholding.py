"""Work that is not paid for is seen by the worker who delivered it, and by nobody else."""

import base64
import logging
from datetime import UTC, datetime

import pytest

from decisions.documents.result import result_hash
from governance.models import Alert, Attempt, Decision, Task
from governance.models.tasks import Status
from portal import monitoring
from portal.actions.registry import ACTIONS
from portal.operator.tokens import make_token
from portal.presenters.search import search
from portal.search.indexing import update_index
from tests.support.market import BRIEF
from tests.support.routes import every_url
from tests.support.uploads import deliver, hired
from tests.support.visitors import signed_in, words

MARKERS = ("zebrawork", "zebraoutput", "zebraerror")
# The code puts its two markers together as it runs, so that each can only come from the run.
WORK = 'zebrawork\n```python\nprint("zebra" + "output")\nraise ValueError("zebra" + "error")\n```'
CHECKED = BRIEF | {"brief": "Write `prime()`.\n```python checks\nassert prime() == 13\n```"}


@pytest.fixture(autouse=True)
def _no_rate_limits(settings):
    settings.RATE_LIMITS = dict.fromkeys(settings.RATE_LIMITS, 0)


def body_of(response):
    return b"".join(response.streaming_content if response.streaming else [response.content]).decode()


def leaks(client, market, secrets, *, numbers, hashes):
    """The URLs, of all that the URL map has for these values, that give away any of the secrets."""
    values = [*map(str, numbers), *hashes, market.worker, market.poster]
    # A permanent address leads to the same view as the short one.
    urls = every_url(values, board=[], name=[market.worker, *ACTIONS])
    assert {"/tasks/1/", "/decisions/2/", f"/accounts/{market.worker}/feed.atom"} <= set(urls)
    found = []
    for url in [*urls, *(f"/search/?q={each}" for each in ("prime", *hashes))]:
        response = client.get(url)
        if any(secret in body_of(response) + str(response.headers) for secret in secrets):
            found.append(url)
    return found


@pytest.mark.slow
def test_a_marker_in_rejected_work_and_its_run_reaches_only_its_worker(market, brain, client, caplog):
    caplog.set_level(logging.DEBUG)
    task = hired(market, brief=CHECKED)
    deliver(client, market, task, WORK)
    poster, worker = signed_in(market.poster), signed_in(market.worker)

    for act in (market.dispute, market.appeal, None):
        brain()
        assert all(marker in words(worker, f"/tasks/{task}/") for marker in MARKERS)
        assert "zebra" not in poster.get(f"/tasks/{task}/").text
        if act:
            act(task)

    market.skip_to(market.step_ends_at(task) + 1)
    brain()
    assert Task.objects.get().status == Status.REFUNDED
    records = list(Decision.objects.exclude(stage="hire").values_list("payload_hash", flat=True))
    assert len(records) == 3
    update_index()
    sweep = {"numbers": range(1, 5), "hashes": [*records, result_hash(WORK)]}
    assert leaks(client, market, ["zebra"], **sweep) == []
    assert leaks(poster, market, ["zebra"], **sweep) == []
    assert not any(search(marker).hits for marker in MARKERS)
    assert "zebra" not in caplog.text
    assert "zebra" not in str(list(Alert.objects.values()))

    url = f"/records/{records[0]}.json"
    public, own = client.get(url), worker.get(url)
    assert (public["x-brainchain-withheld"], public["Cache-Control"]) == ("result", "no-cache")
    assert all(marker in own.text for marker in MARKERS)
    assert "Access-Control-Allow-Origin" not in own
    for own_url in (url, f"/tasks/{task}/", f"/tasks/{task}/result.txt", f"/records/{result_hash(WORK)}.txt"):
        response = worker.get(own_url)
        assert "zebrawork" in response.text
        assert "no-store" in response["Cache-Control"]


def test_a_withheld_record_is_not_pinned_once_the_work_is_accepted(market, brain, jev, client):
    task = hired(market)
    deliver(client, market, task, "zebrawork")
    jev.answer([0.9, 0.05, 0.05])
    brain()
    url = f"/records/{Decision.objects.get(stage='grade').payload_hash}.json"
    cached = {"If-None-Match": client.get(url)["ETag"]}
    assert client.get(url, headers=cached).status_code == 304
    market.dispute(task)
    jev.answer("pay")
    brain()
    market.finalize(task)
    brain()
    assert "zebrawork" in client.get(url, headers=cached).text


@pytest.mark.slow
def test_a_rejected_task_does_not_reveal_text_that_another_task_made_public(market, brain, jev, client):
    text, rejected = "zebrawork", hired(market)
    market.submit(rejected, text)
    jev.answer([0.9, 0.05, 0.05])
    brain()
    accepted = hired(market)
    deliver(client, market, accepted, text)
    jev.answer([0.05, 0.05, 0.9])
    brain()
    assert text in words(client, f"/tasks/{accepted}/")

    own = Decision.objects.get(task__id=Task.find(1, rejected).id, stage="grade")
    secrets = [text, result_hash(text), base64.b64encode(text.encode()).decode()]
    found = leaks(client, market, secrets, numbers=[rejected, own.number], hashes=[own.payload_hash])
    # The grade's number is also the accepted task's, and an export holds every decision.
    export = "/api/v1/decisions.jsonl"
    posters = f"/api/v1/accounts/{market.poster}/tasks."
    others = [url for url in found if not url.startswith((export[:-5], posters))]
    assert [url for url in others if f"tasks/{accepted}/" not in url] == []
    (line,) = (each for each in body_of(client.get(export)).splitlines() if own.payload_hash in each)
    assert not any(secret in line for secret in secrets)
    for ending in ("csv", "jsonl"):
        assert body_of(client.get(posters + ending)).count(text) == 1


@pytest.mark.slow
def test_naming_another_tasks_upload_makes_it_neither_readable_nor_public(market, brain, jev, client):
    first, thief = hired(market), market.new_account()
    uri = deliver(client, market, first, "zebrawork")
    second = hired(market, thief)
    market.submit(second, "zebrawork", uri=uri)
    jev.answer([0.9, 0.05, 0.05])
    brain()
    assert len(jev.requests) == 1
    assert "It was not uploaded for this task." in words(client, f"/tasks/{second}/")
    market.grade(second)
    brain()
    sweep = {"numbers": [first, second], "hashes": [result_hash("zebrawork")]}
    assert leaks(signed_in(thief), market, ["zebra"], **sweep) == []


@pytest.mark.slow
def test_the_tokens_cost_and_timings_of_withheld_work_reach_only_its_worker(
    market, brain, jev, client, monkeypatch
):
    monkeypatch.setattr(monitoring, "attempt_totals", monitoring.AttemptTotals())
    deliver(client, market, hired(market), "13")
    jev.fail(529)
    jev.answer([0.9, 0.05, 0.05])
    brain()
    brain(impatient=True)
    figures = {"latency_ms": 4_321_987, "input_tokens": 4_321_987, "output_tokens": 4_321_987}
    Attempt.objects.update(**figures, cost_nano_usd=4_321_987, at=datetime(2019, 6, 7, tzinfo=UTC))
    secrets = ["4321987", "4,321,987", "8643974", "8.643974e", "8643.974", "2019-06-07"]
    sweep = {"numbers": [1, 2], "hashes": [Decision.objects.get(stage="grade").payload_hash]}
    assert leaks(client, market, secrets, **sweep) == []
    own = {"/decisions/2/", "/api/v1/decisions/2/", "/tasks/1/", "/api/v1/tasks/1/"}
    worker = signed_in(market.worker)
    assert all(any(secret in worker.get(url).text for secret in secrets) for url in own)
    assert "withheld with the work" in words(client, "/decisions/2/")

    assert "portal_jev_asks_total 1.0" in client.get("/metrics").text
    assert "portal_jev_input_tokens_total 0.0" in client.get("/metrics").text
    operator = {"Authorization": f"Bearer {make_token('Prometheus')[1]}"}
    assert "portal_jev_input_tokens_total 8.643974e+06" in client.get("/metrics", headers=operator).text
