"""What format version 1 stored opens whole, and goes on working. See version1/README.md."""

import json
import sqlite3
import subprocess
import tarfile
import time
from contextlib import closing
from pathlib import Path
from zipfile import ZipFile

import pytest
from eth_account import Account

from decisions.keccak import keccak_hex
from governance.chain.network import load_network, parse_network
from portal.checkout import version
from portal.practice import accounts
from portal.practice.deploying import BLUEPRINT
from tests.support.market import Market
from tests.support.product import wait_for

FILES = Path(__file__).with_name("version1")
TOKEN = "bcp_cc2beea2c7e59312edf573c296a268d003160872ff4cfe4d"

# Every table and column of version 1 must come through with its values, unless it is named below.
RENAMED = {
    "governance.chore": "governance.advicejob",
    "governance.duty": "governance.job",
    "governance.duty.holder": "lease_owner",
    "governance.duty.version": "woken_at",
    "governance.acceptance.turn": "key",
    "governance.simulation.mark": "fingerprint",
    "governance.vigil": "governance.watchstart",
    "governance.watchertransaction.mark": "fingerprint",
    "portal.errand": "portal.operatorrun",
}
# Tables and columns that a migration changes on purpose, or that hold nothing of lasting worth.
REWRITTEN = {
    "auth.permission",
    "contenttypes.contenttype",
    "governance.ask.round",  # a motion's was its id, negated
    "governance.chore.mirror_version",  # the judge's figures are counted again
    "governance.decision.verdict",  # every decision is verified again
    "governance.download.due_at",
    "governance.download.tries",
    "portal.indexmark",  # the search index is made again
    "portal.posting",
}


@pytest.fixture
def install(tmp_path):
    with tarfile.open(FILES / "install.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


@pytest.fixture(params=["data folder", pytest.param("backup", marks=pytest.mark.services)])
def upgraded(request, install, make_product):
    """A stopped product that holds the old install, and a backup of that install at its old schema."""
    product = make_product(embedded=request.param == "data folder", empty=False, env={"HOUSE_TASKS": "false"})
    if request.param == "backup":
        succeed(product, "restore", FILES / "backup.zip")
        return product, FILES / "backup.zip"
    (install / "data").rename(product.data)
    succeed(product, "backup", install / "before.zip")
    succeed(product, "migrate")
    return product, install / "before.zip"


def succeed(product, *arguments):
    done = product.run(*arguments)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def tables_in(backup):
    with ZipFile(backup) as archive:
        return {
            name: [dict(zip(columns, json.loads(line), strict=True)) for line in lines]
            for name, columns in json.loads(archive.read("manifest.json"))["columns"].items()
            if (lines := archive.read(f"tables/{name}.jsonl").splitlines())
        }


@pytest.mark.slow
def test_every_stored_value_comes_through(upgraded, tmp_path):
    product, before = upgraded
    made = json.loads(succeed(product, "backup", tmp_path / "after.zip", "--json"))
    old, new = tables_in(before), tables_in(tmp_path / "after.zip")

    assert made["version"] == version()
    assert len(old["governance.record"]) == 90
    for table in old.keys() - REWRITTEN:
        kept = [column for column in old[table][0] if f"{table}.{column}" not in REWRITTEN]
        renamed = [RENAMED.get(f"{table}.{column}", column) for column in kept]
        was = {json.dumps([row[column] for column in kept], sort_keys=True) for row in old[table]}
        rows = new[RENAMED.get(table, table)]
        assert was <= {json.dumps([row[column] for column in renamed], sort_keys=True) for row in rows}, table
    with ZipFile(before) as archive:
        for name in ("secret-key", "network.json", "sample-history"):
            assert (product.data / name).read_bytes() == archive.read(f"files/{name}")


@pytest.mark.services
@pytest.mark.slow
def test_a_backup_restores_into_an_empty_database_that_is_already_migrated(make_product, tmp_path):
    product = make_product()
    succeed(product, "migrate")
    assert json.loads(succeed(product, "restore", FILES / "backup.zip", "--json"))["version"] == "0.1.0"
    succeed(product, "migrate", "--check")


def test_the_network_file_reads_back_as_it_was_written():
    network, written = load_network(str(FILES / "ours.json")), json.loads((FILES / "ours.json").read_text())
    assert network.operated
    assert written.items() <= network.as_file().items()


def test_the_published_network_is_one_that_the_first_release_of_work_can_read(market, sync, client):
    known = json.loads((FILES / "ours.json").read_text())
    published = client.get("/api/v1/network/").json()["network"]
    assert published.keys() <= known.keys()
    for each in published["sets"]:
        assert each.keys() == known["sets"][0].keys()
        assert each["release"].split(".")[:2] == ["3", "6"]
    read_back = parse_network(published)
    assert read_back.active.release == market.network.active.release
    assert read_back.constitution == BLUEPRINT.constitution


def resume_where_it_stopped(product):
    """The practice chain's clock would otherwise jump to today, past every deadline."""
    with closing(sqlite3.connect(product.data / "chain.sqlite3")) as journal, journal:
        (stopped_at,) = journal.execute("SELECT max(timestamp) FROM blocks").fetchone()
        journal.execute(
            "UPDATE facts SET value = ? WHERE name = 'clock_ahead'", [stopped_at - int(time.time())]
        )


@pytest.mark.whole
def test_the_old_network_goes_on_deciding(upgraded, install):
    product, _ = upgraded
    resume_where_it_stopped(product)
    product.start()

    def api(path, **options):
        return product.get(f"/api/v1/{path}", **options).json()

    (keystore := install / "worker.json").write_text(
        json.dumps(Account.encrypt(accounts.WORKER.key, "x", kdf="pbkdf2", iterations=2))
    )
    work = [
        "work",
        "--portal",
        product.url,
        "--keystore",
        keystore,
        "--state",
        install / "work",
        "--",
        "false",
    ]
    with subprocess.Popen([*product.command, *work], env=product.env | {"KEYSTORE_PASSWORD": "x"}) as worker:
        try:
            wait_for(lambda: api("tasks/40/")["accepted"] and api("tasks/41/")["accepted"], 200, every=0.3)
        finally:
            worker.terminate()
    wait_for(lambda: api("proposals/13/")["course"], every=0.3)
    wait_for(lambda: all(each["course"] for each in api("motions/")["results"]), every=0.3)

    listed = json.loads((install / "api.json").read_text())
    for decision in listed["decisions"]:
        now = api(f"decisions/{decision['id']}/")
        assert [now[key] for key in ("outcome", "judge", "payloadHash")] == [
            decision[key] for key in ("outcome", "judge", "payloadHash")
        ]
        if decision["verdict"] == "match":
            assert (
                keccak_hex(product.get(f"/records/{now['payloadHash']}.json").content) == now["payloadHash"]
            )
    for task in listed["tasks"][2:]:
        assert api(f"tasks/{task['id']}/")["status"] == task["status"]
    assert api("datasets/sums/", headers={"Authorization": f"Bearer {TOKEN}"})["name"] == "sums"
    assert api("decisions/?verdict=mismatch")["results"] == []

    wait_for(lambda: api("treasury/")["addsUp"] and api("quality/")["weeks"], every=0.3)
    assert {each["kind"] for each in api("treasury/entries/?limit=200")["results"]} >= {
        "deposit",
        "fee",
        "bounty",
    }
    assert "change" in {each["setBy"] for each in api("settings/history/?setting=feeBps")["results"]}

    market = Market(load_network(str(product.data / "network.json")), install / "market.json")
    market.skip(7 * 3_600)
    wait_for(lambda: api("tasks/40/")["status"] == "paid", every=0.3)
    assert "Traceback" not in product.log
