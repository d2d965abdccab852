"""Version 1's verdicts are made again, and the records that it published still verify."""

import json
import sqlite3
import tarfile
from collections import Counter
from contextlib import closing

import pytest

from tests.support.product import wait_for
from tests.upgrade.test_version1 import FILES, resume_where_it_stopped


@pytest.mark.whole
def test_a_wrong_verdict_is_mended_and_every_old_record_verifies(make_product, tmp_path):
    with tarfile.open(FILES / "install.tar.xz") as archive:
        archive.extractall(tmp_path / "old", filter="data")
    product = make_product(embedded=True, empty=False, env={"HOUSE_TASKS": "false"})
    (tmp_path / "old/data").rename(product.data)
    with closing(sqlite3.connect(product.data / "portal.sqlite3")) as database, database:
        wrong = database.execute("UPDATE governance_decision SET verdict = 'mismatch'").rowcount
        database.execute("DELETE FROM governance_verdictcount")
    assert wrong > 50
    resume_where_it_stopped(product)
    product.start()

    def counts():
        return Counter(product.get("/api/v1/status/").json()["verdicts"])

    # One of its decisions was recorded by hand, with no record.
    wait_for(
        lambda: (found := counts())["match"] + found["withheld"] + 1 == found.total() >= wrong, every=0.5
    )
    assert counts()["unverified"] == 1
    as_an_outsider = json.loads(product.run("verify", "--all", "--json").stdout)["counts"]
    assert (as_an_outsider["mismatch"], as_an_outsider["unverified"]) == (0, 1)
