import json
import os
import time

import pytest
from django.core.management import CommandError, call_command

from decisions.documents.result import result_hash
from governance.archive import results
from governance.chain.identifiers import NO
from governance.models import Alert, Ask, Decision, Record, Result, Task
from portal.runtime import rolling_backups
from portal.runtime.doctor import services
from tests.support.dishonest import Site
from tests.support.market import DAY, HOUR


@pytest.fixture
def backups(settings, tmp_path, transactional_db):
    settings.DATA_DIR = tmp_path
    Record.objects.create(payload_hash="kept", body=b"")
    rolling_backups.folder().mkdir()
    return rolling_backups.folder()


def made_ago(folder, seconds, size=0):
    with (file := folder / f"portal-{seconds}.zip").open("wb") as opened:
        opened.truncate(size)
    os.utime(file, (time.time() - seconds,) * 2)


def test_hourly_backups_are_thinned_to_one_a_day_for_a_week(backups):
    for hours in range(2, 20 * 24):
        made_ago(backups, hours * HOUR)
    (backups / "mine.zip").touch()
    assert rolling_backups.is_due()
    assert "2 hours" in services.backups().sentence

    rolling_backups.make()

    ages = sorted(round((time.time() - each.stat().st_mtime) / HOUR) for each in backups.glob("portal-*"))
    assert not rolling_backups.is_due()
    assert ages[:3] == [0, 2, 3]
    assert len(ages) <= 10
    assert 6 * 24 - 1 <= ages[-1] <= 7 * 24
    assert (backups / "mine.zip").exists()


def test_a_backup_that_would_fill_the_disk_is_an_alert_and_deletes_nothing(backups):
    made_ago(backups, 2 * DAY, size=2**40)
    rolling_backups.make()
    assert [each.name for each in backups.iterdir()] == [f"portal-{2 * DAY}.zip"]
    assert "nearly full" in Alert.objects.get().body
    assert services.backups().level == "warning"


def test_lost_records_and_work_come_back_from_another_portal_by_their_hashes(
    market, brain, jev, capsys, monkeypatch
):
    market.hire(number := market.post(), market.enrol())
    brain()
    results.store_result(Task.objects.get(), "13", result_hash("13"))
    market.submit(number, "13", uri=results.result_uri(result_hash("13")))
    market.propose(market.board.call("setFee", 100, market.admin))
    brain()
    bodies = {each.payload_hash: bytes(each.body) for each in Record.objects.all()}
    grade, change = (Decision.objects.get(stage=stage).payload_hash for stage in ("grade", "change"))
    Ask.objects.update(record=None)
    Record.objects.all().delete()
    Result.objects.all().delete()

    with Site() as site:
        site.statuses[f"/records/{NO}.json"] = 404
        site.pages[f"/records/{grade}.json"] = (bodies[grade], {})
        site.pages[f"/records/{change}.json"] = (bodies[change] + b" ", {})
        site.pages[f"/records/{result_hash('13')}.txt"] = (b"13", {})
        # The portal rate-limits one request until the command has waited.
        site.statuses[limited := f"/records/{grade}.json"] = 429
        monkeypatch.setattr("governance.audit.refill.sleep", lambda seconds: site.statuses.pop(limited))
        with pytest.raises(CommandError, match="lacks the rest"):
            call_command("refill", "--portal", f"{site.url}/", "--json")

    # The hire was made by hand, and never had a record.
    counts = {"records": {"filled": 1, "missing": 2}, "results": {"filled": 1, "missing": 0}}
    assert json.loads(capsys.readouterr().out) == counts
    assert [bytes(each.body) for each in Record.objects.filter(withheld=False)] == [bodies[grade]]
    assert results.visible_result(Task.objects.get()) == "13"
