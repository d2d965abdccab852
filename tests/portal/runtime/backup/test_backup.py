import gc
import json
import threading
import tracemalloc
from zipfile import ZipFile

import pytest
from django.core.management import CommandError, call_command
from django.db import connection

from decisions.models import Dataset
from governance.models import Ask, Broadcast, Cursor, Decision, Job, Record
from portal.checkout import version
from portal.runtime import database
from portal.runtime.database import DatabaseSchema
from tests.support.deciding import age_transactions
from tests.support.eventful import make_eventful

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def file(tmp_path, settings):
    settings.DATA_DIR = tmp_path / "data"
    settings.DATA_DIR.mkdir()
    return tmp_path / "backup.zip"


def contents():
    return {
        name: list(model._base_manager.order_by("pk").values())
        for name, model in DatabaseSchema().tables().items()
    }


def lose_everything():
    call_command("flush", interactive=False)


def refusal(*arguments):
    with pytest.raises(CommandError) as refused:
        call_command(*arguments)
    assert refused.value.returncode == 2
    return str(refused.value)


@pytest.mark.slow
def test_a_history_comes_back_exactly_and_nothing_is_asked_again(file, market, brain, jev, settings):
    make_eventful(market, brain, jev, lambda text: f"{text} \0é😀")
    Dataset.objects.create(name="stamped when it was made")
    (settings.DATA_DIR / "secret-key").write_text("the key")
    before, asked = contents(), len(jev.requests)
    call_command("backup", file)
    lose_everything()
    (settings.DATA_DIR / "secret-key").unlink()

    call_command("restore", file)

    # So decisions made since the backup are not taken for forgeries.
    assert Cursor.objects.filter(is_taking_over=True).update(is_taking_over=False)
    assert contents() == before
    assert (settings.DATA_DIR / "secret-key").read_text() == "the key"
    assert {each.stat().st_mode & 0o777 for each in (file, settings.DATA_DIR / "secret-key")} == {0o600}
    brain(impatient=True)
    assert len(jev.requests) == asked
    market.propose(market.board.call("setFee", 123, market.admin))
    brain()
    assert Ask.objects.latest("id").id > before["governance.ask"][-1]["id"]


@pytest.mark.slow
def test_an_older_backup_neither_reuses_nor_skips_a_nonce(file, market, sync, brain, jev):
    def propose(fee):
        market.propose(market.board.call("setFee", fee, market.admin))

    propose(100)
    market.node.request("evm_setAutomine", False)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("governance.brain.sender.LONGEST_RUN", 0)
        brain()
    assert Broadcast.objects.count() == 1
    call_command("backup", file)
    market.mine()
    market.node.request("evm_setAutomine", True)
    propose(200)
    brain(impatient=True)
    used = market.node.nonce(market.brain)
    lose_everything()

    call_command("restore", file)
    age_transactions()
    propose(300)
    brain(impatient=True)

    nonces = list(Broadcast.objects.order_by("id").values_list("nonce", flat=True))
    assert nonces == [0, *range(used, market.node.nonce(market.brain))]
    assert len(jev.requests) == Decision.objects.count() == 3
    assert not Job.objects.filter(about__startswith="sender:").exists()


def test_writers_go_on_during_a_backup_which_shows_one_moment(file, monkeypatch):
    def write():
        Record.objects.create(payload_hash="late", body=b"")
        connection.close()

    def dump(model, real=database.dump):
        if model._meta.label == Record._meta.label:
            (writer := threading.Thread(target=write)).start()
            writer.join()
        return real(model)

    Record.objects.create(payload_hash="early", body=b"")
    monkeypatch.setattr(database, "dump", dump)
    call_command("backup", file)
    assert Record.objects.count() == 2
    lose_everything()
    call_command("restore", file)
    assert Record.objects.get().payload_hash == "early"


@pytest.mark.slow
def test_memory_does_not_grow_with_the_table(file):
    def peak_with(rows):
        Record.objects.bulk_create(Record(payload_hash=str(n), body=bytes(20_000)) for n in range(rows))
        gc.collect()
        tracemalloc.start()
        try:
            call_command("backup", file)
            Record.objects.all()._raw_delete("default")
            call_command("restore", file)
            peak = tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()
        assert Record.objects.count() == rows
        file.unlink()
        lose_everything()
        return peak

    # Most of a peak is the schema, whose size is beside the point. The second table is 40 MB larger.
    small, large = peak_with(300), peak_with(2_300)
    assert large - small < 10_000_000


def test_nothing_is_ever_overwritten(file, settings):
    assert "holds nothing" in refusal("backup", file)
    Record.objects.create(payload_hash="kept", body=b"")
    (key := settings.DATA_DIR / "secret-key").write_text("old")
    call_command("backup", file)
    assert "exists" in refusal("backup", file)
    assert "in use" in refusal("restore", file)
    lose_everything()
    key.write_text("new")
    assert "would be replaced" in refusal("restore", file)
    assert (key.read_text(), DatabaseSchema().is_empty()) == ("new", True)


@pytest.mark.slow
def test_a_damaged_backup_restores_nothing(file):
    Dataset.objects.create(name="read before the damage")
    Record.objects.create(payload_hash="kept", body=bytes(range(256)))
    call_command("backup", file)
    lose_everything()
    whole = file.read_bytes()
    with ZipFile(file) as archive:
        inside = archive.getinfo("tables/governance.record.jsonl").header_offset + 150
    for damaged in (whole[:-100], whole[:inside] + bytes(8) + whole[inside + 8 :], b""):
        file.write_bytes(damaged)
        assert "damaged" in refusal("restore", file)
        assert DatabaseSchema().is_empty()


def test_a_backup_from_a_later_version_is_refused_by_its_version(file, tmp_path):
    Record.objects.create(payload_hash="kept", body=b"")
    call_command("backup", file)
    lose_everything()
    with ZipFile(file) as archive, ZipFile(later := tmp_path / "later.zip", "w") as copy:
        manifest = json.loads(archive.read("manifest.json"))
        assert manifest["version"] == version()
        manifest["migrations"]["governance"] = "9999_not_written_yet"
        copy.writestr("manifest.json", json.dumps(manifest | {"version": "9.0.0"}))
    assert "Version 9.0.0 made this backup" in refusal("restore", later)
    assert DatabaseSchema().is_empty()
