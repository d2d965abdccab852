"""The ways to host the portal apart from plain `up`: behind PgBouncer, and in containers."""

import os
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import yaml

from portal.checkout import ROOT
from tests.support.product import own_database, running_product


@pytest.mark.whole
@pytest.mark.skipif("TEST_PGBOUNCER_URL" not in os.environ, reason="needs TEST_PGBOUNCER_URL")
def test_the_portal_runs_behind_pgbouncer_in_transaction_mode(tmp_path):
    with own_database(os.environ["TEST_DATABASE_URL"]) as direct:
        pooled = urlsplit(os.environ["TEST_PGBOUNCER_URL"])._replace(path=urlsplit(direct).path).geturl()
        with running_product(tmp_path, embedded=True, empty=False, env={"DATABASE_URL": pooled}) as product:
            exported = product.get("/api/v1/decisions.jsonl").text.splitlines()
            assert len(exported) > 80
            assert {product.get(path).status_code for path in ("/", "/quality/", "/guardian/")} == {200}
            assert product.run("backup", tmp_path / "backup.zip").returncode == 0
            assert "Traceback" not in product.log


def test_compose_hands_on_every_setting_but_the_passwords_of_keys():
    services = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]
    ours = {name: service for name, service in services.items() if "build" in service}
    assert {service["env_file"] for service in ours.values()} == {".env"}
    signing = {name for name, service in ours.items() if service["environment"]["BRAIN_KEYSTORE_PASSWORD"]}
    assert signing == {"brain", "sandbox", "background"}


@pytest.mark.skipif(os.geteuid() != 0, reason="a container's entry point starts as root")
def test_a_container_reads_a_private_keystore_without_being_root(tmp_path):
    (keystore := tmp_path / "brain.json").write_text("the key")
    keystore.chmod(0o600)
    with tempfile.TemporaryDirectory() as run:
        Path(run).chmod(0o755)
        env = os.environ | {"RUN_AS": "nobody", "SECRETS_DIR": str(tmp_path), "COPIES_DIR": f"{run}/portal"}
        command = [ROOT / "docker/entrypoint", "sh", "-c", f"id -un; cat {run}/portal/brain.json"]
        assert subprocess.check_output(command, env=env, text=True) == "nobody\nthe key"
