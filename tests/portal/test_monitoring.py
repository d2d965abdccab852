from datetime import timedelta

import pytest
from django.db.models import F
from prometheus_client.parser import text_string_to_metric_families

from governance.models import Alert, Attempt, Cursor, Job, Transaction, VerdictCount
from portal.monitoring import AttemptTotals


def scrape(client):
    reply = client.get("/metrics")
    assert "no-store" in reply["Cache-Control"]
    families = text_string_to_metric_families(reply.content.decode())
    samples = (sample for family in families for sample in family.samples)
    return {
        " ".join([each.name.removeprefix("portal_"), *each.labels.values()]): each.value for each in samples
    }


@pytest.fixture
def asked(market, brain, jev):
    """One question, answered at the second attempt."""
    jev.fail(529)
    market.propose(market.board.call("setFee", 100, market.admin))
    brain()
    brain(impatient=True)


def test_the_judge_s_attempts_are_counted_by_cause_with_their_cost_and_latency(asked, client, settings):
    Attempt.objects.filter(cause="").update(latency_ms=300, cost_nano_usd=2_500_000)
    Attempt.objects.exclude(cause="").update(latency_ms=40, cost_nano_usd=None)
    found = scrape(client)
    assert (found["jev_asks_total"], found["jev_failed_attempts_total load"]) == (1, 1)
    assert found["jev_failed_attempts_total key"] == 0
    assert (found["jev_cost_usd_total"], found["jev_unpriced_attempts_total"]) == (0.0025, 1)
    assert [found[f"jev_latency_seconds_bucket {le}"] for le in ("0.1", "0.25", "0.5", "+Inf")] == [
        1,
        1,
        2,
        2,
    ]
    assert found["jev_latency_seconds_sum"] == 0.34
    assert settings.JEV_API_KEY not in client.get("/metrics").content.decode()


def test_a_process_reads_old_attempts_once_and_agrees_with_a_fresh_one(asked):
    Attempt.objects.update(at=F("at") - timedelta(hours=1))
    running = AttemptTotals()
    running.totals()
    assert running.through == Attempt.objects.latest("id").id
    Attempt.objects.create(ask=Attempt.objects.first().ask, provider="custom", latency_ms=7, cause="load")
    assert running.totals() == running.totals() == AttemptTotals().totals()
    assert running.totals()["count", "load", "change"] == 2


def test_the_backlog_and_the_mirror_s_lag_are_shown(asked, client):
    quiet = scrape(client)
    assert (quiet["duties_due brain"], quiet["transactions_in_flight"], quiet["mirror_lag_blocks"]) == (
        0,
        0,
        0,
    )
    now = Cursor.load().now
    Job.objects.schedule({"task:1": now - 600, "task:2": now + 600, "sender:0x": 0})
    Cursor.objects.update(head=F("block") + 5, current_at=F("current_at") - 100)
    first, second = Transaction.objects.order_by("id")[:2]
    Transaction.objects.filter(id=first.id).update(progress="signed")
    Transaction.objects.filter(id=second.id).update(progress="failed")
    Alert.objects.create(key="new", severity="info", title="", body="")
    VerdictCount.objects.update_or_create(verdict="mismatch", defaults={"count": 4})
    found = scrape(client)
    assert (found["duties_due brain"], found["duties_overdue brain"], found["duties_due sandbox"]) == (
        3,
        1,
        0,
    )
    assert (found["transactions_in_flight"], found["transactions_failed"]) == (1, 1)
    assert (found["mirror_lag_blocks"], found["decisions mismatch"]) == (5, 4)
    assert found["mirror_lag_seconds"] >= 100
    assert found["alerts_unsent"] == quiet["alerts_unsent"] + 1
